package envspark.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.launcher.SparkLauncher;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With Spark's real launcher jar, which names a dozen settings. */
class SettingNamesTest {
  @TempDir static Path folder;
  private static SparkHome spark;

  @BeforeAll
  static void installSpark() throws Exception {
    Path jars = Files.createDirectory(folder.resolve("jars"));
    Files.createFile(jars.resolve("spark-core_2.12-3.5.5.jar"));
    Files.copy(
        Path.of(SparkLauncher.class.getProtectionDomain().getCodeSource().getLocation().toURI()),
        jars.resolve("spark-launcher.jar"));
    spark = SparkHome.at(folder);
  }

  @ParameterizedTest
  @CsvSource({
    "spark.executor.memroy, spark.executor.memory",
    "spark.executors.cores, spark.executor.cores",
    "spark.driver.extrajavaoptions, spark.driver.extraJavaOptions",
    "spark.mastr, spark.master",
    "spark.executorenv.TZ, spark.executorEnv.TZ",
    "spark.hadop.fs.defaultFS, spark.hadoop.fs.defaultFS"
  })
  void aSlipGetsItsNearMatch(String typed, String meant) throws IOException {
    assertThat(SettingNames.advice(spark, List.of(typed)))
        .containsExactly(
            "'" + typed + "' is not a setting of Spark 3.5.5. Did you mean '" + meant + "'?");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spark.executor.memory",
        "spark.myapp.memory",
        "spark.odd",
        "spark.hadoop.any.thing",
        "spark.executorEnv.MEMORY",
        "spark.sql.catalog.lake.type",
        "spark.databricks.delta.optimizeWrite.enabled",
        "spark.executor.resource.gpu.amount",
        "hive.exec.dynamic.partition"
      })
  void otherKeysPassInSilence(String key) throws IOException {
    assertThat(SettingNames.advice(spark, List.of(key))).isEmpty();
  }
}
