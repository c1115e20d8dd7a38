package envspark.e2e;

import static envspark.e2e.World.ENV;
import static envspark.e2e.World.LOCAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A session's life: starts that fail or are cancelled, restarts, and workers that die. */
@Order(5)
class SessionIT {

  /** For the tests that need no cluster. */
  private static Note local;

  @BeforeAll
  static void start() throws Exception {
    local = new Note(Zeppelin.shared());
    local.ok(LOCAL);
    local.ok(
        "%envspark.env\n    channels: [conda-forge]\n    dependencies: [python="
            + World.PYTHON
            + "]");
  }

  @AfterAll
  static void stop() throws Exception {
    local.close();
  }

  private static Note localNote() throws Exception {
    local.ok("%envspark.session\nrestart");
    return local;
  }

  @Test
  void completionAndACancelledLoopStartNoSpark() throws Exception {
    Note note = localNote();
    try (Page page = new Page(note)) {
      assertThat(note.ok("%envspark.session\nstop")).contains("stopped");
      note.ok("%envspark\nkept_value = 1");
      assertThat(page.complete("%envspark\nkept_v")).containsExactly("kept_value");
      assertThat(page.complete("%envspark\nspark.createD")).containsExactly("createDataFrame");
      assertThat(page.complete("%envspark.sql\nsel")).containsExactly("select");
      String loop = note.start("%envspark\nprint('looping')\nwhile True: pass");
      page.awaitOutput(loop, "looping");
      note.cancel(loop);
      assertThat(note.result(loop).text()).contains("KeyboardInterrupt");
      assertThat(note.ok("%envspark.session\nstatus")).contains("application  none");
    }
  }

  @Test
  void aRestartHappensOnlyWhenAsked() throws Exception {
    Note note = localNote();
    note.ok("%envspark\nkept_value = 1");
    String other = World.SPARK.startsWith("3.") ? "9" : "11";
    assertThat(note.fails(ENV.replace(World.PYTHON, "3." + other)))
        .containsPattern("needs a restart: .*python " + World.PYTHON + "\\S+ -> 3." + other);
    assertThat(note.ok("%envspark\nkept_value")).isEqualTo("1\n");
    note.ok("%envspark.session\nrestart");
    assertThat(note.ok("%envspark\nimport sys\nsys.version_info[1], 'kept_value' in dir()"))
        .isEqualTo("(" + other + ", False)\n");
    assertThat(note.ok("%envspark.env(restart=true)\n" + World.PYTHON_ONLY)).contains("restarted");
  }

  @Test
  void aDeadWorkerIsReplacedAndItsViewsStay() throws Exception {
    Note note = localNote();
    String id =
        World.find(
            "local-\\d+",
            note.ok(
                "%envspark\nfrom pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate().range(2).createTempView('v')\nsc.applicationId"));
    assertThat(note.fails("%envspark\nimport ctypes\nctypes.string_at(0)"))
        .contains("segmentation fault", "variables are lost");
    assertThat(note.ok("%envspark\nspark.table('v').count(), sc.applicationId"))
        .isEqualTo("(2, '" + id + "')\n");
  }

  @Test
  void aStoppedApplicationIsReplacedAndVariablesStay() throws Exception {
    Note note = localNote();
    note.ok("%envspark\ntwo = 2\nspark.stop()");
    note.ok("%envspark.sql(saveAs=first)\nselect 5 five");
    assertThat(note.ok("%envspark\nz.get('first')"))
        .as("without the status lines")
        .endsWith("'five\\n5\\n'\n");
    assertThat(note.ok("%envspark.sql\nselect five + :two seven from :first"))
        .isEqualTo("seven\n7\n");
    note.ok("%envspark\nz.put('first', 8)");
    assertThat(note.ok("%envspark.sql\nselect :first eight")).isEqualTo("eight\n8\n");
    String id =
        World.find("local-\\d+", note.ok("%envspark\nprint(sc.applicationId)\nspark.stop()"));
    assertThat(note.ok("%envspark\ntwo, spark.range(3).count()"))
        .contains(id + " has ended")
        .endsWith("(2, 3)\n");
  }

  @Test
  void aThreadCanBeTheFirstToUseSparkAfterItsParagraphHasEnded() throws Exception {
    Note note = localNote();
    Path result = World.marker();
    note.ok(
        "%envspark\nimport pathlib, threading\nthreading.Timer(1, lambda: pathlib.Path('"
            + result
            + "').write_text(str(sc.range(3).sum()))).start()");
    await().atMost(Duration.ofSeconds(90)).untilAsserted(() -> assertThat(result).hasContent("3"));
  }

  @Test
  void sparksOwnSettingsBringModulesAndKeepTables() throws Exception {
    Path folder = World.folder();
    Path artifact = folder.resolve("repository/org/example/tool/1");
    World.write(
        artifact.resolve("tool-1.pom"),
        "<project><modelVersion>4.0.0</modelVersion><groupId>org.example</groupId><artifactId>tool</artifactId><version>1</version></project>");
    Files.write(artifact.resolve("tool-1.jar"), Registry.wheelOf("packaged", "1", "VALUE = 1"));
    World.write(folder.resolve("listed.py"), "VALUE = 2");
    // Its only repository, so that Ivy asks no other host.
    Path ivy =
        World.write(
            folder.resolve("ivy.xml"),
            "<ivysettings><settings defaultResolver='own'/><resolvers><ibiblio name='own' m2compatible='true' root='%s'/></resolvers></ivysettings>"
                .formatted(folder.resolve("repository").toUri()));
    Path note =
        World.note(
            folder,
            """
    %%envspark.session
    spark.jars.packages org.example:tool:1
    spark.jars.ivySettings %s
    spark.jars.ivy %s
    spark.submit.pyFiles listed.py
    spark.sql.catalogImplementation hive
    """
                .formatted(ivy, folder.resolve("ivy")),
            ENV,
            "%envspark\nimport packaged, listed\nsc.range(1).map(lambda _: packaged.VALUE + listed.VALUE).first()",
            "%envspark.sql\ncreate view kept as select 1");

    assertThat(World.envspark(Cluster.shared().variables(), "run", note).succeeds().out())
        .isEqualTo("3\n");
    assertThat(folder.resolve("metastore_db/service.properties")).exists();

    World.envspark(
            Cluster.shared().variables(),
            "run",
            World.note(folder, "%envspark.session\nspark.archives old.tar.gz#environment", ENV))
        .failsWith("spark.archives ships an archive as #environment", "archive=");
  }

  @Test
  void aRestartMendsACacheThatWasDeleted() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    Path cache = World.folder().resolve("cache");
    variables.put("ENVSPARK_CACHE_DIR", cache.toString());
    Path note =
        World.note(
            World.folder(),
            LOCAL,
            ENV,
            "%envspark\nimport shutil\nsc.version\nshutil.rmtree('" + cache + "')",
            "%envspark.session\nrestart",
            "%envspark\nsc.range(3).sum()");

    assertThat(World.envspark(variables, "run", note).succeeds().out()).isEqualTo("3\n");
    assertThat(Files.getPosixFilePermissions(cache)).hasSize(3);
  }

  @Test
  void aFailedStartShowsYarnsDiagnosisAndAWaitCanBeCancelled() throws Exception {
    try (Note note = new Note(Zeppelin.shared());
        Page page = new Page(note)) {
      note.ok(ENV);
      note.ok("%envspark.session\nspark.yarn.queue nope");
      assertThat(note.fails("%envspark\nkept = 1\nsc.version"))
          .contains("Spark did not start", "unknown queue: nope");
      note.ok("%envspark.session\nspark.yarn.queue default\nspark.executor.memory 100g");
      assertThat(note.fails("%envspark.sql\nselect 1")).contains("above the max threshold");

      // An application master that never comes up.
      note.ok(
          "%envspark.session\nspark.executor.memory 1g\nspark.yarn.am.extraJavaOptions -XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup");
      String waiting = note.start("%envspark\nsc.version");
      page.awaitOutput(waiting, "ACCEPTED in queue");
      page.await(
          "PARAS_INFO", "^(?=.*" + waiting + ").*\"label\":\"Waiting for YARN: ACCEPTED in queue");
      String id =
          World.find(
              "application_\\w+",
              page.await("PARAGRAPH_UPDATE_OUTPUT", "^(?=.*" + waiting + ").*ACCEPTED").toString());
      note.cancel(waiting);

      assertThat(note.result(waiting).text()).contains("cancelled");
      assertThat(note.ok("%envspark\nkept")).isEqualTo("1\n");
      Cluster.shared().awaitEnd(id);
    }
  }

  @Test
  void aClusterWithoutNodesIsWaitedForAndNamed() throws Exception {
    try (Cluster empty =
        new Cluster(Map.of("SPARK_HOME", World.sparkHome().toString()), "--nodes", "0")) {
      Path folder = World.folder();
      Path note = World.note(folder, ENV, "%envspark.sql\nselect 1");
      try (Terminal terminal = new Terminal(empty.variables(), folder, "run " + note)) {
        terminal.await("no running node yet");
        await().during(Duration.ofSeconds(8)).until(() -> empty.live().size() == 1);
        terminal.type("\u0003");
        assertThat(terminal.exit()).isNotZero();
        await().atMost(Duration.ofSeconds(30)).until(() -> empty.live().isEmpty());
      }
    }
  }

  @Test
  void aBuildCanBeCancelled() throws Exception {
    try (Registry registry = new Registry().conda("stuck", "1");
        Note note = new Note(Zeppelin.shared());
        Page page = new Page(note)) {
      note.ok(LOCAL);
      registry.gate = new CountDownLatch(1);
      String paragraph = note.start("%envspark.env\n" + registry.spec("stuck"));
      page.awaitOutput(paragraph, "Installing 1 package ");

      note.cancel(paragraph);

      assertThat(note.result(paragraph).text()).isEqualTo("Cancelled.\n");
      registry.gate.countDown();
      assertThat(note.ok("%envspark.env\n" + registry.spec("stuck"))).contains("(built)");
    }
  }

  @Test
  void notesStayApartInOneProcess() throws Exception {
    // The setting holds for all of a server's notes.
    try (Zeppelin zeppelin = new Zeppelin(World.withSpark(), Map.of())) {
      for (String binding : List.of("shared", "scoped")) {
        ObjectNode setting = (ObjectNode) zeppelin.call("GET", "/interpreter/setting/envspark", "");
        setting.withObject("option").put("perNote", binding);
        zeppelin.call("PUT", "/interpreter/setting/envspark", setting);
        try (Note one = new Note(zeppelin);
            Note other = new Note(zeppelin)) {
          one.ok(ENV);
          assertThat(other.fails("%envspark\n1")).as(binding).contains("named no environment");
          other.ok(ENV);
          String process = one.ok("%envspark\nmine = 1\nimport os\nos.getppid()");
          assertThat(other.ok("%envspark\nimport os\nos.getppid()")).as(binding).isEqualTo(process);
          assertThat(other.fails("%envspark\nmine")).as(binding).contains("NameError");
          if (binding.equals("scoped")) {
            other.restartInterpreter();
            assertThat(one.ok("%envspark\nmine")).as("after the other's restart").isEqualTo("1\n");
            assertThat(other.ok("%envspark\n1")).contains("restored from the env paragraph");
          }
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.10", "3.14"})
  void theOldestAndNewestPythonWork(String version) throws Exception {
    Path note =
        World.note(
            World.folder(),
            LOCAL,
            "%envspark.env\nchannels: [conda-forge]\ndependencies: [python=" + version + "]",
            "%envspark\ndisplay(spark.range(1))\nsc.range(3).map(lambda x: x + 1).sum()");

    Run run = World.envspark(Cluster.shared().variables(), "run", note);

    if (version.equals("3.14") && World.SPARK.startsWith("3.")) {
      run.failsWith("needs 3.9 to " + World.PYTHON);
    } else {
      assertThat(run.succeeds().out()).isEqualTo("id\n0\n6\n");
    }
  }
}
