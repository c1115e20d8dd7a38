package envspark.compat;

import org.apache.spark.TaskContext;

/** Tells why Spark has killed a task. */
public final class KilledTasks {
  private KilledTasks() {}

  /** Speculation also kills tasks, all the time, but their workers end by themselves. */
  public static boolean wasCancelled(TaskContext task) {
    return task.isInterrupted()
        && !task.getKillReason().get().contains("another attempt succeeded");
  }
}
