package envspark.driver;

import envspark.driver.support.Threads;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromDriver;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;

/** Gives the containers back when no cell and no job has run for as long as the admin allows. */
final class IdleWatch {
  private static final String SETTING = "spark.envspark.idleTimeout";
  private static final long CHECKS = 20;

  private static volatile long lastActive = System.nanoTime();
  private static volatile boolean inCell;

  private IdleWatch() {}

  private static void touch() {
    lastActive = System.nanoTime();
  }

  static void cell(boolean running) {
    touch();
    inCell = running;
  }

  static void start(SparkContext context) {
    long millis = TimeUnit.SECONDS.toMillis(context.getConf().getTimeAsSeconds(SETTING, "0"));
    touch();
    if (millis > 0) {
      // A short job may begin and end between two checks.
      context.addSparkListener(
          new SparkListener() {
            @Override
            public void onJobEnd(SparkListenerJobEnd end) {
              touch();
            }
          });
      Threads.daemon(() -> watch(context, millis));
    }
  }

  private static void watch(SparkContext context, long millis) {
    try {
      while (System.nanoTime() - lastActive < TimeUnit.MILLISECONDS.toNanos(millis)) {
        Thread.sleep(millis / CHECKS);
        if (inCell || context.statusTracker().getActiveJobIds().length > 0) {
          touch();
        }
      }
      Wire.event(new FromDriver.Idle(context.getConf().get(SETTING)));
      System.exit(0);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
