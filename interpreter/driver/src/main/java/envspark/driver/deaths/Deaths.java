package envspark.driver.deaths;

import envspark.driver.support.Death;
import envspark.driver.support.TaskReport;
import envspark.driver.support.Threads;
import envspark.driver.support.Wire;
import envspark.driver.yarn.YarnClients;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.jspecify.annotations.Nullable;

/** Finds why a worker or an executor has died, or which limit of memory a job has met. */
public final class Deaths {
  private static final long YARN_SECONDS = 2;

  /** The OutOfMemoryError for which the running jobs were cancelled. */
  private final AtomicReference<String> lostResult = new AtomicReference<>("");

  private volatile @Nullable Evidence evidence;

  public void follow(SparkContext context) {
    // These are the settings as they were given. Spark adds its own Java options to the context's.
    Evidence known =
        new Evidence(
            new Limits(
                context.isLocal(),
                key -> System.getProperty(key, ""),
                () -> largestContainer(context)));
    evidence = known;
    TaskReport.readWith(
        Death.KIND,
        (report, json) -> {
          try {
            known.add(Wire.JSON.readValue(json, Death.class));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    context.addSparkListener(
        new SparkListener() {
          @Override
          public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
            known.lost(removed.executorId(), removed.reason());
          }

          @Override
          public void onStageSubmitted(SparkListenerStageSubmitted stage) {
            known.stageBegan(stage.stageInfo().numTasks());
          }
        });
    cancelJobsWithLostResults(context);
  }

  /** Spark waits for ever for a result that it has run out of memory to read. */
  private void cancelJobsWithLostResults(SparkContext context) {
    Thread.UncaughtExceptionHandler earlier = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          if (error instanceof OutOfMemoryError
              && thread.getName().startsWith("task-result-getter")) {
            lostResult.set(error.toString());
            context.cancelAllJobs();
          }
          if (earlier != null) {
            earlier.uncaughtException(thread, error);
          } else {
            System.err.print("Exception in thread \"" + thread.getName() + "\" ");
            error.printStackTrace(System.err);
          }
        });
  }

  /** The cause and remedy of the failure with this report. Empty where nothing has died. */
  public String explain(String report) throws InterruptedException {
    Evidence known = evidence;
    String error = report.contains("cancellation of all jobs") ? lostResult.getAndSet("") : "";
    return known == null ? "" : known.explain(error.isEmpty() ? report : error);
  }

  /** In MiB, or 0. YARN tells it only along with a new application id, which may stay unused. */
  private static long largestContainer(SparkContext context) {
    FutureTask<Long> answer =
        new FutureTask<>(
            () -> {
              try (YarnClient yarn =
                  YarnClients.connect(YarnClients.impatient(context.hadoopConfiguration()))) {
                return yarn.createApplication()
                    .getNewApplicationResponse()
                    .getMaximumResourceCapability()
                    .getMemorySize();
              }
            });
    Threads.daemon(answer);
    try {
      return answer.get(YARN_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException unknown) {
      return 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return 0;
    }
  }
}
