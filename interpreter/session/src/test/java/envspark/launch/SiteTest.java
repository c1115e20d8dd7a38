package envspark.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkVariables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With scripts that are laid out as Spark's and as Bigtop's are. */
class SiteTest {
  @TempDir Path folder;
  private final Map<String, String> host = new HashMap<>();
  private Cache cache;

  @BeforeEach
  void open() throws IOException {
    host.putAll(
        Map.of(
            "PATH",
            folder.resolve("bin") + ":/usr/bin:/bin",
            "ENVSPARK_CACHE_DIR",
            folder.resolve("ca$che").toString(),
            "HOME",
            folder.toString()));
    cache = Cache.open(host);
  }

  private Path write(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    assertThat(Files.writeString(file, text).toFile().setExecutable(true)).isTrue();
    return file;
  }

  private Path spark(String name, String version) throws IOException {
    write(name + "/jars/spark-core_2.12-" + version + ".jar", "");
    write(
        name + "/bin/spark-submit",
        "#!/usr/bin/env bash\nexec \"$SPARK_HOME/bin/spark-class\" org.apache.spark.deploy.SparkSubmit \"$@\"");
    write(name + "/bin/spark-class", "#!/usr/bin/env bash\ntouch \"$HOME/started\"");
    write(
        name + "/bin/load-spark-env.sh",
        "set -a; SPARK_CONF_DIR=${SPARK_CONF_DIR:-$SPARK_HOME/conf}; . \"$SPARK_CONF_DIR/spark-env.sh\"; set +a");
    write(
        name + "/conf/spark-env.sh",
        "echo a banner; HADOOP_CONF_DIR=/etc/" + name + "; LINES_OF_TEXT=$'a\\nb=c'");
    write(name + "/conf/spark-defaults.conf", "spark.executor.memory 3g\nspark.yarn.queue plain");
    return folder.resolve(name);
  }

  private void wrapper(String program, Path home) throws IOException {
    write(
        "bin/" + program,
        "#!/bin/sh\nexport WRAPPED=yes SPARK_HOME=${SPARK_HOME:-"
            + home
            + "}\nexec $SPARK_HOME/bin/spark-submit --queue team \"$@\"");
  }

  private Site site() throws Exception {
    return Site.installed(host, cache).orElseThrow();
  }

  @Test
  void aWrapperLeadsToSparkItsVariablesAndItsDefaults() throws Exception {
    Path home = spark("spark", "3.5.1");
    wrapper("spark-submit", home);

    Site site = site();

    assertThat(site.describe()).isEqualTo("Spark 3.5.1 in " + home);
    assertThat(site.variables())
        .containsAllEntriesOf(
            Map.of("HADOOP_CONF_DIR", "/etc/spark", "LINES_OF_TEXT", "a\nb=c", "WRAPPED", "yes"))
        .doesNotContainKeys("BASH_ENV", "ENVSPARK_PROBE", "SHLVL");
    assertThat(site.settings(Map.of("spark.executor.memory", "1g")).asMap())
        .containsAllEntriesOf(
            Map.of(
                "spark.master", "yarn", "spark.yarn.queue", "team", "spark.executor.memory", "1g"));
    assertThat(folder.resolve("started")).doesNotExist();
  }

  @Test
  void aSparkThatIsTooOldIsPassedOverUnlessItIsNamed() throws Exception {
    wrapper("spark-submit", spark("two", "2.4.8"));
    wrapper("spark3-submit", spark("three", "3.3.2.3.3.7190.0-91"));
    assertThat(site().spark.folder).isEqualTo(folder.resolve("three"));

    host.put("SPARK_HOME", folder.resolve("two").toString());
    assertThatThrownBy(this::site).hasMessageContainingAll("is Spark 2.4.8", "3.3 or newer");
  }

  @Test
  void sparkHomeWinsAndGetsOnlyItsOwnWrapper() throws Exception {
    wrapper("spark-submit", spark("sites", "3.5.1"));
    host.put("SPARK_HOME", spark("mine", "3.4.1").toString());
    assertThat(site().variables())
        .containsEntry("HADOOP_CONF_DIR", "/etc/mine")
        .doesNotContainKey("WRAPPED");

    host.put("SPARK_HOME", folder.resolve("sites").toString());
    assertThat(site().variables()).containsEntry("WRAPPED", "yes");
  }

  @Test
  void theSearchCanBeTurnedOff() throws Exception {
    wrapper("spark-submit", spark("spark", "3.5.1"));
    host.put(EnvsparkVariables.FIND_SPARK, "false");
    assertThat(Site.installed(host, cache)).isEmpty();
  }

  @Test
  void theNamedJavaIsKeptIfItFitsAndElseAnotherIsChosen() throws Exception {
    Map<String, Path> javas = new HashMap<>();
    for (String version : List.of("1.8.0_402", "17.0.2", "21", "25.0.1")) {
      write(version + "/bin/java", "");
      javas.put(
          version.replaceFirst("^1\\.", "").replaceFirst("\\..*", ""),
          write(version + "/release", "JAVA_VERSION=\"" + version + "\"").getParent());
    }
    List<Path> all = List.of(javas.get("25"), javas.get("8"), javas.get("17"));

    assertThat(JavaHome.choose(javas.get("8"), all, 8, 17, "Spark 3").folder)
        .isEqualTo(javas.get("8"));
    assertThat(JavaHome.choose(javas.get("8"), all, 17, 21, "Spark 4").folder)
        .isEqualTo(javas.get("17"));
    assertThat(JavaHome.choose(javas.get("25"), all, 17, 21, "Spark 4").folder)
        .isEqualTo(javas.get("17"));
    assertThat(JavaHome.choose(javas.get("21"), List.of(), 8, 17, "Spark 3").folder)
        .isEqualTo(javas.get("21"));
    assertThatThrownBy(
            () -> JavaHome.choose(javas.get("25"), List.of(javas.get("8")), 17, 21, "Spark 4"))
        .hasMessageContainingAll("Spark 4 needs Java 17 to 21", "is Java 25", "JAVA_HOME");
  }
}
