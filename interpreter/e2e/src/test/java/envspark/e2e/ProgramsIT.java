package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Programs that start Spark in their usual way, under {@code envspark exec}. */
@Order(12)
class ProgramsIT {
  private static final String APPLICATION = "application_\\d+_\\d+";

  private static List<MatchResult> inThePage(String pattern) throws Exception {
    return Pattern.compile(pattern)
        .matcher(Files.readString(World.CHECKOUT.resolve("docs/editors.md")))
        .results()
        .toList();
  }

  private static Run exec(Path folder, Object... arguments) throws Exception {
    ProcessBuilder command = World.command(Cluster.shared().variables(), arguments);
    return Run.of(command.directory(folder.toFile()));
  }

  @Test
  void theProjectInTheDocsRunsOnYarn() throws Exception {
    Path folder = World.folder();
    for (MatchResult file : inThePage("(?s)\n`([\\w.]+)`:\n\n```\\w+\n(.*?)```")) {
      World.write(folder.resolve(file.group(1)), file.group(2));
    }
    Files.writeString(
        folder.resolve("species.R"),
        Files.readString(folder.resolve("species.R"))
            + """
            me <- Sys.getpid()
            ctrl_c <- function(x) { tools::pskill(me, tools::SIGINT); Sys.sleep(1.5) }
            tryCatch(spark.lapply(1, ctrl_c), interrupt = function(e) cat("interrupted\\n"))
            cat("then", collect(sql("select 7"))[[1]], "\\n")
            inner <- function(x) stop("no ", x)
            spark.lapply(1, function(x) { cat("about to fail\\n"); inner(x) })
            """);
    List<MatchResult> commands = inThePage("\nenvspark (exec .* --slim .*)");

    Run tests = exec(folder, (Object[]) commands.get(0).group(1).split(" ")).succeeds();
    assertThat(tests.out()).contains("1 passed");
    assertThat(tests.err()).contains("| yarn |").containsPattern("task \\d+] pricing 10 km");

    Run script = exec(folder, (Object[]) commands.get(1).group(1).split(" "));
    assertThat(script.exit()).isEqualTo(1);
    assertThat(script.out())
        .as(script.err())
        .containsPattern("virginica +6.9")
        .contains("interrupted\nthen 7");
    assertThat(script.err())
        .contains("] about to fail", ": inner(x)\n")
        .containsOnlyOnce("On an executor:\nError: no 1\nCall stack:\n  1: your function");
    Cluster.shared().awaitEnd(World.find(APPLICATION, script.err()));
  }

  @Test
  void sessionsInTurnHaveTheirOwnSettingsAndTheLastEndsWithAKilledProgram() throws Exception {
    Path folder = World.folder();
    Run killed =
        exec(
            folder,
            "exec",
            "--env",
            World.write(folder.resolve("environment.yml"), World.PYTHON_ONLY),
            "--conf",
            "spark.sql.shuffle.partitions=7",
            "--",
            "python",
            World.resource("sessions_in_turn.py"));
    assertThat(killed.exit()).as(killed.err()).isEqualTo(128 + 9);
    ProcessHandle child =
        ProcessHandle.of(Long.parseLong(World.find("child (\\d+)", killed.out()))).orElseThrow();
    try {
      assertThat(killed.out()).contains("Use yarn or local[*].", "left the streams");
      Cluster.shared().awaitEnd(World.find(APPLICATION, killed.out()));
    } finally {
      child.destroyForcibly();
    }
  }

  @Test
  void sparklyrHasItsOwnConfigAndCtrlCAndItsDisconnectEndsTheApplication() throws Exception {
    Path folder = World.folder();
    World.write(folder.resolve("config.yml"), "default:\n  spark.sql.shuffle.partitions: 5\n");
    Run run =
        exec(
            folder,
            "exec",
            "--env",
            World.write(folder.resolve("environment.yml"), RIT.SPEC),
            "--slim",
            "--",
            "Rscript",
            "--vanilla",
            "-e",
            """
            sc <- sparklyr::spark_connect(master = "yarn")
            print(sparklyr::spark_session_config(sc)$spark.sql.shuffle.partitions)
            where <- function(rows) { cat("in a task\\n"); data.frame(home = R.home()) }
            print(dplyr::pull(sparklyr::spark_apply(sparklyr::sdf_len(sc, 1, 1), where, columns = c(home = "character"))))
            ctrl_c <- function(rows, caller) { tools::pskill(caller, tools::SIGINT); Sys.sleep(60); cat("ran on\\n"); rows }
            job <- sparklyr::spark_apply(sparklyr::sdf_len(sc, 1, 1), ctrl_c, context = Sys.getpid(), columns = c(id = "integer"), memory = FALSE)
            tryCatch(dplyr::collect(job), interrupt = function(e) cat("interrupted\\n"))
            invisible(gc())
            cat("then", sparklyr::sdf_nrow(sparklyr::sdf_len(sc, 7)), "\\n")
            sparklyr::spark_disconnect(sc)
            sc <- sparklyr::spark_connect("local[1]")
            print(sparklyr::invoke(sparklyr::spark_context(sc), "master"))
            try(sparklyr::invoke_static(sc, "java.lang.System", "exit", 3L))
            """
                .strip()
                .replace('\n', ';'));
    assertThat(run.succeeds().out())
        .contains("\"5\"", "interrupted\nthen 7", "\"local[1]\"")
        .doesNotContain(World.CACHE.toString());
    assertThat(run.err())
        .contains("] in a task", "The Spark driver has ended.")
        .doesNotContain("] ran on");
  }
}
