package envspark.driver.cells;

import org.jspecify.annotations.Nullable;

/** The little that this package needs of the running Spark. Tests stand in for it. */
interface Scheduler {
  /** This is false before Spark has started, and after it has stopped. */
  boolean isUp();

  /** Returns one of the calling thread's local properties. */
  @Nullable String property(String key);

  void setProperty(String key, String value);

  /** Returns at once, without waiting for the job to end. */
  void cancelJob(int job);

  /** Whether the SQL execution with this number is still under way. */
  boolean isRunning(long execution);

  boolean isSavingRdd(Thread thread);
}
