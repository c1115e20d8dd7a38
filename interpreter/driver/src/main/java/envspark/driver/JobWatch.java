package envspark.driver;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerApplicationStart;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;

/** Tells the session of the application's life and its jobs. Spark makes one for each context. */
public final class JobWatch extends SparkListener {
  private static final Set<Integer> RUNNING = ConcurrentHashMap.newKeySet();

  static void cancel() {
    for (int job : RUNNING) {
      SparkContext.getOrCreate().cancelJob(job);
    }
  }

  @Override
  public void onApplicationStart(SparkListenerApplicationStart start) {
    Wire.event("started", Wire.object().put("id", start.appId().get()));
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    RUNNING.clear();
    Wire.event("ended", Wire.object());
  }

  @Override
  public void onJobStart(SparkListenerJobStart start) {
    RUNNING.add(start.jobId());
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd end) {
    RUNNING.remove(end.jobId());
  }
}
