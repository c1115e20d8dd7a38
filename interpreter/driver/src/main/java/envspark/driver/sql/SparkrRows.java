package envspark.driver.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.Date;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;

/**
 * Moves SparkR's rows in bulk, for its createDataFrame and collect. R is slow to read or write
 * single values. The other side is sparkr_rows.R.
 */
public final class SparkrRows {
  /** Scala 2.12 rounds a decimal that has more digits before it makes a double of it. */
  private static final int MOST_DIGITS = 34;

  /** R reads longer strings as fast one by one, which needs no further copy of them. */
  private static final int LONGEST_MEAN = 500;

  private static final int MOST_BYTES = 1 << 29;

  private SparkrRows() {}

  /** Makes an RDD of the rows in these blocks, where each row follows its size. */
  public static RDD<byte[]> parallelize(JavaSparkContext context, byte[][] blocks, int slices) {
    List<byte[]> rows = new ArrayList<>();
    for (byte[] block : blocks) {
      ByteBuffer rest = ByteBuffer.wrap(block);
      while (rest.hasRemaining()) {
        byte[] row = new byte[rest.getInt()];
        rest.get(row);
        rows.add(row);
      }
    }
    return JavaRDD.toRDD(context.parallelize(rows, slices));
  }

  /**
   * Collects a frame's columns. A packed column has three parts: SparkR's letter for its type, a
   * byte for each row that says whether it is null, and the other values' bytes. Any other column
   * has one part, its values, which SparkR then sends in its own way.
   */
  public static Object[] collect(Dataset<Row> frame) throws IOException {
    Row[] rows = (Row[]) frame.collect();
    StructField[] fields = frame.schema().fields();
    Object[] columns = new Object[fields.length];
    for (int column = 0; column < fields.length; column++) {
      Object[] values = new Object[rows.length];
      for (int row = 0; row < rows.length; row++) {
        values[row] = rows[row].get(column);
      }
      columns[column] = pack(letter(fields[column].dataType().simpleString()), values);
    }
    return columns;
  }

  private static char letter(String type) {
    switch (type) {
      case "tinyint":
      case "smallint":
      case "int":
        return 'i';
      case "bigint":
      case "float":
      case "double":
        return 'd';
      case "boolean":
        return 'b';
      case "string":
        return 'c';
      case "date":
        return 'D';
      case "timestamp":
        return 't';
      default:
        return type.startsWith("decimal(") ? 'd' : '?';
    }
  }

  private static Object[] pack(char letter, Object[] values) throws IOException {
    Object[] plain = {values};
    // For a few rows, unpacking would cost R more than it saves.
    if (letter == '?' || values.length < 16) {
      return plain;
    }
    long most = Math.min(MOST_BYTES, (long) LONGEST_MEAN * values.length);
    byte[] nulls = new byte[values.length];
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    for (int row = 0; row < values.length; row++) {
      if (values[row] == null) {
        nulls[row] = 1;
      } else if (!write(letter, values[row], out) || out.size() > most) {
        return plain;
      }
    }
    return new Object[] {String.valueOf(letter), nulls, bytes.toByteArray()};
  }

  /** Returns false for a value that has to be left to SparkR, such as a LocalDate. */
  @SuppressWarnings("JavaUtilDate") // Spark gives these classes.
  private static boolean write(char letter, Object value, DataOutputStream out) throws IOException {
    if (value instanceof BigDecimal && ((BigDecimal) value).precision() > MOST_DIGITS) {
      return false;
    } else if (letter == 'i') {
      out.writeInt(((Number) value).intValue());
    } else if (letter == 'd') {
      out.writeDouble(((Number) value).doubleValue());
    } else if (letter == 'b') {
      out.writeBoolean((Boolean) value);
    } else if (value instanceof Timestamp) {
      // The whole seconds are cut towards zero, as SparkR has them.
      Timestamp time = (Timestamp) value;
      long seconds = time.getTime() / 1000;
      out.writeDouble((double) seconds + time.getNanos() / 1e9);
    } else if (value instanceof Date
        || (value instanceof String && ((String) value).indexOf(0) < 0)) {
      out.write(value.toString().getBytes(UTF_8));
      out.write(0);
    } else {
      return false;
    }
    return true;
  }
}
