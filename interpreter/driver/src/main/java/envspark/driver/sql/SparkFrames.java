package envspark.driver.sql;

import envspark.compat.PublicApi;
import envspark.launch.protocol.value.Column;
import envspark.launch.protocol.value.Value;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Makes a Spark frame of a frame in the typed form. Dates and times travel as numbers or text,
 * since the classes that Spark wants for them in a row depend on its version and settings.
 */
final class SparkFrames {
  /** Up to this size the rows are part of the plan, so Spark knows that they are few. */
  private static final long SMALL_BYTES = 1 << 18;

  private static final long CHUNK_BYTES = 4 << 20;
  private static final int MOST_DIGITS = 38;

  private SparkFrames() {}

  /** Throws an {@link IllegalArgumentException} for a column that SQL has no type for. */
  static Dataset<Row> of(SparkSession spark, Value frame, long bytes) throws IOException {
    StructType schema = new StructType();
    String[] names = new String[frame.columns.size()];
    String[] typed = new String[names.length];
    for (int at = 0; at < names.length; at++) {
      Column column = frame.columns.get(at);
      names[at] = nameOf(frame.names.get(at));
      // Columns are taken by their position, since names may repeat.
      schema = schema.add("c" + at, typeInRow(names[at], column));
      typed[at] = conversion(spark, column, "c" + at);
    }
    Dataset<Row> plain;
    if (bytes <= SMALL_BYTES) {
      List<Row> rows = new ArrayList<>();
      rowsOf(frame).forEachRemaining(rows::add);
      plain = spark.createDataFrame(rows, schema);
    } else {
      plain = spark.createDataFrame(inChunks(spark, frame, bytes), schema);
    }
    return plain.selectExpr(typed).toDF(names);
  }

  /** pandas allows names of any type, also of several in one frame. */
  private static String nameOf(@Nullable Object name) {
    return name instanceof Value
        ? ((Value) name).items.stream().map(SparkFrames::nameOf).collect(Collectors.joining("_"))
        : String.valueOf(name);
  }

  /** Only executors make rows. Spark moves a broadcast to disk where the driver lacks memory. */
  private static JavaRDD<Row> inChunks(SparkSession spark, Value frame, long bytes)
      throws IOException {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    int step = (int) Math.max(1, Math.min(frame.rows, frame.rows * CHUNK_BYTES / bytes));
    List<Broadcast<byte[]>> chunks = new ArrayList<>();
    for (int start = 0; start < frame.rows; start += step) {
      int end = Math.min(frame.rows, start + step);
      List<Column> columns = new ArrayList<>();
      for (Column column : frame.columns) {
        columns.add(column.slice(start, end));
      }
      ByteArrayOutputStream chunk = new ByteArrayOutputStream();
      Value.frame(frame.names, columns, end - start).write(chunk);
      chunks.add(context.broadcast(chunk.toByteArray()));
    }
    return context
        .parallelize(
            IntStream.range(0, chunks.size()).boxed().collect(Collectors.toList()),
            Math.max(1, chunks.size()))
        .flatMap(at -> rowsOf(Value.read(ByteBuffer.wrap(chunks.get(at).value()))));
  }

  private static Iterator<Row> rowsOf(Value frame) {
    return IntStream.range(0, frame.rows)
        .mapToObj(
            row -> {
              @Nullable Object[] cells = new Object[frame.columns.size()];
              for (int at = 0; at < cells.length; at++) {
                cells[at] = inRow(frame.columns.get(at), row);
              }
              return RowFactory.create(cells);
            })
        .iterator();
  }

  private static @Nullable Object inRow(Column column, int row) {
    Object item = column.get(row);
    if (item instanceof LocalDate) {
      return (int) ((LocalDate) item).toEpochDay();
    } else if (item instanceof Instant) {
      Instant time = (Instant) item;
      return column.zone.isEmpty()
          ? LocalDateTime.ofInstant(time, ZoneOffset.UTC).toString()
          : (Object) (time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
    } else if (item instanceof BigInteger) {
      return new BigDecimal((BigInteger) item);
    }
    return item instanceof Value ? null : item;
  }

  private static String typeInRow(String name, Column column) {
    switch (column.type) {
      case BOOLEAN:
        return "boolean";
      case INT:
      case DATE:
        return "int";
      case LONG:
        return "bigint";
      case DOUBLE:
        return "double";
      case BYTES:
        return "binary";
      case BIG_INTEGER:
      case DECIMAL:
        return decimalType(name, column);
      case TIME:
        return column.zone.isEmpty() ? "string" : "bigint";
      case DURATION:
        return "interval day to second";
      case ANY:
        if (column.stream()
            .anyMatch(item -> item != null && ((Value) item).kind != Value.Kind.NULL)) {
          throw new IllegalArgumentException(
              "its column '"
                  + name
                  + "' holds lists, dicts or values of several types. Give it one plain type, or leave it out.");
        }
        return "string";
      default:
        return "string";
    }
  }

  private static String decimalType(String name, Column column) {
    long whole = 1;
    long scale = 0;
    for (int row = 0; row < column.size(); row++) {
      BigDecimal number = (BigDecimal) inRow(column, row);
      if (number != null) {
        whole = Math.max(whole, (long) number.precision() - number.scale());
        scale = Math.max(scale, number.scale());
      }
    }
    if (whole + scale > MOST_DIGITS) {
      throw new IllegalArgumentException(
          "its column '" + name + "' needs more than 38 digits. Round it, or make it text.");
    }
    return "decimal(" + (whole + scale) + "," + scale + ")";
  }

  private static String conversion(SparkSession spark, Column column, String name) {
    if (column.type == Column.Type.DATE) {
      return "date_from_unix_date(" + name + ")";
    } else if (column.type != Column.Type.TIME) {
      return name;
    } else if (!column.zone.isEmpty()) {
      return "timestamp_micros(" + name + ")";
    }
    return "cast(" + name + " as " + PublicApi.localTimeType(spark) + ")";
  }
}
