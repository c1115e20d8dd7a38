package envspark.driver.yarn;

import envspark.compat.Capability;
import envspark.compat.YarnUiFilter;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;

/**
 * Holds up a starting context until YARN's filter is on its UI. Spark starts the UI's pages just
 * after it has made its listeners, and fails if the filter arrives at that moment.
 */
public final class UiFilterWait extends SparkListener {
  private static final long MOST_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final long PERIOD_MILLIS = 10;

  public UiFilterWait(SparkConf live) throws InterruptedException {
    // A job's own code may have chosen another master.
    if (!live.getBoolean("spark.ui.enabled", true)
        || !live.get("spark.master", "").equals("yarn")) {
      return;
    }
    long start = System.nanoTime();
    while (!live.get("spark.ui.filters", "").contains("AmIpFilter")
        && System.nanoTime() - start < MOST_NANOS) {
      Thread.sleep(PERIOD_MILLIS);
    }
    // Spark changes the setting just before it adds the filter.
    if (Capability.WAIT_FOR_UI_FILTER.isAvailable()) {
      YarnUiFilter.awaitScheduler();
    } else {
      TimeUnit.SECONDS.sleep(1);
    }
  }
}
