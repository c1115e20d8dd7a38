package envspark.driver;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.support.Failures;
import envspark.driver.support.Wire;
import envspark.driver.yarn.YarnClients;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Replies;
import java.io.IOException;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.jspecify.annotations.Nullable;

/** Tells the session, once, that Spark has stopped, and what YARN says of it. */
final class Ending {
  @GuardedBy("Ending.class")
  private static @Nullable SparkContext unreported;

  private Ending() {}

  static synchronized void watch(SparkContext context) {
    unreported = context;
    context.addSparkListener(
        new SparkListener() {
          @Override
          public void onApplicationEnd(SparkListenerApplicationEnd end) {
            report();
          }
        });
    report();
  }

  /** Tells the session if Spark has stopped, and does nothing while it runs. */
  static synchronized Replies.Done report() {
    SparkContext context = unreported;
    if (context != null && context.isStopped()) {
      try {
        send(verdict(context));
      } catch (IOException | YarnException | RuntimeException e) {
        send("YARN could not be asked why: " + Failures.describe(e).message);
      }
    }
    return new Replies.Done();
  }

  /** Spark asks YARN only now and then, so it may lose its executors before it hears of a kill. */
  static synchronized void reportIfYarnHasEndedIt() {
    SparkContext context = unreported;
    try {
      String verdict = context == null ? "" : verdict(context);
      if (!verdict.isEmpty()) {
        send(verdict);
      }
    } catch (IOException | YarnException | RuntimeException e) {
      System.err.println("YARN could not be asked whether the application runs: " + e);
    }
  }

  private static synchronized void send(String verdict) {
    unreported = null;
    Wire.event(new FromDriver.Ended(verdict));
  }

  /** Empty unless YARN has the application as killed or failed. */
  private static String verdict(SparkContext context) throws IOException, YarnException {
    if (context.isLocal()) {
      return "";
    }
    try (YarnClient yarn =
        YarnClients.connect(YarnClients.impatient(context.hadoopConfiguration()))) {
      ApplicationReport report =
          yarn.getApplicationReport(ApplicationId.fromString(context.applicationId()));
      FinalApplicationStatus status = report.getFinalApplicationStatus();
      return status == FinalApplicationStatus.KILLED || status == FinalApplicationStatus.FAILED
          ? "YARN has it in state "
              + status
              + ". "
              + Failures.withoutFrames(report.getDiagnostics())
          : "";
    }
  }
}
