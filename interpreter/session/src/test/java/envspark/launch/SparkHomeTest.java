package envspark.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkHomeTest {
  @TempDir Path folder;

  private SparkHome spark(String version) throws IOException {
    Path jars = Files.createDirectories(folder.resolve(version).resolve("jars"));
    Files.writeString(jars.resolve("spark-core_2.13-" + version + ".jar"), "");
    return SparkHome.at(jars.getParent());
  }

  @Test
  void onlyASparkBeyondTheTestedRangeGetsANotice() throws IOException {
    assertThat(spark("3.3.0").untestedNotice()).isEmpty();
    assertThat(spark("4.1.9-vendor-1").untestedNotice()).isEmpty();
    assertThat(spark("4.2.0").untestedNotice().orElseThrow()).contains("4.2.0", "3.3 to 4.1");
    assertThat(spark("4.10.0").untestedNotice()).isPresent();
    assertThat(spark("5.0.0").untestedNotice()).isPresent();
  }

  @Test
  void java25IsKeptFromSpark42On() throws IOException {
    Path java = Files.createDirectories(folder.resolve("java/bin")).getParent();
    Files.writeString(java.resolve("release"), "JAVA_VERSION=\"25.0.3\"");
    assertThat(Files.createFile(java.resolve("bin/java")).toFile().setExecutable(true)).isTrue();
    Map<String, String> variables = Map.of("JAVA_HOME", java.toString());

    assertThat(JavaHome.forSpark(variables, spark("4.2.0")).folder).isEqualTo(java);
    assertThat(JavaHome.forSpark(variables, spark("4.1.2")).folder).isNotEqualTo(java);
  }
}
