package envspark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.support.Json;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** Notes that were written for Zeppelin's own interpreters, as they are run and converted. */
class ZeppelinNoteTest {
  private static final String BY_HAND =
      """
      %spark.conf
      master yarn-cluster
      spark.yarn.dist.archives hdfs:///envs/a.tgz#py, hdfs:///data.zip#data
      spark.pyspark.python ./py/bin/python
      """;

  @TempDir Path folder;

  private Notebook read(String name, String json) throws IOException {
    return Notebook.read(Files.writeString(folder.resolve(name), json));
  }

  private Notebook note(String group, String... texts) throws IOException {
    List<?> paragraphs = Arrays.stream(texts).map(text -> Map.of("text", text)).toList();
    return read(
        "note.zpln",
        Json.of(Map.of("defaultInterpreterGroup", group, "paragraphs", paragraphs)).toString());
  }

  private static List<Cell> cells(Notebook notebook) throws IOException {
    return notebook.steps().stream().flatMap(step -> step.cells.stream()).toList();
  }

  private static EnvironmentArguments flags(String... words) {
    return CommandLine.populateCommand(new EnvironmentArguments(), words);
  }

  @ParameterizedTest
  @CsvSource({
    "spark,'',SCALA",
    "spark,%spark,SCALA",
    "spark,%pyspark,PYSPARK",
    "spark,%spark.pyspark,PYSPARK",
    "spark,%spark.ipyspark,PYSPARK",
    "spark,%python,PYSPARK",
    "spark,%sql,SQL",
    "spark,%r,R",
    "spark,%spark.sql,SQL",
    "spark,%spark.r,R",
    "spark,%spark.ir,R",
    "spark,%sh,SH",
    "spark,%envspark,PYSPARK",
    "python,'',PYSPARK",
    "python,%ipython,PYSPARK",
    "r,'',R",
    "sh,'',SH",
    "envspark,'',PYSPARK",
    "envspark,%sql,SQL",
    "envspark,%spark,SCALA",
    "jdbc,%spark.sql,SQL",
    "spark2,%sql,SQL",
    "spark,%spark2.r,R"
  })
  void aPrefixMeansWhatItDoesUnderTheNotesDefault(String group, String prefix, Cell.Kind kind)
      throws IOException {
    assertThat(cells(note(group, (prefix + " code").strip())))
        .containsExactly(Cell.of(kind, Map.of(), "code"));
  }

  @Test
  void proseAndEmptyParagraphsAreNotRun() throws IOException {
    assertThat(cells(note("md", "# Title", "%md a", "%angular <b>", "%spark\n", "%flink")))
        .isEmpty();
  }

  @Test
  void anOldNoteWithAByteOrderMarkIsScalaByDefault() throws IOException {
    String json = "\uFEFF{\"paragraphs\": [{\"text\": \"1\"}]}";
    assertThat(cells(read("note.json", json)).get(0).kind()).isEqualTo(Cell.Kind.SCALA);
    assertThat(cells(read("own.zpln", json)).get(0).kind()).isEqualTo(Cell.Kind.PYSPARK);
  }

  @Test
  void everythingThatIsNotSupportedIsRefusedAtOnce() throws IOException {
    Notebook note =
        note(
            "python",
            "%sql select 1",
            "%spark-submit job.py",
            "%spark.r(imageWidth=50%) 1",
            "%spark.pyspark(form=simple) ${a}",
            """
            %spark.conf
            SPARK_HOME /opt
            zeppelin.spark.printREPLOutput false
            spark.submit.deployMode cluster
            master spark://example.org
            zeppelin.spark.maxResult many
            """);
    assertThatThrownBy(note::steps)
        .hasMessageContainingAll(
            "Paragraph 1: %python.sql is not",
            "Paragraph 2: %spark-submit is not",
            "Paragraph 3: 'imageWidth' is not",
            "Paragraph 4: form=simple",
            "Paragraph 5: SPARK_HOME",
            "Paragraph 5: zeppelin.spark.printREPLOutput false",
            "Remove spark.submit.deployMode",
            "spark://example.org",
            "envspark.rows is 'many'");
  }

  @Test
  void aShellParagraphsSavedFormIsRefused() throws IOException {
    Notebook note =
        read(
            "note.json",
            """
            {"paragraphs": [{"text": "%sh echo ${day=1}", "settings": {"forms": {"day": {}}}}]}
            """);
    assertThatThrownBy(note::steps).hasMessageContaining("${day} was saved as a form");
  }

  @Test
  void settingsAreReadAsJavaPropertiesAndRenamed() throws IOException {
    Notebook note =
        note(
            "spark",
            """
            %spark.conf
            # kept \\
            spark.a  =  1
            spark.b: x,\\
                y
            ! remark
            spark.empty
            master yarn-client
            zeppelin.spark.maxResult 5
            zeppelin.spark.sql.stacktrace true
            zeppelin.pyspark.useIPython true
            spark.submit.deployMode cluster
            """,
            "%sql(limit=3) select 1");
    note.overridden = Set.of("spark.submit.deployMode");
    assertThat(cells(note).get(0).body())
        .isEqualTo(
            """
            # kept \\
            spark.a  =  1
            spark.b x,y
            # ! remark
            # spark.empty
            spark.master yarn
            envspark.rows 5
            # zeppelin.spark.sql.stacktrace true
            # zeppelin.pyspark.useIPython true
            # spark.submit.deployMode cluster
            """);
    assertThat(cells(note).get(1).options()).isEqualTo(Map.of("limit", "3", "trace", "true"));
  }

  @Test
  void anArchiveThatWasShippedByHandBecomesTheEnvironment() throws IOException {
    Notebook note = note("spark", "%sh conda pack -n a", BY_HAND);
    assertThat(flags().cellFor(note))
        .contains(Cell.of(Cell.Kind.ENV, Map.of("archive", "hdfs:///envs/a.tgz"), ""));
    assertThat(cells(note).get(1).body().lines().filter(line -> !line.startsWith("#")))
        .containsExactly("spark.master yarn", "spark.yarn.dist.archives hdfs:///data.zip#data");
    assertThat(String.join("\n", note.notices()))
        .contains("Paragraph 1: It builds or packs", "Paragraph 2: spark.pyspark.python is left");
  }

  @Test
  void theFlagsNameTheEnvironmentFromTheWorkingDirectory() throws IOException {
    assertThat(flags("--env", "e.yml", "--slim").cellFor(note("spark", BY_HAND)))
        .contains(
            Cell.of(
                Cell.Kind.ENV,
                Map.of("file", Path.of("e.yml").toAbsolutePath().toString(), "slim", "true"),
                ""));
    Notebook own = note("envspark", "%envspark.env(name=n)");
    assertThatThrownBy(() -> flags("--env", "e.yml").cellFor(own))
        .hasMessageContaining("names its environment in an env cell");
    assertThat(flags("--update").over(cells(own).get(0), own).options())
        .isEqualTo(Map.of("name", "n", "update", "true"));
  }

  @Test
  void aConversionKeepsEveryOtherByte() throws IOException {
    String before =
        "\uFEFF"
            + """
            { "x" :1.50, "paragraphs":[ {"text":"a \\u003d \\"é\\"", "r": {"m": [[{"text": "%sql"}]]}},
              {"text" : "  %pyspark(pool=p)  \\r\\nprint('%html \\u003cb\\/')"}, {"text": null}, {},
              {"text": "%md %sql"}, {"text": "%jdbc x", "title": "Old"} ] }""";
    Conversion conversion = read("note.json", before).convert(Optional.empty());
    assertThat(conversion.text)
        .isEqualTo(
            before
                .replace("\"a \\u003d", "\"%envspark.scala\\na \\u003d")
                .replace("%pyspark(pool=p)", "%envspark.pyspark(pool=p, directives=true)"));
    assertThat(conversion.remarks)
        .singleElement()
        .asString()
        .startsWith("Paragraph 6 (Old): %jdbc");
  }

  @Test
  void aConvertedNoteHasTheOriginalsCellsAndStaysAsItIs() throws IOException {
    Notebook note = note("spark", BY_HAND, "val a = 1", "%sql select 1", "%sh ls", "%r 1");
    List<Cell> original = cells(note);
    Cell environment = Cell.of(Cell.Kind.ENV, Map.of("file", "/a, b.yml"), "");
    String text = note.convert(Optional.of(environment)).text;
    Notebook converted = read("new.zpln", text);
    assertThat(cells(converted).get(1)).isEqualTo(environment);
    assertThat(cells(converted)).filteredOn(cell -> !cell.equals(environment)).isEqualTo(original);
    assertThat(converted.convert(Optional.empty()).text).isEqualTo(text);
  }
}
