package envspark.e2e;

import static envspark.e2e.Processes.below;
import static envspark.e2e.Processes.killAndAwaitTheRest;
import static envspark.e2e.World.ENV;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A running application is killed or loses a node. The user gets the cause, can go on, and nothing
 * is left.
 */
@Order(7)
class FaultIT {
  private static final String ENDLESS =
      "%envspark\nimport time\nsc.range(1, numSlices=1).map(lambda _: time.sleep(600)).count()";

  private final Path folder = World.folder();

  FaultIT() throws IOException {}

  /** Runs a job, and returns the id of its application. */
  private static String application(Note note) throws Exception {
    return World.find(
        "\\(1, '([\\w-]+)'", note.ok("%envspark\nsc.range(1).count(), sc.applicationId"));
  }

  /** The application survives all of these. */
  private static void deathsHaveACause(Note note) throws Exception {
    note.ok("%envspark\nimport ctypes, os\ndef run(f): sc.range(1, numSlices=1).map(f).count()");
    Map<String, List<String>> causes =
        Map.of(
            "%envspark\ndef peek(_): ctypes.string_at(0)\nrun(peek)",
            List.of("in peek", "return _string_at(", "Segmentation fault"),
            "%envspark\nrun(lambda _: os._exit(3))",
            List.of("exited with status 3"),
            "%envspark\nrun(lambda _: os.kill(os.getpid(), 9))",
            List.of("killed (signal 9). The cause is unknown"),
            "%envspark\nsc._jvm.java.nio.ByteBuffer.allocate(2_000_000_000)",
            List.of("driver ran out of memory", "spark.driver.memory "),
            "%envspark.sql\nselect length(repeat('x', cast(id as int) + 2000000000)) from range(0, 1, 1, 1)",
            List.of("ran out of memory (OutOfMemoryError)", "spark.executor.memory "));
    for (Map.Entry<String, List<String>> cause : new TreeMap<>(causes).entrySet()) {
      assertThat(note.run(cause.getKey()).text())
          .contains(cause.getValue())
          .doesNotContain("exited unexpectedly", "Job aborted");
    }
  }

  /** Each fault strikes the application with which the note went on after the one before. */
  @Test
  void aJobOutlivesNeitherItsWorkerItsDriverItsApplicationNorItsInterpreter() throws Exception {
    Cluster cluster = Cluster.shared();
    String name = folder.getFileName().toString();
    try (Note note = new Note(Zeppelin.shared());
        Page page = new Page(note)) {
      // Spark hears of YARN's kill late here, so the loss of the executor fails the job first.
      note.ok(
          "%envspark.session\nspark.task.maxFailures 1\nspark.yarn.report.interval 20s\nspark.app.name "
              + name);
      note.ok(ENV);
      String id = application(note);
      deathsHaveACause(note);
      for (Map.Entry<String, String> fault :
          List.of(
              Map.entry(
                  "start_worker", "Python process was killed (signal 9) for an unknown reason"),
              Map.entry("DriverMain", "Spark driver was killed"),
              Map.entry("YARN", "state KILLED"))) {
        String job = note.start(ENDLESS);
        page.awaitJob(job);
        if (fault.getKey().equals("YARN")) {
          cluster.yarn.killApplication(ApplicationId.fromString(id));
        } else {
          below(note.interpreter(), fault.getKey()).get(0).destroyForcibly();
        }
        assertThat(note.result(job).text()).contains(fault.getValue()).doesNotContain("\tat ");
        id = application(note);
        await(fault.getKey())
            .atMost(Duration.ofSeconds(30))
            .until(() -> cluster.live(name), List.of(id)::equals);
      }

      page.awaitJob(note.start(ENDLESS));
      killAndAwaitTheRest(note.interpreter());
      cluster.awaitEnd(id);
      // Zeppelin is told a moment later.
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> note.run("%envspark\n1").text().contains("restored from the env paragraph"));
    }
  }

  @Test
  void aJobSurvivesTheLossOfItsNode() throws Exception {
    // By default YARN waits ten minutes for a silent node.
    Path site =
        World.write(
            World.ROOT.resolve("site.xml"),
            "<configuration><property><name>yarn.nm.liveness-monitor.expiry-interval-ms</name><value>6000</value></property></configuration>");
    try (Cluster two =
        new Cluster(
            Map.of("SPARK_HOME", World.sparkHome().toString()),
            "--nodes",
            "2",
            "--site",
            site.toString())) {
      Path nodes = Path.of(two.exports.get("HADOOP_CONF_DIR")).resolveSibling("nodes");
      String job =
          """
          %%envspark
          def task(_):
              import glob, os, time
              nodes = glob.glob('%s/*')
              if len(nodes) == 2:
                  os.remove(next(node for node in nodes if open(node).read().endswith(':' + os.environ['NM_PORT'])))
                  time.sleep(600)
              return 'survived'
          sc.range(1, numSlices=1).map(task).first()
          """
              .formatted(nodes);

      assertThat(
              World.envspark(two.variables(), "run", World.note(folder, ENV, job)).succeeds().out())
          .isEqualTo("'survived'\n");
    }
  }

  @Test
  void manyParagraphsAndRestartsLeakNothing() throws Exception {
    String usage =
        """
        %envspark
        import os, subprocess
        host = str(os.getppid())
        heap = subprocess.check_output([os.environ['JAVA_HOME'] + '/bin/jcmd', host, 'GC.class_histogram'], text=True).split()[-1]
        print('usage', *(len(os.listdir(f'/proc/{host}/{what}')) for what in ('task', 'fd')), int(heap) >> 20)
        """;
    List<String> paragraphs = new ArrayList<>(List.of(World.LOCAL, ENV, usage));
    for (int restart = 0; restart < 10; restart++) {
      paragraphs.addAll(Collections.nCopies(500, "%envspark\nx = z.textbox('a')"));
      if (restart % 3 == 0) {
        paragraphs.addAll(Collections.nCopies(20, "%envspark\nsc.range(2).count();"));
        paragraphs.add("%envspark.sql\ncache table few as select * from range(2)");
      }
      paragraphs.add("%envspark.session\nrestart");
    }
    paragraphs.add(usage);
    List<String[]> usages =
        World.envspark(
                World.withSpark(), "run", World.note(folder, paragraphs.toArray(String[]::new)))
            .succeeds()
            .out()
            .lines()
            .map(line -> line.split(" ", -1))
            .toList();

    for (int column = 1; column <= 3; column++) {
      assertThat(Integer.parseInt(usages.get(1)[column]))
          .as("threads, descriptors and MiB: column %d", column)
          .isLessThanOrEqualTo(Integer.parseInt(usages.get(0)[column]) + 5);
    }
  }

  @Test
  void anIdleApplicationEndsAndSaysSo() throws Exception {
    try (Note note = new Note(Zeppelin.shared())) {
      note.ok("%envspark.session\nspark.envspark.idleTimeout 3s");
      note.ok(ENV);
      String id =
          World.find(
              "'(application_\\w+)'",
              note.ok(
                  "%envspark\nimport time\nkept = sc.version\ntime.sleep(4)\nsc.range(1).count(), sc.applicationId"));

      Cluster.shared().awaitEnd(id);

      assertThat(note.ok("%envspark\nlen(kept) > 0"))
          .contains("was idle for 3s")
          .endsWith("True\n");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "interpreter.recovery.NullRecoveryStorage, false",
    "interpreter.recovery.LocalRecoveryStorage, true"
  })
  void aKilledServersApplicationsEndUnlessItCanRecover(String storage, boolean recovers)
      throws Exception {
    String settings =
        "<configuration><property><name>zeppelin.recovery.storage.class</name><value>org.apache.zeppelin."
            + storage
            + "</value></property></configuration>";
    String logging =
        """
        log4j.logger.org.apache.zeppelin.notebook.Notebook=INFO, out
        log4j.appender.out=org.apache.log4j.ConsoleAppender
        log4j.appender.out.layout=org.apache.log4j.SimpleLayout
        """;
    try (Zeppelin zeppelin =
        new Zeppelin(
            Cluster.shared().variables(),
            Map.of("zeppelin-site.xml", settings, "log4j.properties", logging))) {
      if (recovers) {
        // Seconds after it begins to answer, Zeppelin unloads its notes and so loses their status.
        Path log = zeppelin.home.resolve("logs/server.log");
        await()
            .atMost(Duration.ofSeconds(60))
            .until(() -> Files.readString(log).contains("Start paragraph recovering thread"));
      }
      Note note = new Note(zeppelin);
      // A driver that goes on needs no cluster to show it.
      note.ok("%envspark.session\nspark.master " + (recovers ? "local[1]" : "yarn"));
      note.ok(ENV);
      String id = World.find("'([\\w-]+)'", note.ok("%envspark\nsc.applicationId"));
      ProcessHandle interpreter = note.interpreter();
      ProcessHandle driver = below(interpreter, "DriverMain").get(0);
      zeppelin.server.destroyForcibly();

      try {
        if (recovers) {
          await()
              .during(Duration.ofSeconds(25))
              .atMost(Duration.ofSeconds(40))
              .until(() -> Run.runs(interpreter) && Run.runs(driver));
        } else {
          await().atMost(Duration.ofSeconds(40)).until(() -> !Run.runs(interpreter));
        }
      } finally {
        interpreter.destroyForcibly();
      }
      await().atMost(Duration.ofSeconds(40)).until(() -> !Run.runs(driver));
      Cluster.shared().awaitEnd(id);
    }
  }
}
