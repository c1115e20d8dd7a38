package envspark.driver.slow;

import envspark.driver.support.Amounts;
import org.apache.spark.SparkConf;

/** The executors that the application has asked for, and those that it has. */
final class Resources {
  /** How many tasks can run at once. */
  int slots;

  private final boolean isLocal;
  private final boolean isDynamic;
  private final int wanted;
  private final int coresPerTask;
  private int executors;

  Resources(SparkConf conf) {
    isLocal = conf.get("spark.master", "").startsWith("local");
    isDynamic = conf.getBoolean("spark.dynamicAllocation.enabled", false);
    coresPerTask = Math.max(1, conf.getInt("spark.task.cpus", 1));
    wanted =
        Math.max(
            1,
            isDynamic
                ? conf.getInt("spark.dynamicAllocation.minExecutors", 0)
                : conf.getInt("spark.executor.instances", 2));
  }

  void has(int executors, int cores) {
    this.executors = executors;
    slots = cores / coresPerTask;
  }

  /** The share of the executors that are missing, from 0 to 1. */
  double shortfall() {
    return isLocal ? 0 : Math.max(0, 1 - (double) executors / wanted);
  }

  String memorySetting() {
    return isLocal ? "spark.driver.memory" : "spark.executor.memory";
  }

  /** Says what the application has now, and what the user can do about that. */
  String describeShortage() {
    String had = "It had " + executors + " of " + Amounts.count(wanted, "executor") + ". ";
    String queue = "ask for less with spark.executor.memory, or use another spark.yarn.queue.";
    return isDynamic
        ? "Dynamic allocation gives idle ones back: raise spark.dynamicAllocation.minExecutors to keep some. If YARN's queue is full, "
            + queue
        : had + "YARN's queue may be full: " + queue;
  }
}
