package envspark.session.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FailureExplainerTest {
  private static final String ERROR = "Error: there is no package called 'data.table'";

  @TempDir Path folder;

  private String explain(String report) {
    return FailureExplainer.of(report, "", folder);
  }

  private Path create(String name) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.createFile(folder.resolve(name));
  }

  private String withoutModule(String name) {
    return explain(
        "Traceback (most recent call last):\nModuleNotFoundError: No module named '" + name + "'");
  }

  @Test
  void anRFunctionsOwnErrorTakesThePlaceOfAllThatTheDaemonHasPrinted() {
    assertThat(
            FailureExplainer.of(
                "R worker produced errors: Error in library(old)\n\tat org.apache.spark.Runner.read(Runner.scala:1)",
                ERROR,
                folder))
        .startsWith("On an executor:\n" + ERROR)
        .contains("install.packages(\"data.table\")", "add r-data.table to")
        .doesNotContain("old");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\t",
        "\ta",
        "\tat org.apache.spark.sql.catal",
        "\tat org.apache.Check.fail(Check.sc"
      })
  void aReportThatRHasCutShortEndsWithSparksMessage(String end) {
    assertThat(
            FailureExplainer.of(
                "Error in sql : analysis error - No column nope.\n\tat org.apache.A.b(A.scala:1)\n"
                    + end,
                ERROR,
                folder))
        .isEqualTo("No column nope.");
  }

  @Test
  void aMissingModuleGetsItsPackagesNameOrNone() {
    assertThat(FailureExplainer.remedy("ModuleNotFoundError: No module named 'sklearn'"))
        .contains("%conda install scikit-learn\n")
        .doesNotContain("- sc");
    assertThat(FailureExplainer.remedy("ModuleNotFoundError: No module named 'google'"))
        .contains("%conda install or")
        .doesNotContain("google");
  }

  @ParameterizedTest
  @CsvSource({
    "helper.py, add code=helper.py to",
    "helper/__init__.py, add code=helper to",
    "helper/rates.py, 'an empty __init__.py into it, and add code=helper to'",
    "src/helper.py, add code=src/helper.py to",
  })
  void aModuleBesideTheNotebookIsToBeShippedAndNotInstalled(String file, String advice)
      throws IOException {
    create(file);
    assertThat(withoutModule("helper")).contains(advice).doesNotContain("install");
  }

  @ParameterizedTest
  @ValueSource(strings = {"yaml/data.csv", "mine/yaml.py", ".venv/yaml.py"})
  void whatPythonWouldNotImportByThatNameIsNotTakenForTheModule(String file) throws IOException {
    create("mine/__init__.py");
    create(file);
    assertThat(withoutModule("yaml")).contains("%conda install pyyaml");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[PATH_NOT_FOUND] Path does not exist: hdfs://example.org:8020/user/ann/data.csv. SQLSTATE: 42K03",
        "[PATH_NOT_FOUND] Path does not exist: hdfs://example.org/user/ann/data.csv.; line 1 pos 14",
        "AnalysisException: Path does not exist: viewfs://example.org/user/ann/data.csv",
        "InvalidInputException: Input path does not exist: hdfs://example.org/user/ann/data.csv\n\tat a.B.c(B.java:1)"
      })
  void aFileBesideTheNotebookIsSaidToBeLocal(String report) throws IOException {
    assertThat(explain(report)).doesNotContain("this machine");
    Path file = create("data.csv");
    assertThat(explain(report))
        .contains("data.csv is on this machine", "\n  hdfs dfs -put " + file + " /user/ann/\n");
  }

  @Test
  void soIsOneThatIsNamedByAPatternAWholePathOrAUri() throws IOException {
    String missing = "Path does not exist: hdfs://example.org";
    Path file = create("in/my data.csv");
    assertThat(explain(missing + "/user/ann/in/*.csv."))
        .contains("-mkdir -p /user/ann/in/ && hdfs dfs -put " + folder + "/in/*.csv /user/ann/in/");
    assertThat(explain(missing + file + ". SQLSTATE: 42K03"))
        .contains("-put '" + file + "' " + folder + "/in/");
    assertThat(explain("java.io.FileNotFoundException: File file:" + file + " does not exist"))
        .contains(file + " is on this machine only, and each executor");
    assertThat(explain(missing + "/user/ann/in/[.csv")).doesNotContain("this machine");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "java.lang.Double|INT|double|Declare it as double. Or, in R, convert it with as.integer(), or write 1L for 1.",
        "java.lang.Integer|DOUBLE|int|Declare it as int. Or, in R, convert it with as.numeric().",
        "java.sql.Date|STRING|date|Declare it as date. Or, in R, convert it with as.character().",
        "java.lang.Double|BIGINT|double|Declare it as double, and cast it afterwards.",
        "[D|DECIMAL(5,2)|array<...>|Declare it as array<...>, and cast it afterwards."
      })
  void aValueOfTheWrongTypeGetsItsColumnAndBothRemedies(
      String javaClass, String wanted, String given, String remedy) {
    String type = wanted.toLowerCase(Locale.ROOT);
    String rest = " is " + type + " in its schema, and was given a value of type " + given + ".\n";
    assertThat(
            explain(
                "[INVALID_EXTERNAL_TYPE] The external type "
                    + javaClass
                    + " is not valid for the type \""
                    + wanted
                    + "\" at the expression \"getexternalrowfield(assertnotnull(input[0, org.apache.spark.sql.Row, true]), 1, sum(n))\". SQLSTATE: 42K0N"))
        .isEqualTo("Column sum(n)" + rest + remedy);
    assertThat(
            explain(
                "Job aborted: java.lang.RuntimeException: "
                    + javaClass
                    + " is not a valid external type for schema of "
                    + type))
        .isEqualTo("A column" + rest + remedy);
  }

  @Test
  void soDoTheElementsOfAnArray() {
    String cast =
        "java.lang.ClassCastException: class [D cannot be cast to class [Ljava.lang.Object; ([D is in java.base)";
    assertThat(
            explain(cast + "\n\tat a.Generated.serializefromobject_doConsume_0$(Unknown Source)"))
        .endsWith("Declare it as array<double>, or convert the elements.");
    assertThat(explain(cast + "\n\tat org.example.Own.run(Own.java:1)")).isEqualTo(cast);
  }
}
