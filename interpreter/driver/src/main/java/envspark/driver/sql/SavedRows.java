package envspark.driver.sql;

import static java.util.stream.Collectors.toList;

import envspark.compat.Capability;
import envspark.compat.PublicApi;
import envspark.compat.SparkTimes;
import envspark.launch.protocol.value.Column;
import envspark.launch.protocol.value.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Writes the rows that a cell with {@code saveAs} shows in the typed form. Where it cannot, the
 * file holds the reason as text.
 */
public final class SavedRows {
  private final String zone;

  private SavedRows(String zone) {
    this.zone = zone;
  }

  /**
   * Returns the frame to show in its place. That holds the same rows, so the query runs once. The
   * workers call this through their gateways.
   */
  public static Dataset<Row> keep(Dataset<Row> frame, int limit, String file) throws IOException {
    StructField[] fields = frame.schema().fields();
    if (fields.length == 0) {
      return frame;
    }
    String[] names = new String[fields.length];
    String[] plain = new String[fields.length];
    String[] typed = new String[fields.length];
    for (int at = 0; at < fields.length; at++) {
      String name = "c" + at;
      // These are fetched as numbers, since the calendar of java.sql lacks some of Spark's days.
      boolean isDate = fields[at].dataType().equals(DataTypes.DateType);
      boolean isTime = fields[at].dataType().equals(DataTypes.TimestampType);
      names[at] = name;
      plain[at] = (isDate ? "unix_date(" : isTime ? "unix_micros(" : "(") + name + ")";
      typed[at] =
          (isDate ? "date_from_unix_date(" : isTime ? "timestamp_micros(" : "(") + name + ")";
    }
    Dataset<Row> fetched = frame.toDF(names).selectExpr(plain).toDF(names);
    List<Row> rows = fetched.takeAsList(limit + 1);
    Path target = Paths.get(file);
    Value saved;
    if (Files.size(target) > 0) {
      saved = reason("its cell showed several tables. Save a cell that shows one.");
    } else if (rows.size() > limit) {
      saved =
          reason("it has more than the " + limit + " rows that were shown. Pass a larger limit=.");
    } else {
      saved =
          new SavedRows(frame.sparkSession().conf().get("spark.sql.session.timeZone"))
              .frame(fields, rows);
    }
    saved.write(target);
    return frame
        .sparkSession()
        .createDataFrame(rows, fetched.schema())
        .selectExpr(typed)
        .toDF(frame.columns());
  }

  private static Value reason(String text) {
    return Value.scalar(Column.Type.TEXT, text);
  }

  private Value frame(StructField[] fields, List<Row> rows) {
    List<String> names = new ArrayList<>();
    List<Column> columns = new ArrayList<>();
    for (StructField field : fields) {
      int at = names.size();
      names.add(field.name());
      try {
        columns.add(
            column(field.dataType(), rows.stream().map(row -> row.get(at)).collect(toList())));
      } catch (UnsupportedOperationException e) {
        return reason(
            "its column '"
                + field.name()
                + "' has the type "
                + e.getMessage()
                + ". Cast it, as to a string.");
      }
    }
    return Value.frame(Column.of(Column.Type.TEXT, names), columns, rows.size());
  }

  private Column column(DataType type, List<?> items) {
    switch (type.typeName()
        .replaceFirst("\\(.*| collate .*|(?<=interval) (day|hour|minute|second).*", "")) {
      case "boolean":
        return Column.of(Column.Type.BOOLEAN, items);
      case "byte":
      case "short":
      case "integer":
      case "long":
        return Column.of(Column.Type.LONG, items);
      case "float":
      case "double":
        return Column.of(Column.Type.DOUBLE, items);
      case "decimal":
        return Column.of(Column.Type.DECIMAL, items);
      case "string":
      case "char":
      case "varchar":
        return Column.of(Column.Type.TEXT, items);
      case "binary":
        return Column.of(Column.Type.BYTES, items);
      case "date":
        return Column.of(Column.Type.DATE, each(items, SavedRows::date));
      case "timestamp":
        return Column.ofTimes(zoneName(), each(items, SavedRows::instant));
      case "timestamp_ntz":
        return Column.ofTimes(
            "", each(items, time -> ((LocalDateTime) time).toInstant(ZoneOffset.UTC)));
      case "interval":
        if (type.equals(DataTypes.CalendarIntervalType)) {
          throw new UnsupportedOperationException(type.simpleString());
        }
        return Column.of(Column.Type.DURATION, items);
      case "void":
      case "array":
      case "map":
      case "struct":
        return Column.of(Column.Type.ANY, each(items, item -> nested(type, item)));
      default:
        throw new UnsupportedOperationException(type.simpleString());
    }
  }

  /** Spark also takes names such as PST and GMT+8, which only Java knows. */
  private String zoneName() {
    ZoneId id =
        Capability.CONVERT_TIMES.isAvailable()
            ? SparkTimes.zone(zone)
            : ZoneId.of(zone, ZoneId.SHORT_IDS);
    return id.normalized().getId().replaceFirst("^Z$", "UTC");
  }

  /** Arrays become lists, and maps and structs become maps. */
  private Value nested(DataType type, @Nullable Object item) {
    if (item == null) {
      return Value.NULL;
    } else if (type instanceof ArrayType) {
      return Value.sequence(column(((ArrayType) type).elementType(), PublicApi.itemsOf(item)));
    }
    List<Value> values = new ArrayList<>();
    if (type instanceof MapType) {
      List<Object> keys = new ArrayList<>();
      for (Object entry : PublicApi.itemsOf(item)) {
        keys.add(((scala.Tuple2<?, ?>) entry)._1());
        values.add(nested(((MapType) type).valueType(), ((scala.Tuple2<?, ?>) entry)._2()));
      }
      return Value.map(column(((MapType) type).keyType(), keys), values);
    } else if (type instanceof StructType) {
      StructType struct = (StructType) type;
      for (StructField field : struct.fields()) {
        values.add(nested(field.dataType(), ((Row) item).get(values.size())));
      }
      return Value.map(Column.of(Column.Type.TEXT, Arrays.asList(struct.fieldNames())), values);
    }
    return Value.scalar(column(type, Collections.singletonList(item)));
  }

  private static List<?> each(List<?> items, Function<Object, Object> convert) {
    return items.stream().map(item -> item == null ? null : convert.apply(item)).collect(toList());
  }

  /**
   * A column's own dates were fetched as numbers. The class of nested ones depends on a setting.
   */
  private static Object date(Object item) {
    if (item instanceof Date) {
      requireConversion("date");
      return LocalDate.ofEpochDay(SparkTimes.daysSince1970((Date) item));
    }
    return item instanceof LocalDate ? item : LocalDate.ofEpochDay((Integer) item);
  }

  private static Object instant(Object item) {
    if (item instanceof Timestamp) {
      requireConversion("timestamp");
      return Instant.EPOCH.plus(SparkTimes.microsSince1970((Timestamp) item), ChronoUnit.MICROS);
    }
    return item instanceof Instant ? item : Instant.EPOCH.plus((Long) item, ChronoUnit.MICROS);
  }

  private static void requireConversion(String type) {
    if (!Capability.CONVERT_TIMES.isAvailable()) {
      throw new UnsupportedOperationException(type + " nested in it");
    }
  }
}
