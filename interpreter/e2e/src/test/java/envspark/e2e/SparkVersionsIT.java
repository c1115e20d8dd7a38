package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * One build runs on each Spark, and with a Java that suits it. 3.5 and 4.1 have the other tests.
 */
@Order(4)
class SparkVersionsIT {
  private static final String OPEN =
      "%envspark.env\nchannels: [conda-forge]\ndependencies: [python]";

  /** Its notes get their variables from zeppelin-env.sh, which is read as each one starts. */
  private static Zeppelin zeppelin;

  @BeforeAll
  static void start() throws Exception {
    zeppelin = new Zeppelin(Cluster.shared().variables(), Map.of());
  }

  @AfterAll
  static void stop() throws Exception {
    zeppelin.close();
  }

  private static Note noteAfter(String script) throws Exception {
    World.write(zeppelin.home.resolve("conf/zeppelin-env.sh"), script);
    return new Note(zeppelin);
  }

  @ParameterizedTest
  @CsvSource({"3.3.2, 10", "3.4.1, 12", "4.0.1, 14"})
  void udfsInstallsEditsCancelAndRestartWorkOnAPythonThatThisSparkTakes(String spark, String python)
      throws Exception {
    Path module = World.write(World.folder().resolve("lib.py"), "def rate(x): return 2");
    try (Note note = noteAfter("export SPARK_HOME=" + World.spark(spark))) {
      note.ok(
          OPEN.replace(".env", ".env(slim=true, code=" + module + ")")
              .replace("[python]", "[python, r-base=4.5, r-sparkr]"));
      String first =
          note.ok(
              """
              %envspark
              import sys
              from pyspark.sql import SparkSession
              spark = SparkSession.builder.config('spark.sql.shuffle.partitions', 3).getOrCreate()
              spark.udf.register('twice', lambda x: 2 * x)
              print(sc.version, *sc.range(1).map(lambda _: (sys.version_info[1], '/usercache/' in sys.executable)).first())
              """);
      assertThat(first).endsWith(spark + " " + python + " True\n");
      assertThat(
              table(
                  note,
                  "create table if not exists half using parquet as select 21 n;\nselect twice(n) n from half"))
          .isEqualTo("n\n42\n");
      assertThat(
              note.ok(
                  "%envspark.r\ncat(dapplyCollect(sql('select 6 n'), function(rows) data.frame(x = paste(rows$n * 7, grepl('/usercache/', normalizePath(R.home())))))$x)"))
          .endsWith("42 TRUE");
      assertThat(
              note.ok(
                  "%envspark\n%conda install six\nsc.range(1).map(lambda _: __import__('six').PY3).first()"))
          .endsWith("True\n");
      aCancelEndsTheTask(note);
      anEditReachesCachedDataAndARestartWaitsForItsWrite(note, module);
      assertThat(
              note.ok(
                  "%envspark\n'rates' in dir(), spark.catalog.functionExists('twice'), sc.applicationId"))
          .endsWith("(False, False, '" + World.find("application_\\w+", first) + "')\n");
      assertThat(note.fails("%envspark\nspark.table('absent')")).contains("absent", "Called from");
    }
  }

  private static String table(Note note, String sql) throws Exception {
    return String.join("", note.run("%envspark.sql\n" + sql).succeeds().of("TABLE"));
  }

  private static void aCancelEndsTheTask(Note note) throws Exception {
    Path marker = World.marker();
    String stuck =
        """
        %%envspark
        import os, time
        def stuck(_):
            with open('%s', 'w') as file: file.write(str(os.getpid()))
            time.sleep(600)
        sc.range(1, numSlices=1).foreach(stuck)
        """
            .formatted(marker);
    assertThat(note.cancelAt(marker, stuck).text())
        .containsPattern("Cancelled\\.|KeyboardInterrupt");
    Processes.awaitEnd(marker);
  }

  private static void anEditReachesCachedDataAndARestartWaitsForItsWrite(Note note, Path module)
      throws Exception {
    assertThat(
            note.ok(
                """
                %envspark
                import lib
                from pyspark.sql.functions import udf
                rates = spark.range(1, numPartitions=1).select(udf(lib.rate)('id').alias('n')).cache()
                rates.collect()
                """))
        .endsWith("[Row(n='2')]\n");
    World.write(module, "def rate(x): return 10");
    Path go = World.marker();
    assertThat(
            note.ok(
                """
                %%envspark
                import threading
                def wait(n):
                    while not os.path.exists('%s'): time.sleep(0.05)
                    return n
                slow = rates.select(udf(wait)('n').alias('n'))
                threading.Thread(target=slow.write.mode('overwrite').saveAsTable, args=['rates']).start()
                while not sc.statusTracker().getActiveJobsIds(): time.sleep(0.05)
                """
                    .formatted(go)))
        .contains("computed again at its next use: a DataFrame");
    try (Page page = new Page(note)) {
      String restart = note.start("%envspark.session\nrestart");
      page.awaitOutput(restart, "waiting for the overwrite");
      World.write(go, "");
      assertThat(note.result(restart).succeeds().text()).contains("table rates has finished.");
    }
    assertThat(table(note, "select n from rates")).isEqualTo("n\n10\n");
  }

  @Test
  void aPythonThatThisSparkCannotRunIsRefusedBeforeAnythingIsInstalled() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("SPARK_HOME", World.spark("3.4.1").toString());
    Path cache = World.folder();
    variables.put("ENVSPARK_CACHE_DIR", cache.toString());

    World.envspark(
            variables, "run", World.note(World.folder(), OPEN.replace("[python]", "[python=3.13]")))
        .failsWith("has Python 3.13", "Spark 3.4.1 needs 3.9 to 3.12");

    assertThat(cache.resolve("envs")).isEmptyDirectory();
  }

  @Test
  @ResourceLock(Cluster.SPARKS_JARS)
  void aClusterWithoutSparkGetsAJavaAndAHostWithAnOldOneUsesAnother() throws Exception {
    Path old = oldJava();
    Map<String, String> variables = World.variables();
    variables.putAll(Cluster.shared().exports);
    variables.remove("SPARK_HOME");
    variables.putAll(
        Map.of("JAVA_HOME", old.toString(), "ENVSPARK_JAVA_HOME", System.getProperty("java.home")));
    Path note =
        World.note(
            World.folder(),
            "%envspark.env\n" + World.PYTHON_ONLY,
            "%envspark.sql\nselect reflect('java.lang.System', 'getProperty', 'java.home') home from range(1)");

    assertThat(World.envspark(variables, "run", note).succeeds().out())
        .containsPattern("/filecache/\\S+\\.zip/runtime");

    variables.put("ENVSPARK_JAVA_HOME", old.toString());
    World.envspark(variables, "doctor").failsWith("no Java 11 or newer", "ENVSPARK_JAVA_HOME");
  }

  @Test
  void aZeppelinOnJava8StartsTheInterpreterOnAnother() throws Exception {
    try (Note note = noteAfter("unset ENVSPARK_JAVA_HOME; export JAVA_HOME=" + oldJava())) {
      assertThat(note.ok("%envspark.session\nstatus")).contains("No environment is named yet.");
    }
  }

  /** Says that it is Java 8, and runs nothing. */
  private static Path oldJava() throws Exception {
    Path old = World.folder();
    World.write(old.resolve("release"), "JAVA_VERSION=\"1.8.0_402\"");
    assertThat(
            World.write(old.resolve("bin/java"), "#!/bin/sh\nexit 8").toFile().setExecutable(true))
        .isTrue();
    return old;
  }
}
