package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * What goes on in a UDF, and in the project's own code, can be seen and changed from the notebook.
 */
class DebuggingIT {
  private static Note note;
  private static Path module;

  @BeforeAll
  static void start() throws Exception {
    module = World.write(World.folder().resolve("mylib/core.py"), code(1));
    World.write(module.resolveSibling("__init__.py"), "from .core import Model, f");
    World.write(module.resolveSibling("data.json"), "10");
    note = new Note(Zeppelin.shared());
    note.ok("%envspark.session\nspark.executorEnv.LC_CTYPE C\nspark.envspark.warmUp true");
    note.ok("%envspark.env(code=" + module.getParent() + ")\n" + World.PYTHON_ONLY);
    note.ok("%envspark\nsc.range(1).count()");
    awaitWarmUpThatLeavesNoQuery();
  }

  /** This is the only moment at which the application has run no SQL of its own. */
  private static void awaitWarmUpThatLeavesNoQuery() throws Exception {
    String compiled =
        "%envspark\nsc._jvm.org.apache.spark.metrics.source.CodegenMetrics.METRIC_COMPILATION_TIME().getCount()";
    Awaitility.await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(4))
        .until(() -> !note.ok(compiled).strip().equals("0"));
    assertThat(
            note.ok(
                "%envspark\nspark._jsparkSession.sharedState().statusStore().executionsCount()"))
        .isEqualToIgnoringWhitespace("0");
  }

  @AfterAll
  static void stop() throws Exception {
    note.close();
  }

  private static String code(int version) {
    return """
        import pathlib
        DATA = int((pathlib.Path(__file__).parent / 'data.json').read_text())
        def f(x): return DATA + %1$d
        class Model:
            def predict(self): return %1$d
        """
        .formatted(version);
  }

  @Test
  void whatATaskPrintsShowsUnderItsCell() throws Exception {
    assertThat(
            note.ok(
                    """
        %envspark
        import logging, os, warnings
        def talk(n):
            print('printed', n)
            warnings.warn('warned')
            logging.warning('logged')
            os.system('echo child')
            print('no line end', end='')
        sc.parallelize([7], 1).foreach(talk)
        """)
                .replaceAll("stage \\d+", "stage"))
        .contains(
            "[stage, task 0] printed 7\n",
            "UserWarning: warned\n",
            "[stage, task 0] WARNING:root:logged\n[stage, task 0] child\n[stage, task 0] no line end\n");
    assertThat(note.ok("%envspark\nsc.range(2).count()")).isEqualTo("2\n");
  }

  @Test
  void theInputThatFailedComesFromTheExecutorAndIsInNoLog() throws Exception {
    assertThat(
            note.fails(
                """
                %envspark
                def check(name): return 1 // (name != 'row-' + str(613))
                sc.range(1000, numSlices=2).map('row-{}'.format).map(check).count()
                """))
        .contains("ZeroDivisionError", "z.failedInput()")
        .doesNotContain("row-613");
    assertThat(note.ok("%envspark\nz.failedInput()")).contains("('row-613',)");
    assertThat(note.ok("%envspark.session\nlogs")).doesNotContain("row-613");
  }

  @Test
  void outputShowsWhileTheJobRuns() throws Exception {
    Path go = World.marker();
    try (Page page = new Page(note)) {
      String paragraph =
          note.start(
              "%envspark\nimport os, time\ndef wait(_):\n    print('wait' + 'ing')\n    while not os.path.exists('"
                  + go
                  + "'): time.sleep(0.1)\nsc.range(1, numSlices=1).foreach(wait)");
      page.awaitOutput(paragraph, "] waiting");
      Files.createFile(go);
      note.result(paragraph).succeeds();
    }
  }

  @Test
  void aFloodIsCountedAndItsEndIsInTheLogs() throws Exception {
    String shown =
        note.ok("%envspark\nsc.range(100000, numSlices=4).foreach(lambda n: print('row', n))");
    assertThat(shown).hasLineCount(301).contains("tasks printed 99,700 more lines");
    String logs = note.ok("%envspark.session\nlogs");
    assertThat(logs).contains("driver, from ", "row 99999\n").doesNotContain(" INFO ");
    assertThat(
            World.envspark(
                    Cluster.shared().variables(), "logs", World.find("envspark logs (\\w+)", logs))
                .succeeds()
                .out())
        .contains("row 500\n", "row 99999\n");
  }

  @Test
  void anEditReachesImportedNamesOldObjectsAndExecutorsByTheNextCell() throws Exception {
    String use =
        "%envspark\nf(0), model.predict(), pickle.loads(pickle.dumps(model)).predict(), type(pickle.loads(pickle.dumps(Model()))) is mylib.core.Model, sc.range(1).map(lambda n: (f(n), model.predict())).first()";
    note.ok("%envspark\nimport mylib, pickle\nfrom mylib import Model, f\nmodel = Model()");
    assertThat(note.ok(use)).isEqualTo("(11, 1, 1, True, (11, 1))\n");

    World.write(module, code(2));
    assertThat(note.ok(use))
        .contains("reloaded mylib, mylib.core")
        .endsWith("(12, 2, 2, True, (12, 2))\n");

    World.write(module.resolveSibling("data.json"), "20");
    assertThat(note.ok(use)).endsWith("(22, 2, 2, True, (22, 2))\n");
    assertThat(note.ok(use)).doesNotContain("reloaded");

    World.write(module, "def (");
    assertThat(note.ok("%envspark\n1"))
        .contains("could not be reloaded", "mylib/core.py", "SyntaxError");
    World.write(module, code(3));
    assertThat(note.ok(use)).endsWith("(23, 3, 3, True, (23, 3))\n");
  }

  @Test
  void anEditEndsWorkersAndTheirChildrenButNoDaemonThatItLeavesAsItWas() throws Exception {
    Path file = World.write(module.resolveSibling("state.py"), "N = 11");
    note.ok(
        """
        %envspark
        import os, subprocess, sys
        def look(_):
            from mylib.state import N
            child = subprocess.check_output([sys.executable, '-c', 'from mylib.state import N; print(N)'])
            return dict(n=(N, int(child)), daemon=os.getppid(), mark=getattr(sys, 'mark', None))
        def on_executor(function): return sc.range(1, numSlices=1).map(function).first()
        before = on_executor(look)
        sleeper = on_executor(lambda _: (setattr(sys, 'mark', 'old'), subprocess.Popen(['sleep', '600']).pid)[1])
        """);
    String after =
        "%envspark\nnow = on_executor(look)\nnow['n'], now['mark'], now['daemon'] == before['daemon']";

    FileTime written = Files.getLastModifiedTime(file);
    Files.setLastModifiedTime(World.write(file, "N = 22"), written); // As cp -p may.
    assertThat(note.ok(after)).endsWith("((22, 22), None, True)\n");
    assertThat(note.ok("%envspark\nlook(0)['n']")).endsWith("(22, 22)\n");
    assertThat(note.ok("%envspark.sh\npython -c 'from mylib.state import N; print(N)'"))
        .isEqualTo("22\n");
    long sleeper = Long.parseLong(World.find("(?m)^(\\d+)$", note.ok("%envspark\nsleeper")));
    Awaitility.await()
        .until(() -> ProcessHandle.of(sleeper).flatMap(one -> one.info().command()).isEmpty());

    Path atStart =
        World.write(World.folder().resolve("sitecustomize.py"), "import sys; sys.mark = 'new'");
    String env = "%envspark.env(code=" + module.getParent() + "%s)\n" + World.PYTHON_ONLY;
    note.ok(env.replace("%s)", ":" + atStart + ")"));
    assertThat(note.ok(after)).endsWith("((22, 22), 'new', False)\n");
    note.ok(env.replace("%s)", ")"));
    assertThat(note.ok(after)).endsWith("((22, 22), None, False)\n");
  }

  @Test
  void newWorkUsesEditedCodeAndOtherCachedDataStays() throws Exception {
    String rates =
        "import random\nRATE = %d\ndef scale(x): return x * RATE\ndef token(x): return random.random()";
    Path file = World.write(module.resolveSibling("rates.py"), rates.formatted(2));
    note.ok(
        """
        %envspark
        from mylib import rates
        from mylib.rates import RATE
        from pyspark.sql import functions as F
        ids = spark.range(1, 3, numPartitions=1)
        def column(frame): return sorted(row[0] for row in frame.collect())
        scale, times = F.udf(rates.scale, 'int'), F.udf(lambda x: x * RATE, 'int')
        spark.udf.register('scale', rates.scale, 'int')
        spark.udf.register('times', lambda x: x * RATE, 'int')
        spark.sql('cache table scaled as select scale(id) n from range(1, 3, 1, 1)')
        cached, shuffled = ids.select(scale('id')).cache(), ids.select(scale('id') + 0).distinct()
        untouched = ids.select(F.udf(rates.token)('id')).cache()
        captured = ids.select(times('id'))
        captured.createOrReplaceTempView('captured')
        def publish(name): ids.select(F.lit(RATE)).createOrReplaceTempView(name)
        publish('published')
        rdd = sc.range(1, 3, numSlices=1).map(rates.scale).cache()
        tokens = column(untouched)
        assert [2, 4] == column(cached) == column(shuffled) == column(captured) == rdd.collect()
        """);

    World.write(file, rates.formatted(10));
    Note.Result sql = note.run("%envspark.sql\nselect n, times(3) t from scaled").succeeds();
    assertThat(sql.of("TABLE")).containsExactly("n\tt\n10\t30\n20\t30\n");
    assertThat(sql.text()).contains("computed again at its next use").doesNotContain("out of date");
    assertThat(
            note.ok(
                """
        %envspark
        frames = ids.select(F.udf(rates.scale, 'int')('id')), ids.select(times('id')), cached, shuffled
        print(RATE, {tuple(column(frame)) for frame in frames}, cached.storageLevel.useMemory, column(untouched) == tokens)
        """))
        .isEqualTo("10 {(10, 20)} True True\n");
    assertThat(note.ok("%envspark\ncolumn(captured), rdd.collect()"))
        .contains("out of date: captured, rdd.");
    assertThat(note.ok("%envspark.sql\nselect * from captured, published"))
        .contains("out of date: captured, published.");
  }

  @Test
  void aFileBeyondAsciiReachesExecutorsAndOneThatCannotTakeAnUpdateRunsNoTask() throws Exception {
    String write =
        "%%envspark\nimport importlib.resources, pathlib\npathlib.Path('%s', 'donn\\u00e9es.txt').write_text('%s')";
    String read =
        "%envspark\nsc.range(1).map(lambda _: (importlib.resources.files('mylib') / 'donn\\u00e9es.txt').read_text()).first()";
    note.ok(write.formatted(module.getParent(), "old"));
    assertThat(note.ok(read)).endsWith("'old'\n");

    // This is where the executor makes its next link.
    note.ok(
        "%envspark\nsc.range(1, numSlices=1).foreach(lambda _: pathlib.Path('envspark-code.new').mkdir())");
    note.ok(write.formatted(module.getParent(), "new"));
    assertThat(note.ok(read))
        .contains("could not take the changed packages or code")
        .endsWith("'new'\n");
  }

  @Test
  void sqlAndPythonShareFrames() throws Exception {
    note.ok("%envspark.sql\nselect 5 five");
    assertThat(note.ok("%envspark\n_sqldf.first().five")).isEqualTo("5\n");
    assertThat(note.ok("%envspark\nx = 1\nframe = %sql select '{x}' text\nframe.first().text"))
        .isEqualTo("'{x}'\n");
    Note.Result timed =
        note.run("%envspark\n%%time\n%%sql limit=1\nselect id from range(3)").succeeds();
    assertThat(timed.of("TABLE")).containsExactly("id\n0\n");
    assertThat(timed.text()).contains("Wall time");
    assertThat(note.fails("%envspark\npass\n%sql select nope")).contains("nope");
  }

  @Test
  void aFailedJobInClusterModeEndsWithItsOwnTraceback() throws Exception {
    Path job =
        World.write(
            World.folder().resolve("job.py"),
            "import mylib, pyspark\nsc = pyspark.SparkContext()\nsc.range(1).foreach(lambda n: print('on an executor', mylib.f(n) > 0))\nraise ValueError('no such day')");
    Path notebook =
        World.note(
            World.folder(),
            "%envspark.env(code="
                + World.write(
                    World.folder().resolve("mylib.py"),
                    "import os\ndef f(n): return os.path.getsize(__file__)")
                + ")\n"
                + World.PYTHON_ONLY);
    Map<String, String> variables = Cluster.shared().variables();

    Run run =
        World.envspark(
                variables,
                "submit",
                "--env",
                notebook,
                "--deploy-mode",
                "cluster",
                "--conf",
                "spark.yarn.maxAppAttempts=1",
                job)
            .failsWith("job.py\", line 4");

    assertThat(run.err()).endsWith("ValueError: no such day\n");
    assertThat(
            World.envspark(variables, "logs", World.find("envspark logs (\\w+)", run.err()))
                .succeeds()
                .out())
        .contains("on an executor True", "ValueError");
    World.envspark(variables, "logs", "application_1_1")
        .failsWith("YARN knows no application_1_0001");
  }
}
