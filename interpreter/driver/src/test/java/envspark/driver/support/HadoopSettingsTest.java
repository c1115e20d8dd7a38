package envspark.driver.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class HadoopSettingsTest {
  private final SparkConf spark = new SparkConf(false);
  private final Configuration hadoop = new Configuration(false);

  @Test
  void filesAreStagedInTheUsersHome() throws Exception {
    assertThat(HadoopSettings.stagingHome(spark, hadoop, "ada"))
        .hasToString("file:" + System.getProperty("user.home"));
  }

  @Test
  void aSitesStagingFolderHasOneFolderForEachUser() throws Exception {
    spark.set("spark.yarn.stagingDir", "hdfs://example.org/staging");

    assertThat(HadoopSettings.stagingHome(spark, hadoop, "ada"))
        .hasToString("hdfs://example.org/staging/ada");
  }
}
