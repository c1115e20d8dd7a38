package envspark.jupyter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import envspark.session.api.Cell.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CellReaderTest {
  private final List<String> notices = new ArrayList<>();
  private CellReader reader = CellReader.of(PlainLanguage.PYTHON);

  private List<Cell> read(String text) {
    return reader.read(text, notices::add);
  }

  private static Cell cell(Kind kind, String body) {
    return Cell.of(kind, Map.of(), body);
  }

  private static String databricks(String language) {
    return "{'" + Databricks.METADATA + "': {'language': '" + language + "'}}";
  }

  private static ObjectNode notebook(String metadata, String... cells) throws IOException {
    ObjectNode root = Json.object().put("nbformat_minor", 5);
    root.set("metadata", Json.MAPPER.readTree(metadata.replace('\'', '"')));
    for (String text : cells) {
      root.withArrayProperty("cells").addObject().put("cell_type", "code").put("source", text);
    }
    return root;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "{} | x | PYSPARK",
        "{'kernelspec': {'name': 'pysparkkernel', 'language': ''}} | x | PYSPARK",
        "{'kernelspec': {'name': 'sparkkernel', 'language': ''}} | x | SCALA",
        "{'kernelspec': {'language': 'python'}, 'language_info': {'name': 'sparkR'}} | x | R",
        "{'kernelspec': {'name': 'ir'}} | # library(sparklyr) | R",
        "{'kernelspec': {'name': 'r-4', 'language': 'R'}} | library('sparklyr') | SPARKLYR",
        "{'kernelspec': {'name': 'envspark'}, 'language_info': {'name': 'R'}} | x | PYSPARK",
        "{'application/vnd.databricks.v1+notebook': {'language': 'sql'}, 'language_info': {'name': 'python'}} | x | SQL"
      })
  void theMetadataNamesTheLanguageOfPlainCells(String metadata, String code, Kind kind)
      throws IOException {
    reader = CellReader.of(notebook(metadata, code));
    assertThat(read(code)).containsExactly(cell(kind, code));
  }

  @Test
  void livysKeysBecomeSettingsAndWhatIsLeftOutIsNamed() {
    String json =
        "{'executorMemory': '4G', 'numExecutors': 2, 'jars': ['/a.jar'], 'pyFiles': [], 'kind': 'pyspark', 'conf': {'spark.executor.memory': '1g', 'spark.jars': 's3://b/c.jar', 'spark.empty': '', 'spark.pyspark.python': 'python3', 'livy.x': true}}";
    assertThat(read("%%configure -f\n" + json.replace('\'', '"')).get(0).body().lines())
        .containsExactlyInAnyOrder(
            "spark.executor.memory 4G",
            "spark.executor.instances 2",
            "spark.jars s3://b/c.jar,hdfs:///a.jar",
            "spark.empty=");
    assertThat(String.join("\n", notices)).contains(": kind", ": spark.pyspark.python", ": livy.x");
  }

  @Test
  void aForcedConfigureEndsAnApplicationThatWasUsedAndReplacesTheLast() {
    Cell settings = cell(Kind.SESSION, "").withId(Sparkmagic.CONFIGURE_ID);
    read("%%local\nx = 1");
    assertThat(read("%%configure -f\n{}")).containsExactly(settings);
    read("spark.range(1)");
    assertThat(read("%%configure\n{}")).containsExactly(settings);
    assertThat(read("%%configure -f\n{}")).containsExactly(cell(Kind.SESSION, "stop"), settings);
    assertThat(read("%%configure -f\n{}")).containsExactly(settings);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "%%info | SESSION | status",
        "%logs | SESSION | logs",
        "%%cleanup -f | SESSION | stop",
        "%%local x = 1 | PYSPARK | envspark_local.begin()~x = 1",
        "%%sql -o df -q~select \"a\" | PYSPARK | envspark_local.fetch(spark.sql(\"\"\"select \\\"a\\\"\"\"\").limit(2500), name=\"df\");",
        "%%sql -n -1 -m sample -r .5 --coerce=False~q | PYSPARK | envspark_local.fetch(spark.sql(\"\"\"q\"\"\").sample(fraction=0.5), coerce=False)",
        "%%send_to_spark -i a -t DF -n b | PYSPARK | b = envspark_local.spark_frame(\"a\", rows=2500)",
        "draw()~%matplot plt | PYSPARK | draw()~plt.show()",
        "%%scalaspark~val a = 1 | SCALA | val a = 1",
        "%%scala~val a = 1 | SCALA | val a = 1",
        "%%sparklyr~x | SPARKLYR | x",
        "%sql~select 1 | SQL | select 1",
        "%sql select 1~x = 2 | PYSPARK | %sql select 1~x = 2",
        "%SQL~select 1 | SQL | select 1",
        "%r x <- 1 | R | x <- 1",
        "%run a.py | PYSPARK | %run a.py",
        "%logstart | PYSPARK | %logstart",
        "%sh -e~false | SH | false",
        "%sh false | SH | trap 'exit 0' EXIT~false"
      })
  void aBorrowedCellBecomesOneOfOurs(String text, Kind kind, String body) {
    assertThat(read(text.replace('~', '\n'))).containsExactly(cell(kind, body.replace('~', '\n')));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "%%configure~{\"executorMemroy\": \"1g\"} | Did you mean 'executorMemory'?",
        "%%configure~{\"proxyUser\": \"ann\"} | 'proxyUser' is not supported",
        "%%configure~{\"spark.a\": 1} | belong under \"conf\"",
        "%%configure~{\"jars\": \"a.jar\"} | jars must be a list",
        "%%configure~{\"conf\": {\"spark.a\": \"1\\nspark.b 2\"}} | one line of text",
        "%%configure~{} {} | needs one JSON object",
        "%%configure | needs one JSON object",
        "%%cleanup | Add -f",
        "%%info -v | does not take '-v'",
        "%%info~x = 1 | takes nothing below it",
        "%%sql -o~q | -o needs a value",
        "%%sql -n ten~q | -n is 'ten'",
        "%%sql -r 2~q | a fraction",
        "%%spark -c sql~q | -c is 'sql'",
        "%%spark -s other~q | does not take '-s'",
        "%%send_to_spark -t df | needs -i",
        "%%delete -f -s 1 | %%delete is not supported",
        "%load_ext sparkmagic.magics | no Livy here",
        "%sh -x -e~false | takes only -e, and not -x",
        "%fs ls / | %fs is not supported"
      })
  void whatHasNoEqualIsRefusedByName(String text, String message) {
    assertThatThrownBy(() -> read(text.replace('~', '\n')))
        .isInstanceOf(EnvsparkException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aQueryThatOnlyLimitsItsRowsNeedsNoPython() {
    assertThat(read("%%sql -n 5\nq")).containsExactly(Cell.of(Kind.SQL, Map.of("limit", "5"), "q"));
  }

  @Test
  void framesPassBetweenPythonAndThePlainLanguageThroughZ() {
    reader = CellReader.of(PlainLanguage.SCALA);
    assertThat(read("%%spark -o df -n 1\nval df = 1"))
        .containsExactly(
            cell(Kind.SCALA, "val df = 1"),
            cell(Kind.SCALA, "z.put(\"df\", df)"),
            cell(Kind.PYSPARK, "envspark_local.fetch(z.get(\"df\").limit(1), name=\"df\");"));
  }

  @Test
  void oneRLibraryIsNotStartedInTheOthersProcess() {
    reader = CellReader.of(PlainLanguage.R);
    assertThatThrownBy(() -> read("library(sparklyr)")).hasMessageContaining("%%sparklyr");
    reader = CellReader.of(PlainLanguage.SPARKLYR);
    assertThatThrownBy(() -> read("sparkR.session()")).hasMessageContaining("%%r");
  }

  @Test
  void anExportRunsOtherNotebooksAndRefusesTheUtilitiesThatItWouldReach(@TempDir Path folder)
      throws IOException {
    Files.writeString(folder.resolve("set up.ipynb"), notebook(databricks("sql"), "q").toString());
    reader = CellReader.of(notebook(databricks("python")));
    assertThat(Ipynb.cellsOf(reader, "%run \"./set up\"", "", "", folder, notices::add))
        .extracting(Cell::kind)
        .containsExactly(Kind.SQL);
    assertThat(read("%sql select 1\nfrom t")).containsExactly(cell(Kind.SQL, "select 1\nfrom t"));
    assertThat(read("# dbutils.fs\ntry:\n  dbutils.fs\nexcept NameError: pass")).hasSize(1);
    assertThatThrownBy(() -> read("day = dbutils.widgets.get('day')"))
        .hasMessageContainingAll("dbutils.widgets", "parameters");
  }

  @Test
  void aRewrittenNotebookReadsAsTheSameCellsAndListsWhatIsLeft() throws IOException {
    ObjectNode root =
        notebook(
            "{'kernelspec': {'name': 'sparkkernel'}, 'mine': 1}",
            "%%configure\n{\"queue\": \"q\"}",
            "val a = 1",
            "%%sql(limit=3)\nq",
            "%%sql -n 5\nq",
            "%%send_to_spark -i s",
            "%md # Title");
    List<Cell> expected = new ArrayList<>();
    expected.add(Cell.of(Kind.ENV, Map.of("file", "my env.yml"), ""));
    expected.addAll(readAll(root));
    root.withArrayProperty("cells").addObject().put("cell_type", "code").put("source", "%fs ls");

    assertThat(NotebookRewriter.rewrite(root, Optional.of(expected.get(0))))
        .singleElement()
        .asString()
        .startsWith("Cell 9: %fs is not supported");

    assertThat(root.withArrayProperty("cells").remove(8).path("source").asText())
        .isEqualTo("%fs ls");
    assertThat(readAll(root)).isEqualTo(expected);
    assertThat(Ipynb.codeOf(root)).contains("val a = 1", "%%sql(limit=3)\nq", "%%sql limit=5\nq");
    assertThat(root.at("/cells/7/cell_type").asText()).isEqualTo("markdown");
    assertThat(root.at("/metadata/kernelspec/name").asText()).isEqualTo("envspark-scala");
    assertThat(root.at("/metadata/mine").asInt()).isEqualTo(1);
  }

  private List<Cell> readAll(ObjectNode root) {
    reader = CellReader.of(root);
    List<Cell> cells = new ArrayList<>();
    for (String text : Ipynb.codeOf(root)) {
      if (!text.isEmpty()) {
        read(text).forEach(cell -> cells.add(cell.withId("")));
      }
    }
    return cells;
  }
}
