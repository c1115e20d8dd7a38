package envspark.driver.status;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorAdded;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.cluster.ExecutorInfo;

/**
 * The executors that this JVM's application has now. Spark creates this listener itself, since the
 * first executors register while it starts. In local mode, the driver is the one executor.
 */
public final class Executors extends SparkListener {
  private static final Map<String, ExecutorInfo> LIVE = new ConcurrentHashMap<>();

  public static List<ExecutorInfo> live() {
    return new ArrayList<>(LIVE.values());
  }

  @Override
  public void onExecutorAdded(SparkListenerExecutorAdded added) {
    LIVE.put(added.executorId(), added.executorInfo());
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
    LIVE.remove(removed.executorId());
  }
}
