package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** A paragraph in a real Zeppelin runs on YARN from its packed environment. */
@Order(13)
class MainJobIT {
  private static final String WHERE =
      """
      %envspark
      def where(_):
          import os, sys
          return f"{sys.executable} {sys.version_info[1]} sees={os.path.exists(prefix)}"
      import sys
      prefix = sys.prefix
      print("driver", sys.executable)
      print("executor", sc.parallelize([0], 1).map(where).first())
      """;

  private static final String PYTHONS =
      """
      %envspark
      import os, subprocess
      def variable(_):
          return os.environ['PYSPARK_PYTHON'], subprocess.getoutput('echo $PYSPARK_PYTHON')
      keys = 'spark.pyspark.python', 'spark.executorEnv.PYSPARK_PYTHON'
      print({sc.pythonExec, *map(sc.getConf().get, keys), *variable(0), *sc.range(1).map(variable).first()},
            os.environ['PYSPARK_DRIVER_PYTHON'] == sys.executable)
      """;

  @Test
  void twoNotesRunAtOnceEachInItsOwnEnvironmentAndApplication() throws Exception {
    Cluster cluster = Cluster.shared();
    List<String> applications = new ArrayList<>();
    List<ProcessHandle> processes;
    try (Note first = new Note(Zeppelin.shared());
        Note second = new Note(Zeppelin.shared())) {
      first.ok("%envspark.env\n" + World.PYTHON_ONLY);
      first.ok("%envspark.session\nspark.executor.memory 600m\nspark.example=a b");
      String minorOfSecond = World.SPARK.startsWith("3.") ? "9" : "11";
      second.ok(
          "%envspark.env\nchannels: [conda-forge]\ndependencies: [python=3." + minorOfSecond + "]");
      Map<String, Note.Result> results = new HashMap<>();
      String one = first.start(WHERE);
      String other = second.start(WHERE);
      results.put(World.PYTHON.substring(2), first.result(one));
      results.put(minorOfSecond, second.result(other));
      results.forEach(
          (minor, result) -> {
            String text = result.succeeds().text();
            String application =
                World.find("envspark: environment \\w{12} \\(\\w+\\) \\| yarn \\| (\\w+)", text);
            applications.add(application);
            assertThat(text)
                .contains("driver " + World.CACHE)
                .containsPattern(
                    "executor /\\S+/usercache/\\S+/bin/python " + minor + " sees=False");
          });
      assertThat(cluster.live()).containsAll(applications);
      assertThat(applications).doesNotHaveDuplicates();
      assertThat(
              first.ok(
                  "%envspark\nsc.getConf().get('spark.example'), spark.conf.get('spark.executor.memory')"))
          .isEqualTo("('a b', '600m')\n");

      assertThat(first.ok(PYTHONS)).isEqualTo("{'./environment/bin/python'} True\n");

      assertThat(first.fails("%envspark.pyspark\nkept = 7\ndef f(): 1 / 0\nf()"))
          .contains("Traceback", "in f", "ZeroDivisionError");
      assertThat(first.ok("%envspark\nkept")).isEqualTo("7\n");

      String interpreter =
          first.ok(
              "%envspark\nimport os, subprocess\nchild = subprocess.Popen(['sleep', '600'])\nos.getppid()");
      ProcessHandle process = ProcessHandle.of(Long.parseLong(interpreter.strip())).orElseThrow();
      processes = Stream.concat(Stream.of(process), process.descendants()).toList();
      assertThat(processes)
          .as("interpreter, driver, worker and sleep")
          .hasSizeGreaterThanOrEqualTo(4);
    }
    for (String application : applications) {
      cluster.awaitEnd(application);
      assertThat(cluster.report(application).getFinalApplicationStatus())
          .isEqualTo(FinalApplicationStatus.SUCCEEDED);
    }
    await().atMost(Duration.ofSeconds(30)).until(() -> processes.stream().noneMatch(Run::runs));
  }

  @Test
  void theQuickstartRunsOnItsOwnSandboxAndLeavesNothing() throws Exception {
    Run run =
        World.envspark(
                World.variables(),
                "run",
                "--sandbox",
                World.CHECKOUT.resolve("notebooks/quickstart.zpln"))
            .succeeds();

    assertThat(run.out()).startsWith("[np.float64(2.0),").contains("2.708073418").hasLineCount(10);
    assertThat(run.err()).contains("Starting HDFS and YARN", "| yarn | application_");
    assertThat(
            ProcessHandle.allProcesses()
                .filter(Run::runs)
                .map(process -> process.info().commandLine().orElse("")))
        .noneMatch(
            line ->
                line.contains(World.CACHE.resolve("tmp").toString())
                    && line.contains("envspark.sandbox.Cluster"));
  }
}
