package envspark.driver.sql;

import static envspark.compat.SparklyrColumns.NA_DOUBLE;
import static envspark.compat.SparklyrColumns.NA_INTEGER;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Makes the rows of sparklyr's {@code copy_to} from R's columns. sparklyr builds each row on the
 * driver, and every job then serializes them all again, even once the table is cached. Here a
 * partition holds its part of each column as bytes, and the task builds the same rows.
 */
public final class CopiedRows {
  /** What R's serialization, in version 2, puts before the elements of a vector. */
  private static final int HEADER_BYTES = 22;

  private static final long NO_DATE = Long.MIN_VALUE;

  /** By Spark's names for the types. */
  private enum Kind {
    BOOLEAN,
    INTEGER,
    DOUBLE,
    STRING,
    DATE,
    TIMESTAMP
  }

  private CopiedRows() {}

  /** R calls this through its gateway. Each of the columns is a serialized vector. */
  public static JavaRDD<Row> parallelize(
      SparkContext context, int rows, byte[][] columns, int partitions, StructType schema) {
    Kind[] kinds =
        Arrays.stream(schema.fields())
            .map(field -> Kind.valueOf(field.dataType().typeName().toUpperCase(Locale.ROOT)))
            .toArray(Kind[]::new);
    ByteBuffer[] rest =
        Arrays.stream(columns)
            .map(bytes -> ByteBuffer.wrap(bytes, HEADER_BYTES, bytes.length - HEADER_BYTES))
            .toArray(ByteBuffer[]::new);
    List<Slice> slices = new ArrayList<>();
    for (long at = 0; at < partitions; at++) {
      // Spark divides a collection at the same places.
      int count = (int) ((at + 1) * rows / partitions - at * rows / partitions);
      byte[][] parts = new byte[kinds.length][];
      Arrays.setAll(parts, column -> take(rest[column], kinds[column], count));
      slices.add(new Slice(count, parts));
    }
    return JavaSparkContext.fromSparkContext(context)
        .parallelize(slices, partitions)
        .flatMap(new RowsOfSlice(kinds));
  }

  private static byte[] take(ByteBuffer column, Kind kind, int count) {
    if (kind == Kind.DATE) {
      // As in sparklyr, it is the driver's time zone that turns a day into an instant.
      ByteBuffer instants = ByteBuffer.allocate(Math.multiplyExact(count, Long.BYTES));
      for (int row = 0; row < count; row++) {
        int day = column.getInt();
        instants.putLong(
            day == NA_INTEGER ? NO_DATE : Date.valueOf(LocalDate.ofEpochDay(day)).getTime());
      }
      return instants.array();
    }
    int size = 0;
    if (kind == Kind.STRING) {
      // Each has four bytes of flags, then its length, which is -1 for NA, and then its text.
      for (int row = 0; row < count; row++) {
        size += 8 + Math.max(0, column.getInt(column.position() + size + 4));
      }
    } else {
      size = count * (kind == Kind.BOOLEAN || kind == Kind.INTEGER ? Integer.BYTES : Long.BYTES);
    }
    byte[] part = new byte[size];
    column.get(part);
    return part;
  }

  private static @Nullable Object next(ByteBuffer column, Kind kind) {
    if (kind == Kind.STRING) {
      int length = (int) column.getLong(); // This drops the flags.
      if (length < 0) {
        return null;
      }
      byte[] text = new byte[length];
      column.get(text);
      return new String(text, UTF_8);
    }
    if (kind == Kind.BOOLEAN || kind == Kind.INTEGER) {
      int value = column.getInt();
      if (value == NA_INTEGER) {
        return null;
      }
      return kind == Kind.BOOLEAN ? (Object) (value != 0) : (Object) value;
    }
    long bits = column.getLong();
    if (kind == Kind.DATE) {
      return bits == NO_DATE ? null : new Date(bits);
    }
    if (bits == NA_DOUBLE) {
      return null;
    }
    double value = Double.longBitsToDouble(bits);
    return kind == Kind.TIMESTAMP ? new Timestamp((long) (value * 1000)) : (Object) value;
  }

  private static final class Slice implements Serializable {
    private static final long serialVersionUID = 1;
    final int count;
    final byte[][] columns;

    Slice(int count, byte[][] columns) {
      this.count = count;
      this.columns = columns;
    }
  }

  private static final class RowsOfSlice implements FlatMapFunction<Slice, Row> {
    private static final long serialVersionUID = 1;
    private final Kind[] kinds;

    RowsOfSlice(Kind[] kinds) {
      this.kinds = kinds;
    }

    @Override
    public Iterator<Row> call(Slice slice) {
      ByteBuffer[] columns =
          Arrays.stream(slice.columns).map(ByteBuffer::wrap).toArray(ByteBuffer[]::new);
      return IntStream.range(0, slice.count).mapToObj(unused -> nextRow(columns)).iterator();
    }

    private Row nextRow(ByteBuffer[] columns) {
      @Nullable Object[] values = new Object[kinds.length];
      for (int at = 0; at < kinds.length; at++) {
        values[at] = next(columns[at], kinds[at]);
      }
      return RowFactory.create(values);
    }
  }
}
