package envspark.driver.sql;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.array_join;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.hex;
import static org.apache.spark.sql.functions.length;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.map_entries;
import static org.apache.spark.sql.functions.substring;
import static org.apache.spark.sql.functions.transform;
import static org.apache.spark.sql.functions.when;

import java.util.Arrays;
import java.util.Locale;
import java.util.function.Predicate;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Expressions that turn a column into the text of a table's cells. They give what Spark's cast to a
 * string gives, except that a struct keeps its fields' names and bytes are in hex. Executors do the
 * work, so a large binary value never reaches the driver.
 */
final class CellTexts {
  /** A binary value that is longer shows only its start and its size. */
  private static final int MOST_BYTES = 256;

  private static final int FIRST_BYTES = 16;
  private static final String AFTER_SIZE = " bytes)";

  private CellTexts() {}

  /** The text is null where the value is. */
  static Column of(Column value, DataType type) {
    if (!holds(type, part -> part instanceof StructType || part instanceof BinaryType)) {
      // Spark's own cast knows the session's time zone.
      return value.cast(DataTypes.StringType);
    } else if (type instanceof StructType) {
      return struct(value, (StructType) type);
    } else if (type instanceof ArrayType) {
      DataType element = ((ArrayType) type).elementType();
      return list("[", transform(value, item -> nested(item, element)), "]");
    } else if (type instanceof MapType) {
      MapType map = (MapType) type;
      return list(
          "{",
          transform(
              map_entries(value),
              entry ->
                  concat(
                      nested(entry.getField("key"), map.keyType()),
                      lit(" -> "),
                      nested(entry.getField("value"), map.valueType()))),
          "}");
    }
    return when(length(value).leq(MOST_BYTES), concat(lit("0x"), hex(value)))
        .otherwise(
            concat(
                lit("0x"),
                hex(substring(value, 1, FIRST_BYTES)),
                lit("... ("),
                length(value).cast(DataTypes.StringType),
                lit(AFTER_SIZE)));
  }

  /** Whether the {@code text} of a value of that type may lack some of its bytes. */
  static boolean isShortened(@Nullable String text, DataType type) {
    return text != null
        && text.contains(AFTER_SIZE)
        && holds(type, part -> part instanceof BinaryType);
  }

  private static Column struct(Column value, StructType type) {
    StructField[] fields = type.fields();
    if (fields.length == 0) {
      return when(value.isNotNull(), lit("{}"));
    }
    // Spark finds a field only by its name, so fields that share one are numbered first.
    boolean repeats =
        Arrays.stream(fields).map(field -> field.name().toLowerCase(Locale.ROOT)).distinct().count()
            < fields.length;
    StructType numbered = new StructType();
    for (int i = 0; repeats && i < fields.length; i++) {
      numbered = numbered.add("f" + i, fields[i].dataType());
    }
    Column source = repeats ? value.cast(numbered) : value;
    Column[] parts = new Column[fields.length];
    for (int i = 0; i < fields.length; i++) {
      Column field = source.getField(repeats ? "f" + i : fields[i].name());
      parts[i] = concat(lit(fields[i].name() + ": "), nested(field, fields[i].dataType()));
    }
    return when(value.isNotNull(), list("{", array(parts), "}"));
  }

  private static Column nested(Column value, DataType type) {
    return coalesce(of(value, type), lit("null"));
  }

  private static Column list(String open, Column texts, String close) {
    return concat(lit(open), array_join(texts, ", "), lit(close));
  }

  /** Whether the type itself, or one at any depth in it, is {@code wanted}. */
  private static boolean holds(DataType type, Predicate<DataType> wanted) {
    if (wanted.test(type)) {
      return true;
    } else if (type instanceof ArrayType) {
      return holds(((ArrayType) type).elementType(), wanted);
    } else if (type instanceof MapType) {
      MapType map = (MapType) type;
      return holds(map.keyType(), wanted) || holds(map.valueType(), wanted);
    }
    return type instanceof StructType
        && Arrays.stream(((StructType) type).fields())
            .anyMatch(field -> holds(field.dataType(), wanted));
  }
}
