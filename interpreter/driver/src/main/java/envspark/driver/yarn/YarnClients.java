package envspark.driver.yarn;

import java.util.EnumSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Opens envspark's own connections to YARN. Spark has another for its application. */
public final class YarnClients {
  private YarnClients() {}

  public static YarnClient connect(Configuration hadoop) {
    YarnClient yarn = YarnClient.createYarnClient();
    yarn.init(new YarnConfiguration(hadoop));
    yarn.start();
    return yarn;
  }

  /**
   * Returns a copy of the settings that gives up within seconds, for a question that the user waits
   * for. By default Hadoop tries for a quarter of an hour.
   */
  public static Configuration impatient(Configuration settings) {
    Configuration hadoop = new Configuration(settings);
    hadoop.setInt("yarn.resourcemanager.connect.max-wait.ms", 3000);
    hadoop.setInt("yarn.resourcemanager.connect.retry-interval.ms", 1000);
    hadoop.setInt("ipc.client.connect.max.retries", 1);
    hadoop.setInt("ipc.client.connect.max.retries.on.timeouts", 1);
    return hadoop;
  }

  /** Returns the states of an application that has not ended. */
  public static EnumSet<YarnApplicationState> live() {
    return EnumSet.complementOf(
        EnumSet.of(
            YarnApplicationState.FINISHED,
            YarnApplicationState.FAILED,
            YarnApplicationState.KILLED));
  }
}
