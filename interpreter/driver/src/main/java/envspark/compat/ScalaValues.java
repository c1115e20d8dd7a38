package envspark.compat;

import static envspark.compat.Reflection.invoke;
import static envspark.compat.Reflection.method;
import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.Map$;
import scala.collection.immutable.Nil$;
import scala.collection.immutable.Seq;

/**
 * Makes and reads Scala's collections, whose types differ between Scala 2.12 and 2.13, and Spark's
 * case classes, whose constructors gain parameters.
 */
public final class ScalaValues {
  private ScalaValues() {}

  @SuppressWarnings("unchecked")
  public static <T> List<T> toList(Object collection) {
    List<T> items = new ArrayList<>();
    scala.collection.Iterator<T> each = ((scala.collection.Iterable<T>) collection).iterator();
    while (each.hasNext()) {
      items.add(each.next());
    }
    return items;
  }

  @SuppressWarnings("unchecked")
  public static <T> Seq<T> toSeq(List<T> items) {
    Object list = Nil$.MODULE$;
    for (int i = items.size() - 1; i >= 0; i--) {
      list = new $colon$colon<>(items.get(i), (scala.collection.immutable.List<T>) list);
    }
    return (Seq<T>) list;
  }

  public static Object toMap(Map<?, ?> entries) {
    Method updated = method(scala.collection.immutable.Map.class, "updated", 2);
    Object map = Map$.MODULE$.empty();
    for (Map.Entry<?, ?> entry : entries.entrySet()) {
      map = requireNonNull(invoke(updated, map, entry.getKey(), entry.getValue()));
    }
    return map;
  }

  /** The fields of a case class, in order. */
  public static Parameter[] fields(Class<?> type) {
    return constructor(type).getParameters();
  }

  public static @Nullable Object field(Object owner, String name) {
    return invoke(method(owner.getClass(), name, 0), owner);
  }

  /** Makes an instance of a case class. A field that is not among the values gets its default. */
  public static <T> T make(Class<T> type, Map<String, ?> values) {
    Constructor<?> constructor = constructor(type);
    Parameter[] fields = constructor.getParameters();
    @Nullable Object[] arguments = new Object[fields.length];
    for (int i = 0; i < fields.length; i++) {
      arguments[i] =
          values.containsKey(fields[i].getName())
              ? values.get(fields[i].getName())
              : invoke(method(type, "apply$default$" + (i + 1), 0), null);
    }
    return type.cast(Reflection.create(constructor, arguments));
  }

  /** Copies an instance of a case class, with another value in one field. */
  @SuppressWarnings("unchecked")
  public static <T> T with(T original, String name, Object value) {
    Map<String, @Nullable Object> values = new HashMap<>();
    for (Parameter field : fields(original.getClass())) {
      values.put(field.getName(), field(original, field.getName()));
    }
    values.put(name, value);
    return (T) make(original.getClass(), values);
  }

  private static Constructor<?> constructor(Class<?> type) {
    return Arrays.stream(type.getConstructors())
        .max(Comparator.comparingInt(Constructor::getParameterCount))
        .orElseThrow(() -> new LinkageError("This Spark cannot make a " + type.getSimpleName()));
  }
}
