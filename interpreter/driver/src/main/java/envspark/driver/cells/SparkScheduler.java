package envspark.driver.cells;

import static java.util.Objects.requireNonNull;

import envspark.compat.Capability;
import envspark.compat.SqlExecutions;
import envspark.compat.WriteHooks;
import envspark.driver.support.Threads;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;

/** The {@link Scheduler} of this JVM's Spark. */
final class SparkScheduler implements Scheduler {
  private volatile @Nullable SparkContext context;

  void started(SparkContext given) {
    context = given;
  }

  @Override
  public boolean isUp() {
    SparkContext spark = context;
    return spark != null && !spark.isStopped();
  }

  @Override
  public @Nullable String property(String key) {
    return requireNonNull(context).getLocalProperty(key);
  }

  @Override
  public void setProperty(String key, String value) {
    requireNonNull(context).setLocalProperty(key, value);
  }

  @Override
  public void cancelJob(int job) {
    if (isUp()) {
      Threads.daemon(() -> requireNonNull(context).cancelJob(job));
    }
  }

  @Override
  public boolean isRunning(long execution) {
    return SqlExecutions.isRunning(execution);
  }

  @Override
  public boolean isSavingRdd(Thread thread) {
    return Capability.WATCH_WRITES.isAvailable() && WriteHooks.isSavingRdd(thread);
  }
}
