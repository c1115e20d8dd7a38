package envspark.driver;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/** The first rows of a frame as a table of text, the same for SQL, Python and R. */
public final class Tables {
  private Tables() {}

  /** For the workers, which call it through their gateways. */
  public static String json(Dataset<Row> frame, int limit) {
    return of(frame, limit).toString();
  }

  static ObjectNode of(Dataset<Row> frame, int limit) {
    StructField[] fields = frame.schema().fields();
    ObjectNode table = Wire.object();
    ArrayNode columns = table.putArray("columns");
    String[] names = new String[fields.length];
    String[] texts = new String[fields.length];
    for (int i = 0; i < fields.length; i++) {
      columns.add(fields[i].name());
      // By position, since names may repeat. Spark's own cast knows the session's time zone.
      names[i] = "c" + i;
      texts[i] =
          fields[i].dataType().equals(DataTypes.BinaryType)
              ? "concat('0x', hex(c" + i + "))"
              : "cast(c" + i + " as string)";
    }
    List<Row> rows =
        fields.length == 0
            ? Collections.emptyList()
            : frame.toDF(names).selectExpr(texts).takeAsList(limit + 1);
    ArrayNode cells = table.putArray("rows");
    for (Row row : rows.subList(0, Math.min(limit, rows.size()))) {
      ArrayNode values = cells.addArray();
      for (int i = 0; i < fields.length; i++) {
        values.add(row.getString(i));
      }
    }
    return table.put("more", rows.size() > limit);
  }
}
