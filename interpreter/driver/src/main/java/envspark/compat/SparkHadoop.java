package envspark.compat;

import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil;

/** Spark's own way to make Hadoop's settings, which also adds keys for cloud storage. */
public final class SparkHadoop {
  private SparkHadoop() {}

  public static Configuration settings(SparkConf spark) {
    return SparkHadoopUtil.get().newConfiguration(spark);
  }
}
