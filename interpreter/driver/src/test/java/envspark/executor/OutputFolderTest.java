package envspark.executor;

import static envspark.launch.protocol.FromDriver.Printed.MOST_LINES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.protocol.FromDriver;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutputFolderTest {
  private static final String LIVE_R = "p" + ProcessHandle.current().pid();

  /** Linux has no process id as high as this. */
  private static final String ENDED_R = "p99999999";

  private final PrintStream stderr = System.err;
  private final ByteArrayOutputStream log = new ByteArrayOutputStream();
  private final List<String> lines = new ArrayList<>();
  private final List<String> errors = new ArrayList<>();
  @TempDir Path folder;
  private OutputFolder output;
  private long omitted;

  @BeforeEach
  void open() {
    System.setErr(new PrintStream(log, true, UTF_8));
    output =
        new OutputFolder(
            folder.toFile(),
            message -> {
              if (message instanceof FromDriver.Printed printed) {
                assertThat(printed.lines.size() + printed.more).isPositive();
                lines.addAll(printed.lines);
                omitted += printed.more;
              } else {
                errors.add(((FromDriver.RError) message).log);
              }
            });
  }

  @AfterEach
  void restoreStderr() {
    System.setErr(stderr);
  }

  private TaskContext start(String cell, int id) {
    TaskContext task = FakeTask.of(cell, id);
    output.taskStarted(task);
    return task;
  }

  private void print(String file, String text) throws IOException {
    Files.writeString(folder.resolve(file), text, CREATE, APPEND);
  }

  @Test
  void wholeLinesAreSentAtOnceAndTheRestWhenTheirOwnTaskEnds() throws Exception {
    TaskContext first = start("cell", 1);
    TaskContext second = start("cell", 2);
    print("t1~one", "whole\npart");
    output.sendNewLines();
    output.taskEnded(second);
    assertThat(lines).containsExactly("[one] whole");

    print("t1~one", "ial");
    output.taskEnded(first);

    assertThat(lines).containsExactly("[one] whole", "[one] partial");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void theTasksOfACellShareOneAllowanceAndTheLogHasEverything() throws Exception {
    for (int id = 1; id <= 3; id++) {
      TaskContext task = start("cell", id);
      print("t" + id + "~task", "row\n".repeat(MOST_LINES - 1));
      output.taskEnded(task);
    }
    assertThat(lines).hasSize(MOST_LINES);
    assertThat(omitted).isEqualTo(2 * MOST_LINES - 3);
    assertThat(log.toString(UTF_8)).isEqualTo("row\n".repeat(3 * MOST_LINES - 3));

    TaskContext next = start("next cell", 4);
    print("t4~task", "again\n");
    output.taskEnded(next);

    assertThat(lines).endsWith("[task] again");
  }

  @Test
  void anRFileIsKeptUntilItsProcessHasEnded() throws Exception {
    TaskContext task = start("cell", 1);
    start("cell", 2);
    print(LIVE_R + "~alive", "whole\npart");
    print(ENDED_R + "~ended", "last words");

    output.taskEnded(task);

    assertThat(lines).containsExactlyInAnyOrder("[alive] whole", "[ended] last words");
    assertThat(folder.toFile().list()).containsExactly(LIVE_R + "~alive");
  }

  @Test
  void theOutputOfRIsLabelledWithTheTaskIfOnlyOneIsRunning() throws Exception {
    output.taskEnded(start("cell", 1));
    TaskContext task = start("cell", 3);
    print(ENDED_R + "~task in process 99999999", "hello\n");

    output.taskEnded(task);

    assertThat(lines).containsExactly("[stage 7, task 3] hello");
  }

  @Test
  void anErrorOfRIsSentOnceAndOnlyAfterAFailure() throws Exception {
    print("1.error", "Error: boom");
    print("2.error", "");
    output.taskEnded(start("cell", 1));
    assertThat(errors).isEmpty();

    output.sendRErrors(0);
    output.sendRErrors(0);

    assertThat(errors).containsExactly("Error: boom");
    assertThat(folder.toFile().list()).containsExactly("2.error");
  }

  @Test
  void aCrashOfRBecomesAnErrorWithoutRowsWhereverItsTextIsCut() throws Exception {
    String text =
        """
        before

         *** caught segfault ***
        address (nil), cause 'memory not mapped'

        Traceback:
         1: pkg::native(x)
         2: (function (d) g(d))(list(name = "secret"))
         3: fit("secret")
         4: envspark_function(arguments[[1L]])
         5: envspark_function(arguments[[1L]])
         6: compute(mode)
        An irrecoverable exception occurred. R is aborting now ...
        """;
    for (int cut = 0; cut < text.length(); cut++) {
      TaskContext task = start("cell " + cut, cut);
      String file = "p" + ProcessHandle.current().pid() + "~task " + cut;
      print(file, text.substring(0, cut));
      output.sendNewLines();
      print(file, text.substring(cut));
      output.taskEnded(task);
      output.sendRErrors(0);
    }

    assertThat(errors)
        .hasSize(text.length())
        .containsOnly(
            """
            R crashed: segfault at address (nil), cause 'memory not mapped'.
            Call stack:
              1: your function
              2: fit(...)
              3: FUN(...)
              4: pkg::native(...)
            The fault is in native code, most likely that of the last call.""");
    assertThat(lines + log.toString(UTF_8)).contains("before").doesNotContain("secret");
  }

  @Test
  void aCrashThatIsCutShortIsStillAnError() throws Exception {
    TaskContext task = start("cell", 1);
    print(ENDED_R + "~task 1", " *** caught bus error ***\n\nTraceback:\n 1: f(\"secret");
    output.taskEnded(task);
    output.sendRErrors(0);

    assertThat(errors).singleElement().asString().startsWith("R crashed: bus error.");
    assertThat(errors + "" + lines + log.toString(UTF_8)).doesNotContain("secret");
  }

  @Test
  void outputThatCannotBeSentIsInTheLog() throws Exception {
    output =
        new OutputFolder(
            folder.toFile(),
            message -> {
              throw new IOException("no driver");
            });
    TaskContext task = start("cell", 1);
    print("t1~one", "hello\n");

    output.taskEnded(task);

    assertThat(log.toString(UTF_8)).startsWith("hello\n").contains("no driver");
  }
}
