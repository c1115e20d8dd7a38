package envspark.compat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;

/**
 * Collects the columns that sparklyr's {@code Utils.collect} would, without making a row of objects
 * for each of Spark's.
 */
public final class SparklyrColumns {
  private static final List<String> KNOWN =
      Arrays.asList("boolean", "byte", "short", "integer", "long", "float", "double", "string");

  /** R's NA, as an integer and as the bits of a double. */
  public static final int NA_INTEGER = Integer.MIN_VALUE;

  public static final long NA_DOUBLE = 0x7FF00000000007A2L;

  private SparklyrColumns() {}

  /**
   * Returns ints, the bytes of doubles, or one text for each column. Returns null, with nothing
   * run, if sparklyr has to do it.
   */
  public static Object @Nullable [] collect(Dataset<?> frame, String separator) {
    String[] types =
        Arrays.stream(frame.schema().fields())
            .map(field -> field.dataType().typeName())
            .toArray(String[]::new);
    if (types.length == 0
        || !KNOWN.containsAll(Arrays.asList(types))
        || !hasPlainNames(frame.columns())) {
      return null;
    }
    // Like sparklyr, this plans the query anew, so that it finds what has been cached since.
    InternalRow[] rows =
        CollectedColumns.asAction(frame.select("*"), "collect", SparkPlan::executeCollect);
    Object[] columns = new Object[types.length];
    Arrays.setAll(columns, at -> column(rows, at, types[at], separator));
    return columns;
  }

  /** sparklyr selects each column by its name, which can fail for others. */
  private static boolean hasPlainNames(String[] names) {
    return Arrays.stream(names)
            .filter(name -> name.matches("\\w+"))
            .map(name -> name.toLowerCase(Locale.ROOT))
            .distinct()
            .count()
        == names.length;
  }

  private static Object column(InternalRow[] rows, int at, String type, String separator) {
    switch (type) {
      case "string":
        return texts(rows, at, separator);
      case "boolean":
        return ints(rows, at, row -> row.getBoolean(at) ? 1 : 0);
      case "byte":
        return ints(rows, at, row -> row.getByte(at));
      case "short":
        return ints(rows, at, row -> row.getShort(at));
      case "integer":
        return ints(rows, at, row -> row.getInt(at));
      case "long":
        return doubles(rows, at, row -> (double) row.getLong(at));
      case "float":
        return doubles(rows, at, row -> row.getFloat(at));
      default:
        return doubles(rows, at, row -> row.getDouble(at));
    }
  }

  private static int[] ints(InternalRow[] rows, int at, ToIntFunction<InternalRow> value) {
    int[] values = new int[rows.length];
    Arrays.setAll(values, row -> rows[row].isNullAt(at) ? NA_INTEGER : value.applyAsInt(rows[row]));
    return values;
  }

  /** In an array of doubles, sparklyr would send NA as NaN. */
  private static byte[] doubles(InternalRow[] rows, int at, ToDoubleFunction<InternalRow> value) {
    long[] bits = new long[rows.length];
    Arrays.setAll(
        bits,
        row ->
            rows[row].isNullAt(at)
                ? NA_DOUBLE
                : Double.doubleToLongBits(value.applyAsDouble(rows[row])));
    ByteBuffer bytes = ByteBuffer.allocate(Math.multiplyExact(rows.length, Long.BYTES));
    bytes.asLongBuffer().put(bits);
    return bytes.array();
  }

  private static String texts(InternalRow[] rows, int at, String separator) {
    StringJoiner joined = new StringJoiner(separator);
    for (InternalRow row : rows) {
      joined.add(row.isNullAt(at) ? "<NA>" : row.getString(at));
    }
    return joined.length() == 0 ? "" : joined + separator;
  }
}
