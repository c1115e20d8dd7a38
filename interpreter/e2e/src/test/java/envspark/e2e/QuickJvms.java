package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;

/**
 * The tests start hundreds of JVMs, which spend most of their lives loading classes. So one JVM of
 * each kind archives the classes that it has loaded, and the later ones share them.
 */
final class QuickJvms {
  private static final Path FOLDER = World.ROOT.resolve("java");
  private static final Path COMMANDS_CLASSES = FOLDER.resolve("envspark.jsa");
  private static final Path SPARKS_CLASSES = FOLDER.resolve("spark.jsa");

  private QuickJvms() {}

  /** Makes the Java that envspark itself runs on, and returns its home. */
  static Path javaForEnvspark() throws IOException {
    return java(FOLDER, "-XX:SharedArchiveFile=" + COMMANDS_CLASSES);
  }

  private static Path java(Path home, String option) throws IOException {
    // Java given an archive that is not there yet would not even share its own classes.
    String script =
        """
        #!/bin/sh
        option=%s
        [ -f "${option#-XX:SharedArchiveFile=}" ] || option=${option%%%%-XX:SharedArchiveFile=*}
        exec %s/bin/java %s $option "$@"
        """
            .formatted(option, System.getProperty("java.home"), World.QUICK_JVM);
    assertThat(World.write(home.resolve("bin/java"), script).toFile().setExecutable(true)).isTrue();
    return home;
  }

  /**
   * Spark's settings for all tests. envspark's own archives of classes are off: each takes twenty
   * seconds of CPU, and {@link SharedClassesIT} tests them. So is the warm-up of SQL, which {@link
   * DebuggingIT} tests.
   */
  static Path writeSettings(Path folder, String more) throws IOException {
    World.write(
        folder.resolve("spark-defaults.conf"),
        """
        spark.executor.instances 1
        spark.sql.shuffle.partitions 2
        spark.envspark.shareClasses false
        spark.envspark.warmUp false
        """
            + options(World.QUICK_JVM)
            + more);
    return folder;
  }

  private static String options(String options) {
    return """
        spark.driver.extraJavaOptions %1$s
        spark.executor.extraJavaOptions %1$s
        spark.yarn.am.extraJavaOptions %1$s
        """
        .formatted(options);
  }

  /** Makes this Spark that of a site which has it on its nodes too. */
  static void install(Path spark) throws IOException {
    writeSettings(spark.resolve("conf"), "spark.yarn.jars local:" + spark + "/jars/*\n");
  }

  /** From here on, the command and every JVM of this cluster's Spark share their classes. */
  static void archiveClasses(Cluster cluster) throws Exception {
    Map<String, String> variables = cluster.variables();
    Path spark = Path.of(variables.get("SPARK_HOME"));
    // An archive serves the JVMs whose class path begins as its maker's did.
    String jars = spark + "/jars/*";
    variables.put("PYSPARK_PYTHON", World.prefix("python=" + World.PYTHON) + "/bin/python");
    Run.of(
            variables,
            spark.resolve("bin/spark-submit"),
            "--driver-class-path",
            jars,
            "--driver-java-options",
            "-XX:ArchiveClassesAtExit=" + SPARKS_CLASSES,
            World.resource("load_classes.py"))
        .succeeds();
    assertThat(SPARKS_CLASSES).exists();
    Files.writeString(
        spark.resolve("conf/spark-defaults.conf"),
        "spark.driver.extraClassPath %1$s\nspark.executor.extraClassPath %1$s\n".formatted(jars)
            + options(World.QUICK_JVM + " -XX:SharedArchiveFile=" + SPARKS_CLASSES),
        StandardOpenOption.APPEND);

    // This also builds the environment that most tests use.
    Path folder = World.folder();
    Path draft = FOLDER.resolve("draft.jsa");
    variables.put(
        "ENVSPARK_JAVA_HOME", java(folder, "-XX:ArchiveClassesAtExit=" + draft).toString());
    World.envspark(variables, "run", World.note(folder, World.ENV, "%envspark\n1")).succeeds();
    Files.move(draft, COMMANDS_CLASSES);
  }
}
