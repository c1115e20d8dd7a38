package envspark.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.apache.spark.api.python.PythonRDD$;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.QueryExecution$;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import scala.Option;
import scala.runtime.BoxedUnit;

/**
 * Collects a frame just as pyspark's {@code collect} does, and serves it to Python by column.
 *
 * <p>The stream is little-endian. It begins with the number of rows, as an int. Each column then
 * has a byte for each row, which is 1 for a null, and a number for each row, which is 0 for a null.
 * For strings and decimals that number is an int, the length of the text, and all the column's
 * texts follow in UTF-8.
 */
public final class CollectedColumns {
  private static final String ACTION = "collectToPython";

  private final InternalRow[] rows;
  private final OutputStream out;
  private final ByteBuffer buffer = ByteBuffer.allocate(1 << 16).order(ByteOrder.LITTLE_ENDIAN);

  private CollectedColumns(InternalRow[] rows, OutputStream out) {
    this.rows = rows;
    this.out = out;
  }

  /** Runs the query, and returns the address and the secret of a socket that serves its result. */
  public static Object[] serve(Dataset<?> frame) {
    // These are the steps of Dataset.withAction, so jobs, limits, listeners and errors are equal.
    QueryExecution query = frame.queryExecution();
    InternalRow[] rows =
        SQLExecution.withNewExecutionId(
            query,
            Option.apply(ACTION),
            () ->
                QueryExecution$.MODULE$.withInternalError(
                    "The \"" + ACTION + "\" action failed.",
                    () -> {
                      query.executedPlan().resetMetrics();
                      return query.executedPlan().executeCollect();
                    }));
    StructField[] fields = frame.schema().fields();
    return PythonRDD$.MODULE$.serveToStream(
        "serve-DataFrame",
        out -> {
          new CollectedColumns(rows, out).write(fields);
          return BoxedUnit.UNIT;
        });
  }

  /** A type's name as Python has it, which leaves out a decimal's precision. */
  public static String nameOf(DataType type) {
    return type instanceof DecimalType ? "decimal" : type.typeName();
  }

  private void write(StructField[] fields) {
    buffer.putInt(rows.length);
    for (int column = 0; column < fields.length; column++) {
      write(column, fields[column].dataType());
    }
    flush();
  }

  private void write(int at, DataType type) {
    each(row -> buffer.put((byte) (row.isNullAt(at) ? 1 : 0)));
    switch (nameOf(type)) {
      case "boolean":
        each(row -> buffer.put((byte) (!row.isNullAt(at) && row.getBoolean(at) ? 1 : 0)));
        break;
      case "byte":
        each(row -> buffer.put(row.isNullAt(at) ? 0 : row.getByte(at)));
        break;
      case "short":
        each(row -> buffer.putShort(row.isNullAt(at) ? 0 : row.getShort(at)));
        break;
      case "integer":
      case "date":
        each(row -> buffer.putInt(row.isNullAt(at) ? 0 : row.getInt(at)));
        break;
      case "long":
      case "timestamp":
      case "timestamp_ntz":
        each(row -> buffer.putLong(row.isNullAt(at) ? 0 : row.getLong(at)));
        break;
      case "float":
        each(row -> buffer.putFloat(row.isNullAt(at) ? 0 : row.getFloat(at)));
        break;
      case "double":
        each(row -> buffer.putDouble(row.isNullAt(at) ? 0 : row.getDouble(at)));
        break;
      case "string":
      case "decimal":
        // Making each text twice saves holding a second copy of the column.
        each(row -> buffer.putInt(text(row, at, type).length));
        each(row -> put(text(row, at, type)));
        break;
      default:
        throw new IllegalArgumentException("A column of " + type + " cannot be served.");
    }
  }

  private static byte[] text(InternalRow row, int at, DataType type) {
    if (row.isNullAt(at)) {
      return new byte[0];
    }
    if (type instanceof DecimalType) {
      DecimalType decimal = (DecimalType) type;
      // This is the notation in which Spark's pickler sends one.
      return row.getDecimal(at, decimal.precision(), decimal.scale())
          .toJavaBigDecimal()
          .toEngineeringString()
          .getBytes(UTF_8);
    }
    // Spark's strings may hold invalid UTF-8, which is replaced on the way through a String.
    return row.getString(at).getBytes(UTF_8);
  }

  /** The writer has room for one number. */
  private void each(Consumer<InternalRow> writer) {
    for (InternalRow row : rows) {
      if (buffer.remaining() < Long.BYTES) {
        flush();
      }
      writer.accept(row);
    }
  }

  private void put(byte[] bytes) {
    for (int done = 0; done < bytes.length; ) {
      if (!buffer.hasRemaining()) {
        flush();
      }
      int count = Math.min(buffer.remaining(), bytes.length - done);
      buffer.put(bytes, done, count);
      done += count;
    }
  }

  private void flush() {
    try {
      out.write(buffer.array(), 0, buffer.position());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // Java 8's ByteBuffer has no clear() of its own.
    ((Buffer) buffer).clear();
  }
}
