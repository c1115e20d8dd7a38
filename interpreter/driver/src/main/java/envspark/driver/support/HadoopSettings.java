package envspark.driver.support;

import envspark.compat.Capability;
import envspark.compat.SparkHadoop;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/** Hadoop's settings as Spark sees them: the site's files, and {@code spark.hadoop.*} on top. */
public final class HadoopSettings {
  private HadoopSettings() {}

  /** Returns those for the settings that spark-submit was given. */
  public static Configuration ofThisJvm() {
    return of(new SparkConf());
  }

  public static Configuration of(SparkConf spark) {
    if (Capability.HADOOP_SETTINGS.isAvailable()) {
      return SparkHadoop.settings(spark);
    }
    Configuration hadoop = new Configuration();
    hadoop.addResource("hive-site.xml");
    for (Tuple2<String, String> setting : spark.getAllWithPrefix("spark.hadoop.")) {
      hadoop.set(setting._1(), setting._2());
    }
    return hadoop;
  }

  /**
   * Returns the folder under which Spark stages a user's files for YARN. Ours go there too, because
   * Spark copies a file from any other file system again for each application.
   */
  public static Path stagingHome(SparkConf spark, Configuration hadoop, String user)
      throws IOException {
    String root = spark.get("spark.yarn.stagingDir", "");
    return root.isEmpty() ? FileSystem.get(hadoop).getHomeDirectory() : new Path(root, user);
  }
}
