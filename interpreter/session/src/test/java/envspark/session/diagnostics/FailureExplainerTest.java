package envspark.session.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailureExplainerTest {
  private static final String ERROR = "Error: there is no package called 'data.table'";

  @Test
  void anRFunctionsOwnErrorTakesThePlaceOfAllThatTheDaemonHasPrinted() {
    assertThat(
            FailureExplainer.of(
                "R worker produced errors: Error in library(old)\n\tat org.apache.spark.Runner.read(Runner.scala:1)",
                ERROR))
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
                ERROR))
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
}
