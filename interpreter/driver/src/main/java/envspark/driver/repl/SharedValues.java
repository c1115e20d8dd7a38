package envspark.driver.repl;

import static java.util.stream.Collectors.toList;

import envspark.compat.PublicApi;
import envspark.driver.sql.FrameViews;
import envspark.launch.protocol.value.Column;
import envspark.launch.protocol.value.Value;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product;
import scala.Tuple2;
import scala.math.BigInt;

/** Turns Scala's values into the typed form that the other languages read, and back. */
final class SharedValues {
  private SharedValues() {}

  /** Throws an {@link IllegalArgumentException} with the reason, for what cannot go whole. */
  static Value toValue(@Nullable Object given) {
    Object item =
        given instanceof Option
            ? PublicApi.itemsOf(((Option<?>) given).toList()).stream().findAny().orElse(null)
            : given;
    if (item == null) {
      return Value.NULL;
    } else if (item instanceof Dataset) {
      String view = "envspark_" + UUID.randomUUID().toString().replace("-", "");
      ((Dataset<?>) item).createOrReplaceGlobalTempView(view);
      return Value.sparkFrame(view);
    } else if (item instanceof Map || item instanceof scala.collection.Map) {
      Map<Object, Object> entries = new LinkedHashMap<>();
      if (item instanceof Map) {
        entries.putAll((Map<?, ?>) item);
      } else {
        for (Object pair : PublicApi.itemsOf(item)) {
          entries.put(((Tuple2<?, ?>) pair)._1(), ((Tuple2<?, ?>) pair)._2());
        }
      }
      return Value.map(
          column(entries.keySet()),
          entries.values().stream().map(SharedValues::toValue).collect(toList()));
    } else if (item instanceof Collection) {
      return Value.sequence(column((Collection<?>) item));
    } else if (item instanceof scala.collection.Iterable) {
      return Value.sequence(column(PublicApi.itemsOf(item)));
    } else if (item.getClass().isArray() && !(item instanceof byte[])) {
      return Value.sequence(column(PublicApi.itemsOfArray(item)));
    } else if (item.getClass().getName().startsWith("scala.Tuple")) {
      List<Object> parts = new ArrayList<>();
      while (parts.size() < ((Product) item).productArity()) {
        parts.add(((Product) item).productElement(parts.size()));
      }
      return Value.sequence(column(parts));
    }
    return Value.scalar(scalar(item));
  }

  /** Items of one plain type make a vector, and any others a list. */
  private static Column column(Collection<?> items) {
    List<Value> values = items.stream().map(SharedValues::toValue).collect(toList());
    boolean plain =
        !values.isEmpty()
            && values.stream()
                .allMatch(
                    value ->
                        value.kind == Value.Kind.SCALAR
                            && value.items.type == values.get(0).items.type
                            && value.items.zone.equals(values.get(0).items.zone));
    if (!plain) {
      return Column.of(Column.Type.ANY, values);
    }
    Column first = values.get(0).items;
    List<?> all = values.stream().map(value -> value.items.get(0)).collect(toList());
    return first.type == Column.Type.TIME
        ? Column.ofTimes(first.zone, all)
        : Column.of(first.type, all);
  }

  private static Column scalar(Object item) {
    if (item instanceof Boolean) {
      return one(Column.Type.BOOLEAN, item);
    } else if (item instanceof Integer || item instanceof Short || item instanceof Byte) {
      return one(Column.Type.INT, ((Number) item).intValue());
    } else if (item instanceof Long) {
      return one(Column.Type.LONG, item);
    } else if (item instanceof Double || item instanceof Float) {
      return one(Column.Type.DOUBLE, ((Number) item).doubleValue());
    } else if (item instanceof String || item instanceof Character) {
      return one(Column.Type.TEXT, item.toString());
    } else if (item instanceof byte[]) {
      return one(Column.Type.BYTES, item);
    } else if (item instanceof BigInteger || item instanceof BigInt) {
      return one(Column.Type.BIG_INTEGER, new BigInteger(item.toString()));
    } else if (item instanceof BigDecimal || item instanceof scala.math.BigDecimal) {
      return one(Column.Type.DECIMAL, new BigDecimal(item.toString()));
    } else if (item instanceof LocalDate || item instanceof Date) {
      return one(Column.Type.DATE, item instanceof Date ? ((Date) item).toLocalDate() : item);
    } else if (item instanceof Instant || item instanceof Timestamp) {
      return time(
          "UTC", item instanceof Timestamp ? ((Timestamp) item).toInstant() : (Instant) item);
    } else if (item instanceof LocalDateTime) {
      return time("", ((LocalDateTime) item).toInstant(ZoneOffset.UTC));
    } else if (item instanceof Duration && ((Duration) item).get(ChronoUnit.NANOS) % 1000 == 0) {
      return one(Column.Type.DURATION, item);
    }
    throw new IllegalArgumentException(
        "it has an object of type "
            + item.getClass().getName().replaceFirst(".*[.$](?=.)", "")
            + ". Convert that to numbers, text, dates, sequences, maps or a DataFrame.");
  }

  private static Column one(Column.Type type, Object item) {
    return Column.of(type, Collections.singletonList(item));
  }

  private static Column time(String zone, Instant time) {
    if (!time.truncatedTo(ChronoUnit.MICROS).equals(time)) {
      throw new IllegalArgumentException("it has a time with nanoseconds. Truncate it to micros.");
    }
    return Column.ofTimes(zone, Collections.singletonList(time));
  }

  /** The {@code bytes} are the size of the value's file. */
  static @Nullable Object toScala(Value value, long bytes) throws IOException {
    switch (value.kind) {
      case NULL:
        return null;
      case SCALAR:
        return items(value.items, bytes).get(0);
      case FRAME:
      case SPARK_FRAME:
        return FrameViews.frameOf(value, bytes);
      case MAP:
      case NAMED:
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        List<@Nullable Object> keys = items(value.names, bytes);
        List<@Nullable Object> values = items(value.items, bytes);
        for (int at = 0; at < keys.size(); at++) {
          entries.put(keys.get(at), values.get(at));
        }
        if (entries.size() < keys.size()) {
          throw new IllegalArgumentException("it has a name twice. Give each item its own.");
        }
        return PublicApi.scalaMap(entries);
      case ARRAY:
        throw new IllegalArgumentException("it has several dimensions. Put a list of its rows.");
      default:
        return PublicApi.scalaList(items(value.items, bytes));
    }
  }

  /** As in Zeppelin, whole numbers are Ints where they fit. In one sequence, all have one type. */
  private static List<@Nullable Object> items(Column column, long bytes) throws IOException {
    boolean fitInts =
        column.type == Column.Type.LONG
            && column.stream()
                .allMatch(item -> item == null || (Long) item == ((Long) item).intValue());
    List<@Nullable Object> items = new ArrayList<>();
    for (Object item : column) {
      if (item instanceof Value) {
        items.add(toScala((Value) item, bytes));
      } else if (item instanceof Instant && column.zone.isEmpty()) {
        items.add(LocalDateTime.ofInstant((Instant) item, ZoneOffset.UTC));
      } else {
        items.add(fitInts && item != null ? (Object) ((Long) item).intValue() : item);
      }
    }
    return items;
  }
}
