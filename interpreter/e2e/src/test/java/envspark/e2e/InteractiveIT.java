package envspark.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Python, SQL and z in one note on YARN, as a Zeppelin user meets them. */
class InteractiveIT {
  static final String ENV =
      "%envspark.env\nchannels: [conda-forge]\ndependencies: [python="
          + World.PYTHON
          + ", pandas, pyarrow, matplotlib-base]";

  private static Note note;
  private static Page page;
  private static String application;

  @BeforeAll
  static void start() throws Exception {
    note = new Note(Zeppelin.shared());
    page = new Page(note);
    note.ok(ENV);
    application =
        World.find("application_\\w+", note.ok("%envspark\nimport pandas as pd\nspark.version"));
  }

  @AfterAll
  static void stop() throws Exception {
    page.close();
    note.close();
  }

  private static String table(String paragraph) throws Exception {
    return note.run(paragraph).succeeds().of("TABLE").get(0);
  }

  @Test
  void pythonIsIpython() throws Exception {
    assertThat(note.ok("%envspark\nx = !echo shell\n%time y = 1\nx[0]"))
        .contains("Wall time")
        .endsWith("'shell'\n");
    assertThat(note.ok("%envspark\nlen?")).contains("Return the number of items");
    assertThat(
            note.run(
                    "%envspark\nfrom IPython.display import HTML\nh = display(HTML('<b>1</b>'), display_id=True)\nh.update(HTML('<b>2</b>'))")
                .of("HTML"))
        .containsExactly("<b>2</b>");
    assertThat(
            note.ok(
                "%envspark\nfrom IPython.display import clear_output\nprint('a'); clear_output(wait=True); print('b')"))
        .isEqualTo("b\n");
    assertThat(
            note.run("%envspark\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);")
                .succeeds()
                .of("IMG"))
        .singleElement()
        .asString()
        .startsWith("iVBOR");
    assertThat(note.fails("%envspark\ninput()")).contains("z.input()");
  }

  @Test
  void noValueAndNoOutputCostsTheVariables() throws Exception {
    note.ok(
        """
        %envspark
        from IPython.display import HTML, JSON
        cycle, deep = [], []
        cycle.append(cycle)
        for _ in range(500): deep = [deep]
        class Unprintable(Exception):
            def __str__(self): raise ValueError
        """);

    assertThat(
            note.ok(
                """
                %envspark
                for value in 10**1001, 10**5000, deep, {'k' * 60000: 1}, {(1, 2): 3}:
                    z.put('odd', value)
                    print(z.get('odd') == value, end=' ')
                z.angularBind('odd', {1: float('nan')})
                z.angular('odd'), z.textbox('odd', float('inf'))
                """))
        .isEqualTo("True True True True True ({'1': 'nan'}, 'inf')\n");
    assertThat(note.fails("%envspark\nJSON(cycle)")).contains("holds itself");
    assertThat(note.fails("%envspark\nz.angularBind('odd', deep)")).contains("nested more than");
    assertThat(note.fails("%envspark\nraise Unprintable")).contains("Unprintable");
    assertThat(note.ok("%envspark\nHTML('x' * 100_000_000)")).contains("an output is left out");
    assertThat(note.fails("%envspark\nz.angularBind('odd', 'x' * 100_000_000)"))
        .contains("cannot be passed on: it is larger than");
    assertThat(note.ok("%envspark\nlen(cycle)")).isEqualTo("1\n");
  }

  @Test
  void zFollowsOrRefusesEachOptionForPlots() throws Exception {
    note.ok(
        "%envspark\nimport matplotlib.pyplot as plt\nz.configure_mpl(close=False, fmt='png')\nplt.plot([1]);");
    assertThat(note.run("%envspark\nplt.plot([2]);").of("IMG")).hasSize(1);
    Note.Result second =
        note.run(
            "%envspark\nprint(len(plt.gca().lines))\nz.configure_mpl(close=True)\nz.show(plt, fmt='svg', width='90px')");

    assertThat(second.text()).startsWith("2\n<img style=\"width:90px").contains("image/svg+xml");
    assertThat(second.of("IMG")).isEmpty();
    assertThat(note.fails("%envspark\nz.configure_mpl(colse=False)")).contains("no option colse");
    assertThat(note.fails("%envspark\nz.show(1, rows=5)")).contains("no option rows");
  }

  @Test
  void anInstallCommandThatIsOnlyTextStaysText() throws Exception {
    Path file = World.folder().resolve("notes.txt");
    note.ok("%envspark\n%%writefile " + file + "\n!pip install foo");
    assertThat(file).hasContent("!pip install foo");
    assertThat(note.ok("%envspark\nprint('''\n!pip install foo''')"))
        .isEqualTo("\n!pip install foo\n");
  }

  @Test
  void aFormsValueAndSparksVariablesMeanWhatTheySay() throws Exception {
    String count =
        note.add(
            "%envspark.sql\nselect count(*) n from range(100) where id > 10-${x=1} and id < 20");
    assertThat(note.rerun(count, Map.of("x", "-5")).of("TABLE")).containsExactly("n\n4\n");
    assertThat(note.run("%envspark.sql\nSET dt=2024; select '${dt}' a").of("TABLE"))
        .endsWith("a\n2024\n");
    assertThat(table("%envspark.sql\nselect '${dt}' a, ${hivevar:dt} b"))
        .isEqualTo("a\tb\n2024\t2024\n");
    assertThat(note.fails("%envspark.sql\nselect '${unset}'")).contains("${unset} has no value");
    assertThat(note.fails("%envspark.sql\nselect '${hivevar:unset}'")).contains("SET unset=");
    assertThat(note.fails("%envspark\nspark.sql(\"select '${unset}'\")")).contains("SET unset=");
    assertThat(note.ok("%envspark\nspark.sql(\"select '${dt}' -- ${unset}\").first()[0]"))
        .isEqualTo("'2024'\n");
  }

  @Test
  void outputStreamsInOrderFromEverywhere() throws Exception {
    Path go = World.folder().resolve("go");
    String paragraph =
        note.start(
            """
            %%envspark
            import ctypes, os, subprocess, sys, threading, time
            print('%%html <b>first</b>', end=' ')
            ctypes.CDLL(None).printf(b'native ')
            subprocess.run(['printf', 'child '])
            print('error', end=' ', file=sys.stderr)
            t = threading.Thread(target=print, args=['thread']); t.start(); t.join()
            while not os.path.exists('%s'): time.sleep(0.05)
            os.write(2, b'last');
            """
                .formatted(go));

    try {
      page.awaitOutput(paragraph, "thread");
    } finally {
      Files.createFile(go);
    }

    assertThat(note.result(paragraph).of("TEXT"))
        .containsExactly("%html <b>first</b> native child error thread\nlast");
    assertThat(note.run("%envspark(directives=true)\nprint('%html <b>meant</b>')").of("HTML"))
        .containsExactly("<b>meant</b>\n");
  }

  @Test
  void outputPastTheLimitIsCutAndDoesNotHideTheError() throws Exception {
    assertThat(note.fails("%envspark\nfor i in range(200_000): print('line', i)\n1 / 0"))
        .contains("the output is cut", "ZeroDivisionError")
        .hasSizeLessThan(110_000);
  }

  @Test
  void dataInTablesStaysData() throws Exception {
    String expected = "text\tnothing\tbytes\n %html <i>\\t\\n\tnull\t0x00FF\n";

    assertThat(
            table(
                "%envspark\nz.show(pd.DataFrame({'text': ['%html <i>\\t\\n'], 'nothing': [None], 'bytes': [b'\\0\\xff']}))"))
        .isEqualTo(expected);
    assertThat(table("%envspark.sql\nselect '%html <i>\\t\\n' text, null nothing, x'00ff' bytes"))
        .isEqualTo(expected);
    assertThat(
            table(
                "%envspark\ndisplay(spark.sql(\"select array(1, null) a, map('k', named_struct('b', 2)) a\"))"))
        .isEqualTo("a\ta_2\n[1, null]\t{k -> {b: 2}}\n");
    assertThat(table("%envspark\npd.DataFrame({'k': ['a'], 'v': [1]}).groupby('k').agg(['sum'])"))
        .isEqualTo("k\tv / sum\na\t1\n");
    assertThat(note.run("%envspark.sql\nexplain formatted select 1").succeeds().of("TEXT"))
        .anyMatch(text -> text.contains("== Physical Plan ==\n"));
    assertThat(
            table("%envspark\npd.DataFrame({'k': list('aab'), 'v': [1, 2, 3]}).groupby('k').sum()"))
        .isEqualTo("k\tv\na\t3\nb\t3\n");
  }

  @Test
  void theRowLimitAppliesBeforeCollectingAndIsShown() throws Exception {
    Note.Result endless = note.run("%envspark.sql\nselect * from range(1000000000000)").succeeds();

    assertThat(endless.of("TABLE").get(0)).hasLineCount(1001);
    assertThat(endless.text()).contains("first 1000 rows");
    assertThat(note.ok("%envspark(limit=2)\nz.show(spark.range(10**12))"))
        .isEqualTo("id\n0\n1\nOnly the first 2 rows are shown. Pass limit= for more.\n");
  }

  @Test
  void sqlSharesViewsAndUdfsWithPythonAndTakesForms() throws Exception {
    note.ok(
        "%envspark\nspark.range(3).createOrReplaceTempView('numbers')\nspark.udf.register('twice', lambda x: 2 * x, 'long');");
    String paragraph =
        note.add(
            "%envspark.sql\n-- a remark; with a semicolon\ncreate or replace temp view big as select twice(id) n from numbers where id > ${least=0};\nselect n, '${name=x}' name from big");

    assertThat(note.rerun(paragraph, Map.of()).of("TABLE"))
        .containsExactly("n\tname\n2\tx\n4\tx\n");
    Note.Result filled =
        note.rerun(paragraph, Map.of("least", "1", "name", "O'Brien; ${env:HOME}"));
    assertThat(filled.of("TABLE")).containsExactly("n\tname\n4\tO'Brien; ${env:HOME}\n");
    assertThat(filled.paragraph().at("/settings/forms").fieldNames())
        .toIterable()
        .containsExactly("least", "name");
    assertThat(note.ok("%envspark\nsqlContext.table('big').count()")).isEqualTo("1\n");
    assertThat(note.fails("%envspark.sql\nselect nope from numbers")).contains("UNRESOLVED_COLUMN");
    assertThat(page.complete("%envspark.sql\nselect * from numb")).containsExactly("numbers");
  }

  @Test
  void aPasswordFromAFormShowsInNoErrorAndNoLog() throws Exception {
    String paragraph = note.add("%envspark.sql(trace=true)\nselect int('${password:key}')) + 1");
    Note.Result result = note.rerun(paragraph, Map.of("key", "it's " + Registry.SECRET));

    assertThat(result.text()).contains("PARSE_SYNTAX_ERROR").doesNotContain("s3cret");
    assertThat(Path.of(World.find("driver log +(.*)", note.ok("%envspark.session\nstatus"))))
        .content()
        .contains("PARSE_SYNTAX_ERROR")
        .doesNotContain("s3cret");
  }

  @Test
  void aKeyIsLookedUpInItsPartition() throws Exception {
    assertThat(
            note.ok("%envspark\nsc.parallelize([('a', 1), ('b', 2)]).partitionBy(4).lookup('a')"))
        .isEqualTo("[1]\n");
  }

  @Test
  void zHasFormsAndSharesValues() throws Exception {
    String paragraph =
        note.add(
            "%envspark\nz.textbox('t', 'a'), z.select('s', [(1, 'One'), (2, 'Two')], 2), z.checkbox('c', ['x', 'y'], ['y']), z.noteTextbox('n', 'all')");

    assertThat(note.rerun(paragraph, Map.of()).text()).isEqualTo("('a', 2, ['y'], 'all')\n");
    assertThat(note.rerun(paragraph, Map.of("t", "b", "s", "1", "c", List.of("x", "y"))).text())
        .isEqualTo("('b', 1, ['x', 'y'], 'all')\n");
    assertThat(note.zeppelin.call("GET", "/notebook/" + note.id, "").path("noteForms").has("n"))
        .isTrue();
    note.ok("%envspark.sql(saveAs=kept)\nselect 5 five");
    assertThat(
            note.ok(
                "%envspark\nz.put('k', {'a': [1]}); z.put('f', len); z.angularBind('v', 3)\nz.get('k'), z['f']('ab'), z.angular('v'), int(z.getAsDataFrame('kept').five[0])"))
        .isEqualTo("({'a': [1]}, 2, 3, 5)\n");
  }

  @Test
  void aPandasUdfHandlesTimestamps() throws Exception {
    String paragraph =
        """
        %envspark
        from pyspark.sql.functions import pandas_udf
        @pandas_udf('string')
        def in_tokyo(times: pd.Series) -> pd.Series:
            return times.dt.tz_localize('UTC').dt.tz_convert('Asia/Tokyo').dt.strftime('%H:%M')
        spark.conf.set('spark.sql.session.timeZone', 'UTC')
        spark.sql("select timestamp'2024-01-01 00:30' t").select(in_tokyo('t')).first()[0]
        """;

    assertThat(note.ok(paragraph)).endsWith("'09:30'\n");
  }

  @Test
  void theQuickstartsHoursAreTokyosInAnyTimeZone() throws Exception {
    JsonNode cell =
        World.JSON
            .readTree(World.CHECKOUT.resolve("notebooks/quickstart.ipynb").toFile())
            .path("cells")
            .valueStream()
            .map(one -> one.path("source"))
            .filter(source -> source.toString().contains("def hour_in_tokyo"))
            .findAny()
            .orElseThrow();
    String code = cell.valueStream().map(JsonNode::asText).collect(joining());
    assertThat(
            note.ok(
                "%envspark\nspark.conf.set('spark.sql.session.timeZone', 'America/New_York')\ntrip_count = 50\n"
                    + code
                    + "\ntrips.where('hour = (int(unix_timestamp(start) / 3600) + 9) % 24').count()"))
        .endsWith("50\n");
  }

  @Test
  @DisabledIfSystemProperty(named = "spark", matches = "3\\..*", disabledReason = "new in Spark 4")
  void aTableFunctionIsAnalysedOnTheDriver() throws Exception {
    String paragraph =
        """
        %envspark
        from pyspark.sql.functions import udtf
        from pyspark.sql.types import IntegerType, StructType
        from pyspark.sql.udtf import AnalyzeResult
        @udtf
        class One:
            @staticmethod
            def analyze(): return AnalyzeResult(StructType().add('n', IntegerType()))
            def eval(self): yield 1,
        One().first().n
        """;

    assertThat(note.ok(paragraph)).endsWith("1\n");
  }

  @Test
  void relativePathsStartAtTheNotebooksFolder() throws Exception {
    assertThat(
            note.ok(
                "%envspark\nopen('near.py', 'w').write('N = 4')\nsc.addPyFile('near.py')\nsc.range(1).map(lambda _: __import__('near').N).first()"))
        .isEqualTo("4\n");
  }

  @Test
  void anExecutorsErrorComesFirstWithItsRemedy() throws Exception {
    note.ok("%envspark\ndef needs(x):\n    import sklearn\nspark.udf.register('needs', needs);");

    for (String paragraph :
        List.of(
            "%envspark\nsc.range(1).map(needs).count()",
            "%envspark\nspark.sql('select needs(1)').collect()",
            "%envspark.sql\nselect needs(1)")) {
      assertThat(note.fails(paragraph))
          .startsWith("On an executor:")
          .contains("in needs", "No module named 'sklearn'", "%conda install scikit-learn")
          .doesNotContain("worker.py");
    }
    assertThat(note.ok("%envspark\n%jvm_trace")).contains("\tat org.apache.spark");
    assertThat(note.fails("%envspark\nspark.range(1).select('nope')"))
        .startsWith("AnalysisException: [UNRESOLVED_COLUMN");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%envspark\nsc.range(4, numSlices=4).map(slow).count()",
        "%envspark.sql\nselect sum(slow(id)) from range(0, 4, 1, 4)"
      })
  void aJobShowsItsProgressAndItsLinkAndCanBeCancelled(String job) throws Exception {
    note.ok(
        "%envspark\nimport time\ndef slow(x):\n    time.sleep(600 * x)\n    return x\nspark.udf.register('slow', slow, 'long');");
    String paragraph = note.start(job);
    page.await("PROGRESS", "^(?=.*" + paragraph + ").*\"progress\":2[05]");
    page.awaitJob(paragraph);

    note.cancel(paragraph);

    assertThat(note.result(paragraph).text())
        .containsPattern("Cancelled\\.|KeyboardInterrupt: cancelled")
        .doesNotContain("py4j");
    assertThat(note.ok("%envspark\nslow(0), sc.range(3, numSlices=1).sum(), sc.applicationId"))
        .isEqualTo("(0, 3, '" + application + "')\n");
  }

  @Test
  void aSlowCellNamesItsGroupAndItsRetriesAndStatusShowsWhatIsKept() throws Exception {
    assertThat(
            note.ok(
                """
                %envspark
                import time
                from pyspark import TaskContext
                def slow_group(rows):
                    if TaskContext.get().attemptNumber() == 0:
                        time.sleep(5)
                        raise ConnectionError('private')
                    time.sleep(8 if len(rows) > 1000 else 0)
                    return rows.head(1)
                skewed = spark.range(6000, numPartitions=1).selectExpr('if(id < 5000, 0, id % 9 + 1) k')
                skewed.groupBy('k').applyInPandas(slow_group, skewed.schema).count()
                """))
        .containsPattern("slow stage \\d+: the group \\(0,\\) took .* for its 5,000 rows")
        .contains("1 task failed and ran again", "ConnectionError")
        .doesNotContain("private");

    note.ok("%envspark.sql\ncache table few as select * from range(0, 9, 1, 1)");
    await()
        .untilAsserted(
            () ->
                assertThat(note.ok("%envspark.session\nstatus"))
                    .containsPattern("table few: .* in memory, 1 of 1 partition"));
    note.ok("%envspark.sql\ndrop view few");
  }

  @Test
  void theSessionTellsItsStateAndChangesOnlyWhenAsked() throws Exception {
    note.ok("%envspark\nkept = sc.range(1).count()");
    assertThat(note.ok("%envspark.session\nstatus"))
        .contains("environment  ", application, "executors    1 on", "of memory each");

    note.ok(ENV);
    note.ok("%envspark.session\nspark.sql.shuffle.partitions 3");
    String memory = note.add("%envspark.session\nspark.executor.memory 700m");
    assertThat(note.rerun(memory, Map.of()).text())
        .contains("needs a restart: spark.executor.memory");
    note.edit(memory, "%envspark.session\n# nothing");
    note.rerun(memory, Map.of()).succeeds();
    assertThat(note.fails("%envspark.session\nenvspark.row 5"))
        .contains("Did you mean 'envspark.rows'?");
    assertThat(note.fails(ENV.replace("pandas", "pandsa"))).contains("pandsa");

    assertThat(
            note.ok(
                "%envspark\nkept, spark.conf.get('spark.sql.shuffle.partitions'), sc.applicationId"))
        .isEqualTo("(1, '3', '" + application + "')\n");
  }

  @Test
  void aTableWithoutHiveIsSavedWhereAllNodesSeeIt() throws Exception {
    assertThat(
            note.ok(
                "%envspark\nspark.range(3).write.saveAsTable('kept')\nprint(spark.table('kept').count(), spark.table('kept').inputFiles()[0])\nspark.sql('drop table kept');"))
        .startsWith("3 hdfs://")
        .contains("/spark-warehouse/kept/");
  }
}
