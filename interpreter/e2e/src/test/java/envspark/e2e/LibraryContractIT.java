package envspark.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The real pyspark, SparkR and sparklyr have every internal that the workers use, and the R worker
 * has a safe way without each. No JVM is started. Python's fallbacks have unit tests.
 */
class LibraryContractIT {
  private static final Path WORKERS = World.CHECKOUT.resolve("interpreter/session/src/main");

  private static void assertAllAvailable(Run run) {
    assertThat(run.succeeds().out().lines())
        .hasSizeGreaterThan(2)
        .allSatisfy(line -> assertThat(line).matches(".+\tavailable\t.+"));
  }

  private static Run rscript(Object... arguments) throws Exception {
    Path rscript = World.prefix("r-base=4.5", "r-sparkr", "r-sparklyr").resolve("bin/Rscript");
    return Run.of(
        World.variables(), Stream.concat(Stream.of(rscript), Stream.of(arguments)).toArray());
  }

  private static String afterRenaming(String client, String function, String word, String code)
      throws Exception {
    return rscript(
            World.resource("library_fallbacks.R"),
            WORKERS.resolve("r"),
            client,
            function,
            word,
            code)
        .succeeds()
        .out();
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.3.2", "3.4.1", "3.5.5", "4.0.1", "4.1.2"})
  void pysparkHasEveryCapability(String version) throws Exception {
    Map<String, String> variables = World.variables();
    try (Stream<Path> zips = Files.list(World.spark(version).resolve("python/lib"))) {
      variables.put("PYTHONPATH", zips.map(Path::toString).collect(joining(":")));
    }
    // The only Python that all of them take.
    Path python = World.prefix("python=3.10").resolve("bin/python");

    assertAllAvailable(Run.of(variables, python, WORKERS.resolve("python/envspark_compat.py")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"sparkr", "sparklyr"})
  void theLibrariesOfRHaveEveryCapability(String client) throws Exception {
    assertAllAvailable(
        rscript(WORKERS.resolve("r/compat.R"), WORKERS.resolve("r/" + client + "_compat.R")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          sparkr   | sparkR.sparkContext | AUTH_SECRET | attach    | sparkR.session() | Use sparklyr cells
          sparkr   | invokeJava          | .sparkRCon  | attach    | helpers$spark    | Use sparklyr cells
          sparkr   | connectBackend      | authSecret  | reconnect | spark$gateway <- list(); spark$recover(); sql('select 1') | Spark was asked for
          sparkr   | dataFrame           | sdf         | frames    | spark$table(structure(1, class = 'SparkDataFrame'), 1) | use head()
          sparkr   | dataFrame           | sdf         | frames    | spark$gateway <- list(); spark$plan_again() | make frames again
          sparkr   | gapplyInternal      | schema      | results   | environmentName(environment(namespace$dapplyInternal)) | SparkR
          sparklyr | core_invoke_socket  | monitoring  | attach    | helpers$sc       | Use R cells
          sparklyr | core_invoke_cancel_running | cancelling_all_jobs | cancel | helpers$sc | Spark was asked for
          sparklyr | spark_worker_execute_closure | partition_index | tasks | helpers$sc | Spark was asked for
          sparklyr | spark_worker_apply  | setResultArraySeq | rows | helpers$sc | Spark was asked for
          sparklyr | spark_serialize_rds | createDataFrame | copying | helpers$sc | Spark was asked for
          """)
  void rFallsBackWhereItsLibraryHasChanged(
      String client, String function, String word, String missing, String code, String said)
      throws Exception {
    assertThat(afterRenaming(client, function, word, code))
        .startsWith("missing: " + missing + ".\n")
        .contains(said);
  }

  @Test
  void aResultThatSparkRCannotSendIsRefusedByItsColumn() throws Exception {
    String code =
        """
        returning(data.frame(x = 1.5, y = "text"))
        returning(data.frame(x = 1, y = factor("a")))
        returning(data.frame(x = I(list(1)), y = 1))
        returning(1:2)
        returning(data.frame(x = 1))
        """;

    assertThat(afterRenaming("sparkr", "dataFrame", "no such word", code).lines())
        .containsExactly(
            "missing: .",
            "1.5, text",
            "Column b has the class factor, which SparkR cannot return. Convert it with as.character().",
            "Column a has the class AsIs, which SparkR cannot return. Convert it with unclass().",
            "The function returned a value of class integer. Return a data.frame.",
            "The function returned 1 column(s), and its schema has 2.");
  }
}
