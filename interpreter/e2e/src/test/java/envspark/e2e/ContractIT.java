package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every probe of the driver on every Spark, and a notebook for which they all fail. */
class ContractIT {
  private static final Path DRIVER = World.CHECKOUT.resolve("interpreter/driver/target");

  private static void assertFits(String jars) throws Exception {
    Path classes = DRIVER.resolve("classes");
    Run run =
        Run.of(
                World.variables(),
                Path.of(System.getProperty("java.home"), "bin/java"),
                "-Xverify:all",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                classes + ":" + DRIVER.resolve("test-classes") + ":" + jars,
                "envspark.compat.Contract",
                classes)
            .succeeds();
    assertThat(run.out()).as(run.err()).matches("checked \\d{3} classes\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.3.2", "3.4.1", "3.5.5", "4.0.1", "4.1.2"})
  void eachServedSparkHasAllThatTheDriverUses(String version) throws Exception {
    assertFits(World.spark(version).resolve("jars") + "/*");
  }

  @Test
  void soDoesTheNewestThatMavenHas() throws Exception {
    Path jars = World.folder().resolve("classpath");
    Run.of(
            World.variables(),
            "mvn",
            "--batch-mode",
            "--quiet",
            "--file",
            World.resource("newest-spark.xml"),
            "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
            "-Dmdep.outputFile=" + jars)
        .succeeds();
    assertFits(Files.readString(jars).strip());
  }

  @Test
  void withoutSparksInternalsANotebookStillGivesRightAnswers() throws Exception {
    Path folder = World.folder();
    World.write(folder.resolve("rates.py"), "def rate(x):\n    return x + 100\n");
    String use =
        """
        %envspark
        import rates
        from pyspark.sql.functions import udf
        frame = spark.range(1).select(udf(rates.rate, "long")("id").alias("r")).cache()
        print("rate", frame.first().r, "in", sc.applicationId)
        """;
    Path note =
        World.note(
            folder,
            "%envspark.session\nspark.master local[1]\nspark.sql.ansi.enable false\nspark.driver.defaultJavaOptions -Denvspark.without=all",
            "%envspark.env(code=rates.py)\n" + World.PYTHON_ONLY,
            use,
            "%envspark.sql\nselect r + 1 as answer from :frame",
            "%envspark.session\nrestart",
            "%envspark\nopen('rates.py', 'w').write('def rate(x):\\n    return x + 2000\\n')",
            "%envspark.session\nrestart",
            use);
    Run run = World.envspark(World.withSpark(), "run", note).succeeds();
    assertThat(run.out()).contains("answer\n101\n");
    assertThat(World.find("rate 2000 in (\\S+)", run.out()))
        .isNotEqualTo(World.find("rate 100 in (\\S+)", run.out()));
    assertThat(run.err())
        .contains("a restart starts a new application", "mean 'spark.sql.ansi.enabled'?");
  }
}
