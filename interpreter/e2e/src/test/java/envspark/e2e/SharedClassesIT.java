package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The first application lists Spark's classes, and the JVMs of later ones start from archives. */
class SharedClassesIT {
  private static final Path CLASSES = World.CACHE.resolve("classes");

  @Test
  void laterDriversAndExecutorsShareClassesAndStillFindTheSitesSettings() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    Path site =
        World.write(
            World.folder().resolve("spark-defaults.conf"),
            """
            spark.executor.instances 1
            spark.envspark.warmUp false
            spark.yarn.jars local:%s/jars/*
            spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1
            spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1 -Xlog:class+load:file=loaded.txt
            """
                .formatted(World.sparkHome()));
    variables.put("SPARK_CONF_DIR", site.getParent().toString());
    variables.put("SPARK_SUBMIT_OPTS", "");
    Path note =
        World.note(
            World.folder(),
            World.ENV,
            """
            %envspark
            print(sc.range(1).map(lambda _: 'spark.SparkEnv source: shared' in open('loaded.txt').read()).first())
            pid = sc._jvm.java.lang.ProcessHandle.current().pid()
            print(any('/classes/' in line and '.jsa' in line for line in open(f'/proc/{pid}/maps')))
            print(sc._jvm.Thread.currentThread().getContextClassLoader().getResource('spark-defaults.conf').toString())
            """);
    assertThat(World.envspark(variables, "run", note).succeeds().out())
        .isEqualTo("False\nFalse\nfile:" + site + "\n");
    await()
        .atMost(Duration.ofMinutes(5))
        .pollInterval(Duration.ofSeconds(1))
        .ignoreException(UncheckedIOException.class)
        .until(
            () -> {
              hurryDumps();
              return has(".jsa") && has(".tar.gz");
            });
    assertThat(World.envspark(variables, "run", note).succeeds().out())
        .isEqualTo("True\nTrue\nfile:" + site + "\n");

    // The JVM that lists the store starts from the archive too, which must not count as a use.
    Path cache = World.folder();
    Run.of(variables, "cp", "-al", CLASSES, cache).succeeds();
    variables.put("ENVSPARK_CACHE_DIR", cache.toString());
    World.envspark(variables, "cache", "prune", "--store", "/tmp/absent").succeeds();
    assertThat(cache.resolve("classes")).isDirectoryNotContaining(Files::isDirectory);
  }

  /** They yield to all other work, of which the other tests never run out. */
  private static void hurryDumps() {
    for (ProcessHandle process : ProcessHandle.allProcesses().toList()) {
      Path folder = Path.of("/proc/" + process.pid());
      try {
        if (Files.readSymbolicLink(folder.resolve("cwd")).startsWith(CLASSES)) {
          Files.writeString(folder.resolve("autogroup"), "0");
        }
      } catch (IOException e) {
        // It has ended or is another user's, or this Linux has no such groups.
      }
    }
  }

  private static boolean has(String extension) throws IOException {
    try (Stream<Path> files = Files.walk(CLASSES, 2)) {
      return files.anyMatch(
          file ->
              file.toString().endsWith(extension)
                  && !file.endsWith("draft.jsa")
                  && Files.notExists(file.resolveSibling("envspark-jars")));
    }
  }
}
