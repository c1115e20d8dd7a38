package envspark.executor;

import envspark.compat.Capability;
import envspark.compat.SqlRehearsal;
import envspark.driver.support.IdleWork;
import envspark.driver.support.Threads;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/** Has an idle driver, and idle executors, load the code that their first query would wait for. */
public final class SqlWarmUp implements SparkPlugin {
  /** They name no table, and are valid whatever the settings for case, quotes and ordinals. */
  private static final List<String> STATEMENTS =
      Arrays.asList(
          "select id % 3 as k, count(*) as n, sum(id) as total, avg(id * 1.5) as mean"
              + " from range(9) where id > 1 group by id % 3 order by n desc limit 5",
          "with t as (select * from values (1, 'a'), (2, 'b') as t(id, label))"
              + " select cast(r.id + 1 as string) as c,"
              + " case when label is null then '' else concat(label, 'c') end as d"
              + " from range(9) r left join t on r.id = t.id");

  public static void startOnDriver(SparkConf settings, IdleWork idle) {
    start(settings, idle, pause -> SqlRehearsal.run(settings, STATEMENTS, pause));
  }

  private static void start(SparkConf settings, IdleWork idle, Consumer<Runnable> rehearsal) {
    if (!settings.getBoolean("spark.envspark.warmUp", true)) {
      return;
    }
    Threads.daemon(
        () -> {
          try {
            if (Capability.WARM_UP_SQL.isAvailable()) {
              idle.run(rehearsal);
            }
          } catch (Throwable failure) {
            // A setting that SQL refuses is reported by the user's own first query.
            System.err.println("envspark could not get SQL ready: " + failure);
          }
        });
  }

  @Override
  public @Nullable DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new BetweenTasks();
  }

  private static final class BetweenTasks implements ExecutorPlugin {
    private static final ThreadLocal<IdleWork.Call> TASK = new ThreadLocal<>();

    private final IdleWork idle = new IdleWork();

    @Override
    public void init(PluginContext context, Map<String, String> extra) {
      SparkConf settings = context.conf();
      // A local executor shares the driver's JVM.
      if (!context.executorID().equals("driver")) {
        start(settings, idle, pause -> SqlRehearsal.runForTasks(settings, pause));
      }
    }

    @Override
    public void onTaskStart() {
      TASK.set(idle.makeWay());
    }

    @Override
    public void onTaskSucceeded() {
      onTaskEnd();
    }

    @Override
    public void onTaskFailed(TaskFailedReason reason) {
      onTaskEnd();
    }

    private static void onTaskEnd() {
      IdleWork.Call task = TASK.get();
      TASK.remove();
      // Spark also reports the failure of a task that it never started.
      if (task != null) {
        task.close();
      }
    }
  }
}
