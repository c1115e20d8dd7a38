package envspark.driver.yarn;

import envspark.driver.support.Failures;
import envspark.driver.support.HadoopSettings;
import envspark.driver.support.Threads;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Replies;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.spark.SparkConf;

/**
 * Follows an application that is starting, and tells the session why it waits. Spark gives out its
 * id only once it runs, so it is found by a tag.
 */
public final class YarnWatch {
  private static final long PERIOD_MILLIS = 1000;

  private final String tag;
  private final SparkConf spark;
  private final Configuration hadoop;
  private final CountDownLatch stopped = new CountDownLatch(1);

  public YarnWatch(String tag, SparkConf spark) {
    this.tag = tag;
    this.spark = spark;
    this.hadoop = HadoopSettings.of(spark);
    Threads.daemon(this::watch);
  }

  public void stop() {
    stopped.countDown();
  }

  /** Returns the Spark UI's address behind YARN's proxy. At its own, its styles and links fail. */
  public String trackingUrl() throws IOException {
    try (YarnClient yarn = YarnClients.connect(hadoop)) {
      return find(yarn, tag).stream().map(ApplicationReport::getTrackingUrl).findFirst().orElse("");
    } catch (YarnException e) {
      throw new IOException(e);
    }
  }

  public void kill() {
    stop();
    kill(tag, spark);
  }

  /**
   * Kills the application with this tag if it was submitted, and removes what was uploaded for it.
   */
  public static Replies.Done kill(String tag, SparkConf spark) {
    Configuration hadoop = HadoopSettings.of(spark);
    try (YarnClient yarn = YarnClients.connect(hadoop)) {
      for (ApplicationReport report : find(yarn, tag)) {
        yarn.killApplication(report.getApplicationId());
        Path home = HadoopSettings.stagingHome(spark, hadoop, report.getUser());
        home.getFileSystem(hadoop)
            .delete(new Path(home, ".sparkStaging/" + report.getApplicationId()), true);
      }
    } catch (IOException | YarnException e) {
      System.err.println("The application tagged " + tag + " could not be withdrawn: " + e);
    }
    return new Replies.Done();
  }

  private void watch() {
    try (YarnClient yarn = YarnClients.connect(hadoop)) {

      while (!stopped.await(PERIOD_MILLIS, TimeUnit.MILLISECONDS)) {
        for (ApplicationReport report : find(yarn, tag)) {

          Wire.event(
              new FromDriver.Waiting(
                  report.getApplicationId().toString(),
                  report.getYarnApplicationState().name(),
                  report.getQueue(),
                  Failures.withoutFrames(report.getDiagnostics()),
                  yarn.getYarnClusterMetrics().getNumNodeManagers() == 0));
        }
      }
    } catch (IOException | YarnException | InterruptedException e) {
      // Spark's own client meets the same fault, and its report reaches the user.
      System.err.println("YARN is no longer watched: " + e);
    }
  }

  private static List<ApplicationReport> find(YarnClient yarn, String tag)
      throws IOException, YarnException {
    return yarn.getApplications(null, YarnClients.live(), Collections.singleton(tag));
  }
}
