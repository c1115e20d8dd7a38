package envspark.driver.support;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil;

/** Hadoop's settings as Spark sees them: the site's files, and {@code spark.hadoop.*} on top. */
public final class HadoopSettings {
  private HadoopSettings() {}

  /** Returns those for the settings that spark-submit was given. */
  public static Configuration ofThisJvm() {
    return of(new SparkConf());
  }

  public static Configuration of(SparkConf spark) {
    return SparkHadoopUtil.get().newConfiguration(spark);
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
