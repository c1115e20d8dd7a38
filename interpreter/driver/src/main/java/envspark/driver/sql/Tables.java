package envspark.driver.sql;

import static java.util.stream.Collectors.toList;
import static org.apache.spark.sql.functions.col;

import com.fasterxml.jackson.core.JsonProcessingException;
import envspark.driver.streams.StreamView;
import envspark.driver.support.Wire;
import envspark.launch.protocol.Replies;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Gives the first rows of a frame as a table of text, the same for SQL, Python and R. */
public final class Tables {
  private Tables() {}

  /** The workers call this through their gateways. */
  public static String json(Dataset<Row> frame, int limit) throws JsonProcessingException {
    return Wire.JSON.writeValueAsString(of(frame, limit));
  }

  /** A streaming frame is shown as it changes, until the cell is cancelled. */
  public static Replies.Rows of(Dataset<Row> frame, int limit) {
    if (frame.isStreaming()) {
      return StreamView.show(frame, limit, Tables::of);
    }
    StructField[] fields = frame.schema().fields();

    String[] names = new String[fields.length];
    Column[] texts = new Column[fields.length];
    for (int i = 0; i < fields.length; i++) {
      // Columns are taken by their position, since names may repeat.
      names[i] = "c" + i;
      texts[i] = CellTexts.of(col(names[i]), fields[i].dataType()).as(names[i]);
    }
    List<Row> rows =
        fields.length == 0
            ? Collections.emptyList()
            : frame.toDF(names).select(texts).takeAsList(limit + 1);
    List<List<@Nullable String>> cells = new ArrayList<>();
    boolean shortened = false;
    for (Row row : rows.subList(0, Math.min(limit, rows.size()))) {
      cells.add(
          IntStream.range(0, fields.length)
              .<@Nullable String>mapToObj(row::getString)
              .collect(toList()));
      for (int i = 0; i < fields.length; i++) {
        shortened |= CellTexts.isShortened(row.getString(i), fields[i].dataType());
      }
    }
    return new Replies.Rows(Arrays.asList(frame.columns()), cells, rows.size() > limit, shortened);
  }
}
