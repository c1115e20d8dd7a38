package envspark.compat;

import java.lang.reflect.Field;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.python.PythonWorkerFactory;

/**
 * Has new tasks start new Python workers, without touching those that running tasks use. Workers
 * are otherwise reused, with the modules that they have imported and the variables that they got.
 */
public final class PythonWorkers {
  /**
   * Spark keeps one daemon and one pool of workers for each set of environment variables, and this
   * time-out is among those. Raising it by a second therefore gives new tasks a new pool, while the
   * running tasks give their workers back to the old one.
   */
  private static final String TIMEOUT = "spark.python.authenticate.socketTimeout";

  private static final Field FACTORIES =
      Reflection.field(SparkEnv.class, "pythonWorkers", scala.collection.mutable.HashMap.class);

  private PythonWorkers() {}

  /** Returns an action that ends the old workers, even those that are in native code. */
  public static Runnable retire() {
    SparkEnv spark = SparkEnv.get();
    scala.collection.mutable.HashMap<Object, PythonWorkerFactory> factories = factoriesOf(spark);
    List<Object> old;
    synchronized (spark) {
      spark.conf().set(TIMEOUT, (spark.conf().getTimeAsSeconds(TIMEOUT, "15s") + 1) + "s");
      old = ScalaValues.toList(factories.keys());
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

  static List<PythonWorkerFactory> factories() {
    SparkEnv spark = SparkEnv.get();
    synchronized (spark) {
      return ScalaValues.toList(factoriesOf(spark).values());
    }
  }

  @SuppressWarnings("unchecked") // The key's type differs between Sparks.
  private static scala.collection.mutable.HashMap<Object, PythonWorkerFactory> factoriesOf(
      SparkEnv spark) {
    return (scala.collection.mutable.HashMap<Object, PythonWorkerFactory>)
        Reflection.value(FACTORIES, spark);
  }
}
