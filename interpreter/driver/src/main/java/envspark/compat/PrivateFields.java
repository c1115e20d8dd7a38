package envspark.compat;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/**
 * Reads what Spark and Hadoop keep private. Where a field is gone, a restart ends the application.
 */
public final class PrivateFields {
  private PrivateFields() {}

  /** For a static field, the {@code owner} is its class. */
  public static @Nullable Object find(Object owner, String name) throws ReflectiveOperationException {
    Field field =
        (owner instanceof Class ? (Class<?>) owner : owner.getClass()).getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  public static <T> T get(Object owner, String name, Class<T> type) throws ReflectiveOperationException {
    Object value = find(owner, name);
    if (!type.isInstance(value)) {
      throw new NoSuchFieldException(name + " is no " + type.getName());
    }
    return type.cast(value);
  }
}
