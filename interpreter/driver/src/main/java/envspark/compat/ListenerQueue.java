package envspark.compat;

import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;

/**
 * Spark gives most listeners one shared queue, and drops events when a slow one lets that fill up.
 */
public final class ListenerQueue {
  private static final String NAME = "envspark";
  private static final String CAPACITY =
      "spark.scheduler.listenerbus.eventqueue." + NAME + ".capacity";

  private ListenerQueue() {}

  /** Adds a listener that misses no event. Its queue has no limit, so it must be quick. */
  public static void addWithOwnQueue(SparkContext context, SparkListener listener) {
    context.conf().set(CAPACITY, Integer.toString(Integer.MAX_VALUE));
    context.listenerBus().addToQueue(listener, NAME);
  }
}
