package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** After a cancelled paragraph has ended, none of its work begins, and its executor is free. */
class CancelIT {
  private static Note note;
  private final Path marker = World.marker();
  private final String table = "t" + UUID.randomUUID().toString().replace("-", "");

  @BeforeAll
  static void start() throws Exception {
    note = new Note(Zeppelin.shared());
    note.ok("%envspark.env\n" + World.PYTHON_ONLY);
    define();
  }

  private static void define() throws Exception {
    note.ok(
        """
        %envspark
        import ctypes, os, threading, time
        def mark(path):
            with open(path, 'w') as file: file.write(str(os.getpid()))
        def stuck(path):
            mark(path)
            ctypes.PyDLL(None).sleep(600)
        def slow(path):
            mark(path)
            while os.path.exists(path): time.sleep(0.05)
            return 2
        spark.udf.register('slow', slow, 'int')
        spark.udf.register('stuck', stuck, 'int');
        """);
  }

  @AfterAll
  static void stop() throws Exception {
    note.close();
  }

  private void createTable() throws Exception {
    note.ok(
        "%%envspark.sql\ncreate table %1$s (n int) using parquet location '/tmp/%1$s'; insert into %1$s values (1)"
            .formatted(table));
  }

  private String rows() throws Exception {
    return note.ok(
        "%envspark\n[row.n for row in spark.read.parquet('/tmp/" + table + "').collect()]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"%%envspark.sql\n%s", "%%envspark\nspark.sql('%s')"})
  @DisabledIfSystemProperty(named = "spark", matches = "3\\..*", disabledReason = "new in Spark 4")
  void anOverwriteThatIsBeingAnalysedNeverBegins(String language) throws Exception {
    createTable();
    note.ok(
        """
        %%envspark
        from pyspark.sql.functions import udtf
        from pyspark.sql.types import StructType
        from pyspark.sql.udtf import AnalyzeResult
        class Slow:
            @staticmethod
            def analyze():
                mark('%s')
                time.sleep(2)
                return AnalyzeResult(StructType().add('n', 'integer'))
            def eval(self): yield 99,
        spark.udtf.register('analysed', udtf(Slow));
        """
            .formatted(marker));
    assertThat(
            note.cancelAt(
                    marker,
                    language.formatted("insert overwrite " + table + " select * from analysed()"))
                .text())
        .containsPattern("Cancelled\\.|KeyboardInterrupt")
        .doesNotContain("write had");
    assertThat(rows()).isEqualTo("[1]\n");
    note.ok("%envspark.sql\ninsert overwrite " + table + " values (2)");
    note.ok("%envspark\ntime.sleep(4)");
    assertThat(rows()).isEqualTo("[2]\n");
  }

  @Test
  void anOverwriteWhosePlanningIgnoresInterruptsNeverBegins() throws Exception {
    createTable();
    // The optimizer works the constant out, which takes seconds of backtracking.
    String code =
        """
        %%envspark
        frame = spark.sql("select 99 n where not repeat('a', 27) rlike '(.*a){27}b'")
        threading.Timer(0.3, mark, ['%s']).start()
        frame.write.insertInto('%s', overwrite=True)
        """
            .formatted(marker, table);
    assertThat(note.cancelAt(marker, code).text())
        .contains("KeyboardInterrupt")
        .doesNotContain("write had");
    assertThat(rows()).isEqualTo("[1]\n");
  }

  /** Cancels a paragraph, and sees that it goes on. */
  private void cancelInVain(String paragraph) throws Exception {
    await().atMost(Duration.ofMinutes(1)).until(() -> marker.toFile().length() > 0);
    note.cancel(paragraph);
    Thread.sleep(1000);
    assertThat(note.status(paragraph)).isEqualTo("RUNNING");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%%envspark.sql\ninsert overwrite %s select slow('%s') from range(1) group by id",
        "%%envspark\nspark.sql(\"select slow('%2$s') n\").write.parquet('/tmp/%1$s', mode='overwrite')\nprint('went on')"
      })
  void aFirstCancelWaitsForAnOverwriteThatHasBegun(String write) throws Exception {
    createTable();
    String paragraph = note.start(write.formatted(table, marker));
    cancelInVain(paragraph);
    Files.delete(marker);
    assertThat(note.result(paragraph).text())
        .containsPattern("waiting for the overwrite of [\\S ]+" + table)
        .contains(table + " has finished.")
        .containsPattern("Cancelled\\.|KeyboardInterrupt")
        .doesNotContain("went on\n");
    assertThat(rows()).isEqualTo("[2]\n");
  }

  @ParameterizedTest
  @CsvSource({"insertInto, It is empty now", "saveAsTable, It does not exist now"})
  void aSecondCancelAbandonsItAndSaysWhatIsLeft(String method, String state) throws Exception {
    String write = "%%envspark\nspark.sql(\"select %s n\").write.mode('overwrite').%s('%s')";
    note.ok(write.formatted("1", "saveAsTable", table));
    String paragraph = note.start(write.formatted("stuck('" + marker + "')", method, table));
    cancelInVain(paragraph);
    note.cancel(paragraph);
    assertThat(note.result(paragraph).text())
        .contains("the overwrite of table " + table + " was abandoned. " + state);
    note.ok(write.formatted("2", method, table));
    assertThat(note.ok("%envspark\nspark.table('" + table + "').collect()"))
        .isEqualTo("[Row(n=2)]\n");
  }

  @Test
  void anAppendIsCancelledAtOnce() throws Exception {
    createTable();
    assertThat(
            note.cancelAt(
                    marker,
                    "%%envspark.sql\ninsert into %s select stuck('%s')".formatted(table, marker))
                .text())
        .contains("a write had already begun", "Cancelled.");
    assertThat(rows()).isEqualTo("[1]\n");
  }

  @Test
  void anEarlierCellsOverwriteOutlastsTheCancelOfAnotherAndARestart() throws Exception {
    createTable();
    note.ok(
        """
        %%envspark
        frame = spark.sql("select slow('%1$s') n")
        threading.Thread(target=frame.write.insertInto, args=['%2$s', True]).start()
        while not os.path.exists('%1$s'): time.sleep(0.05)
        # This one waits for its turn at the table, and then has another write to make.
        threading.Thread(target=lambda: [spark.sql(f'insert overwrite %2$s values ({n})') for n in (3, 4)]).start()
        """
            .formatted(marker, table));
    Path other = World.marker();
    assertThat(note.cancelAt(other, "%envspark\nmark('" + other + "')\ntime.sleep(60)").text())
        .doesNotContain("write");
    String restart = note.start("%envspark.session\nrestart");
    Thread.sleep(1000);
    Files.delete(marker);
    assertThat(note.result(restart).succeeds().text())
        .containsSubsequence(
            "waiting for the overwrite of table " + table,
            "has finished.",
            "has finished.",
            "had not begun, and is not run",
            "restarted");
    define();
    assertThat(rows()).isEqualTo("[3]\n");
  }

  @Test
  void anEarlierCellsAppendRunsOnceThoughAnotherIsCancelledInACall() throws Exception {
    createTable();
    note.ok(
        """
        %%envspark
        from concurrent.futures import ThreadPoolExecutor
        append = ThreadPoolExecutor(1).submit(spark.sql, "insert into %2$s select slow('%1$s')")
        while not os.path.exists('%1$s'): time.sleep(0.05)
        idle = ThreadPoolExecutor(1)
        idle.submit(sc.setLocalProperty, 'kept', 'yes').result()
        """
            .formatted(marker, table));
    Path other = World.marker();
    // No interrupt ends this call, so Python gives it up.
    note.cancelAt(
        other,
        """
        %%envspark
        java = sc._jvm.java.util.concurrent
        wait = java.CompletableFuture().completeOnTimeout(1, 1500, java.TimeUnit.MILLISECONDS).join
        threading.Timer(0.1, mark, ['%s']).start()
        wait()
        """
            .formatted(other));
    // A second run of the append would make the marker again, and never end.
    note.ok("%%envspark\ntime.sleep(0.3)\nos.remove('%s')\nappend.result(60)".formatted(marker));
    assertThat(rows()).containsPattern("\\[(1, 2|2, 1)]");
    assertThat(note.ok("%envspark\nidle.submit(sc.getLocalProperty, 'kept').result()"))
        .isEqualTo("'yes'\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%%envspark\nsc.parallelize(['%s'], 1).map(stuck).count()",
        "%%envspark.sql\nselect stuck('%s')"
      })
  void aUdfThatIsStuckInNativeCodeIsEnded(String job) throws Exception {
    assertThat(note.cancelAt(marker, job.formatted(marker)).text())
        .containsPattern("Cancelled\\.|KeyboardInterrupt");
    Processes.awaitEnd(marker);
    assertThat(note.ok("%envspark\nsc.range(3, numSlices=1).sum()")).isEqualTo("3\n");
  }

  @Test
  void aThreadOfACancelledParagraphStartsNoWrite() throws Exception {
    createTable();
    note.cancelAt(
        marker,
        """
        %%envspark
        from concurrent.futures import ThreadPoolExecutor
        go, pool = threading.Event(), ThreadPoolExecutor(1)
        late = pool.submit(lambda: go.wait() and spark.sql('insert overwrite %s values (99)'))
        mark('%s')
        late.result()
        """
            .formatted(table, marker));
    assertThat(note.fails("%envspark\ngo.set()\nlate.result()"))
        .contains("a cell that was cancelled");
    assertThat(rows()).isEqualTo("[1]\n");
    assertThat(note.ok("%envspark\npool.submit(spark.range(2).count).result()")).isEqualTo("2\n");
  }

  @Test
  void cleanUpCodeRunsAndAStreamGoesOn() throws Exception {
    createTable();
    note.cancelAt(
        marker,
        """
        %%envspark
        batches = []
        def write(frame, number):
            frame.write.format('noop').mode('overwrite').save()
            batches.append(number)
        stream = spark.readStream.format('rate').load().writeStream.foreachBatch(write).start()
        try:
            mark('%s')
            stream.awaitTermination()
        finally:
            time.sleep(0.5)
            spark.sql('insert overwrite %s values (3)')
        """
            .formatted(marker, table));
    assertThat(
            note.ok(
                """
        %envspark
        seen = len(batches)
        while stream.isActive and len(batches) < seen + 2: time.sleep(0.1)
        print(stream.isActive)
        stream.stop()
        """))
        .isEqualTo("True\n");
    assertThat(rows()).isEqualTo("[3]\n");
  }
}
