package envspark.compat;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;

/**
 * The part of sparklyr's jar that answers one call from R. The jar comes with the environment, so
 * it cannot be probed at the start. The constructor looks up all that is needed instead.
 */
public final class SparklyrHandler {
  private final Object handler;
  private final Object logger;
  private final Method read;

  public SparklyrHandler() {
    try {
      Class<?> shell = type("Shell$");
      Reflection.set(
          Reflection.field(shell, "backend", Object.class),
          Reflection.value(Reflection.field(shell, "MODULE$", shell), null),
          create("Backend"));
      Object tracker = create("JVMObjectTracker");
      handler =
          create("StreamHandler", create("Serializer", tracker), tracker, scala.Option.empty());
      logger = create("Logger", "Session", 0);
      read = Reflection.method(handler.getClass(), "read", 4);
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new UnsupportedOperationException(
          "This sparklyr is built otherwise than version 1.9 ("
              + e.getMessage()
              + "). Put r-sparklyr=1.9 into the environment, or use a newer envspark.");
    }
  }

  public byte[] answer(byte[] call) {
    return (byte[]) requireNonNull(Reflection.invoke(read, handler, call, null, logger, null));
  }

  private static Class<?> type(String name) {
    return Reflection.type("sparklyr." + name);
  }

  private static Object create(String name, Object... arguments)
      throws ReflectiveOperationException {
    for (Constructor<?> constructor : type(name).getConstructors()) {
      if (constructor.getParameterCount() == arguments.length) {
        return constructor.newInstance(arguments);
      }
    }
    throw new NoSuchMethodException(name + " has another constructor");
  }
}
