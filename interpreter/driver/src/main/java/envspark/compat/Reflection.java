package envspark.compat;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reaches by name what Java cannot call directly: private fields, and methods whose types differ
 * between Sparks. What is missing is thrown as a {@link LinkageError}, as for a direct call.
 */
public final class Reflection {
  /** Public methods by name and number of parameters. Some are called for each of many rows. */
  private static final ClassValue<Map<String, Method>> METHODS =
      new ClassValue<Map<String, Method>>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
          Map<String, Method> methods = new HashMap<>();
          for (Method method : type.getMethods()) {
            methods.putIfAbsent(method.getName() + "/" + method.getParameterCount(), method);
          }
          return methods;
        }
      };

  private Reflection() {}

  static Class<?> type(String name) {
    try {
      return Class.forName(name, false, Reflection.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new LinkageError("There is no class " + name, e);
    }
  }

  /** Returns a field of any visibility, which must hold values of the type {@code holds}. */
  public static Field field(Class<?> owner, String name, Class<?> holds) {
    for (Field field : owner.getDeclaredFields()) {
      // Scala puts the class's name before that of a private field that an inner class reads.
      if ((field.getName().equals(name) || field.getName().endsWith("$$" + name))
          && holds.isAssignableFrom(field.getType())) {
        field.setAccessible(true);
        return field;
      }
    }
    throw new LinkageError(owner.getName() + " has no " + holds.getSimpleName() + " " + name);
  }

  /** The {@code owner} is null for a static field. */
  static @Nullable Object read(Field field, @Nullable Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field + " cannot be read", e);
    }
  }

  /** Reads a field that is never null. */
  static Object value(Field field, @Nullable Object owner) {
    return requireNonNull(read(field, owner));
  }

  static void set(Field field, Object owner, @Nullable Object value) {
    try {
      field.set(owner, value);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field + " cannot be set", e);
    }
  }

  public static Method method(Class<?> owner, String name, int parameters) {
    Method method = METHODS.get(owner).get(name + "/" + parameters);
    if (method == null) {
      throw new LinkageError(owner.getName() + " has no method " + name);
    }
    return method;
  }

  /** For a method that shares its name and number of parameters with another. */
  static Method overload(Class<?> owner, String name, Class<?>... parameters) {
    try {
      return owner.getMethod(name, parameters);
    } catch (NoSuchMethodException e) {
      throw new LinkageError(owner.getName() + " has no such method " + name, e);
    }
  }

  static Constructor<?> constructor(Class<?> type, Class<?>... parameters) {
    try {
      return type.getConstructor(parameters);
    } catch (NoSuchMethodException e) {
      throw new LinkageError(type.getName() + " has other constructors", e);
    }
  }

  static Object create(Constructor<?> constructor, @Nullable Object... arguments) {
    try {
      return constructor.newInstance(arguments);
    } catch (InvocationTargetException e) {
      throw rethrow(requireNonNull(e.getCause()));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(constructor + " cannot be called", e);
    }
  }

  /** Calls a method that returns a value. */
  public static Object call(Method method, @Nullable Object owner, Object... arguments) {
    return requireNonNull(invoke(method, owner, arguments));
  }

  public static Object call(Object owner, String name, Object... arguments) {
    return call(method(owner.getClass(), name, arguments.length), owner, arguments);
  }

  /** Calls a method that returns nothing. */
  public static void run(Object owner, String name, Object... arguments) {
    invoke(method(owner.getClass(), name, arguments.length), owner, arguments);
  }

  static @Nullable Object invoke(
      Method method, @Nullable Object owner, @Nullable Object... arguments) {
    try {
      return method.invoke(owner, arguments);
    } catch (InvocationTargetException e) {
      throw rethrow(requireNonNull(e.getCause()));
    } catch (IllegalAccessException e) {
      throw new LinkageError(method + " cannot be called", e);
    }
  }

  /** Throws a checked exception undeclared, as Scala does. Spark catches its own by their type. */
  @SuppressWarnings("unchecked")
  public static <T extends Throwable> RuntimeException rethrow(Throwable failure) throws T {
    throw (T) failure;
  }
}
