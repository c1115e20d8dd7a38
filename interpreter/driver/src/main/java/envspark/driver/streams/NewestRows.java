package envspark.driver.streams;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.monotonically_increasing_id;

import envspark.launch.protocol.Replies;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Keeps a limited number of a stream's rows as text: the newest, or an aggregation's first. */
final class NewestRows {
  private static final String POSITION = "position";

  private final int limit;
  private final BiFunction<Dataset<Row>, Integer, Replies.Rows> asText;
  private volatile Replies.Rows rows;
  private volatile String description = "";

  NewestRows(String[] columns, int limit, BiFunction<Dataset<Row>, Integer, Replies.Rows> asText) {
    this.limit = limit;
    this.asText = asText;
    rows = new Replies.Rows(Arrays.asList(columns), Collections.emptyList(), false);
  }

  /** A batch that is {@code whole} has all rows of the result, and replaces the earlier ones. */
  void add(Dataset<Row> batch, boolean whole) {
    String[] names =
        IntStream.range(0, rows.columns.size()).mapToObj(i -> "c" + i).toArray(String[]::new);
    Column position = col(POSITION);
    // Unlike take or tail, this reads all partitions, which Spark needs to keep a query's state.
    Replies.Rows fresh =
        asText.apply(
            batch
                .toDF(names)
                .withColumn(POSITION, monotonically_increasing_id())
                .orderBy(whole ? position : position.desc())
                .limit(limit + 1)
                .drop(POSITION),
            limit);
    List<List<@Nullable String>> kept = new ArrayList<>(fresh.rows);
    if (!whole) {
      kept.addAll(rows.rows.subList(0, Math.min(rows.rows.size(), limit - kept.size())));
    }
    description =
        !whole
            ? " The newest rows come first."
            : fresh.more ? " Only the first " + limit + " rows of the result are shown." : "";
    rows =
        new Replies.Rows(rows.columns, kept, false, fresh.shortened || (!whole && rows.shortened));
  }

  Replies.Rows rows() {
    return rows;
  }

  /** Says which rows these are, in a sentence that starts with a space. It may be empty. */
  String description() {
    return rows.rows.isEmpty() ? "" : description;
  }
}
