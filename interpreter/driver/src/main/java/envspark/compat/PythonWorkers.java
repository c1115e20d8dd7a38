package envspark.compat;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.python.PythonWorkerFactory;

/**
 * Has new tasks start new Python workers, without touching those that running tasks use. Workers
 * are otherwise reused, with the modules that they have imported and the variables that they got.
 */
public final class PythonWorkers {
  /**
   * Spark keeps a daemon and a pool for each set of worker variables, and this time-out is among
   * them. So one second more gives new tasks their own, while old ones give their workers back to
   * the old.
   */
  private static final String TIMEOUT = "spark.python.authenticate.socketTimeout";

  private PythonWorkers() {}

  /** Returns what ends the old ones, even in native code. */
  public static Runnable retire() throws ReflectiveOperationException {
    SparkEnv spark = SparkEnv.get();
    Field field = SparkEnv.class.getDeclaredField("pythonWorkers");
    field.setAccessible(true);
    @SuppressWarnings("unchecked") // The key's type differs between Sparks.
    scala.collection.mutable.HashMap<Object, PythonWorkerFactory> factories =
        (scala.collection.mutable.HashMap<Object, PythonWorkerFactory>) field.get(spark);
    List<Object> old = new ArrayList<>();
    synchronized (spark) {
      spark.conf().set(TIMEOUT, (spark.conf().getTimeAsSeconds(TIMEOUT, "15s") + 1) + "s");
      for (scala.collection.Iterator<Object> keys = factories.keysIterator(); keys.hasNext(); ) {
        old.add(keys.next());
      }
    }
    return () -> {
      synchronized (spark) {
        old.stream()
            .map(factories::remove)
            .filter(scala.Option::isDefined)
            .forEach(factory -> factory.get().stop());
      }
    };
  }
}
