package envspark.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.api.python.PythonWorkerFactory;

/**
 * The processes from which Spark forks Python workers. Each has taken a while to import pyspark.
 */
public final class PythonDaemons {
  private static final Field DAEMON =
      Reflection.field(PythonWorkerFactory.class, "daemon", Process.class);
  private static final Method EMPTY_POOL =
      Reflection.method(
          PythonWorkerFactory.class,
          "org$apache$spark$api$python$PythonWorkerFactory$$cleanupIdleWorkers",
          0);

  /** Java 8 has none. */
  private static final Optional<Method> PID =
      Arrays.stream(Process.class.getMethods())
          .filter(method -> method.getName().equals("pid"))
          .findAny();

  private PythonDaemons() {}

  /** The process ids of those that run, or nothing if Java cannot tell them. */
  public static Optional<List<Long>> running() {
    return PID.map(
        pid -> {
          List<Long> ids = new ArrayList<>();
          for (PythonWorkerFactory factory : PythonWorkers.factories()) {
            Process daemon = (Process) Reflection.read(DAEMON, factory);
            if (daemon != null && daemon.isAlive()) {
              ids.add((Long) Reflection.call(pid, daemon));
            }
          }
          return ids;
        });
  }

  /** Has later tasks fork new workers, in place of those that wait for a task. */
  public static void forgetIdleWorkers() {
    for (PythonWorkerFactory factory : PythonWorkers.factories()) {
      synchronized (factory) {
        Reflection.invoke(EMPTY_POOL, factory);
      }
    }
  }
}
