package envspark.driver.doctor;

import static java.util.stream.Collectors.toList;

import envspark.driver.store.Publishing;
import envspark.driver.support.HadoopSettings;
import envspark.driver.yarn.YarnClients;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.spark.SparkConf;

/** The doctor's questions to HDFS and YARN. Each gives a line of text, or throws the fault. */
public final class ClusterChecks {
  private ClusterChecks() {}

  public static Replies.Finding check(ToDriver.Check request) throws IOException, YarnException {
    SparkConf spark = new SparkConf();
    Configuration hadoop = YarnClients.impatient(HadoopSettings.of(spark));
    if (request.subject == ToDriver.Check.Subject.CREDENTIALS) {
      FileSystem files = FileSystem.get(hadoop);
      files.getFileStatus(new Path("/"));
      UserGroupInformation user = UserGroupInformation.getCurrentUser();
      return new Replies.Finding(
          user.getUserName()
              + " ("
              + (UserGroupInformation.isSecurityEnabled() ? "Kerberos" : "no authentication")
              + ") on "
              + files.getUri());
    } else if (request.subject == ToDriver.Check.Subject.STORE) {
      return new Replies.Finding(Publishing.checkStore(request.store));
    }
    try (YarnClient yarn = YarnClients.connect(hadoop)) {
      String name = spark.get("spark.yarn.queue", "default");
      int nodes = yarn.getYarnClusterMetrics().getNumNodeManagers();
      List<String> queues =
          yarn.getAllQueues().stream().map(QueueInfo::getQueueName).collect(toList());
      // If the user has named no queue, the site's placement rules choose one.
      if (spark.contains("spark.yarn.queue")
          && queues.stream()
              .noneMatch(
                  queue -> ("." + name).endsWith("." + queue) || queue.endsWith("." + name))) {
        throw new IOException(
            "There is no queue " + name + ", only " + String.join(", ", queues) + ".");
      }
      return new Replies.Finding(
          name
              + ", "
              + nodes
              + " running node(s)"
              + (nodes == 0 ? ". The next check waits for one to start." : ""));
    }
  }
}
