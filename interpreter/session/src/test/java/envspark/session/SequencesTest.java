package envspark.session;

import static envspark.session.FakeNotebook.env;
import static envspark.session.FakeNotebook.python;
import static envspark.session.FakeNotebook.settings;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.application.State;
import envspark.session.api.Cell;
import envspark.session.api.Output;
import envspark.session.settings.Settings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** What must hold after any sequence of cells. */
class SequencesTest {
  private static final Cell END_APPLICATION = python("the application ends");

  @Provide
  Arbitrary<List<Cell>> sequences() {
    return Arbitraries.of(
            env("a=1"),
            env("a=2"),
            env("a=1 b=1"),
            env("a=1 b=2"),
            env("typo=1"),
            python("x"),
            python("spark"),
            python("install c=1"),
            python("install a=3"),
            python("install typo=1"),
            python("die"),
            settings("sql", "spark.sql.x 1"),
            settings("sql", "spark.sql.x 2"),
            settings("sql", ""),
            settings("memory", "spark.executor.memory 2g"),
            settings("memory", ""),
            settings("command", "restart"),
            settings("command", "stop"),
            END_APPLICATION)
        .list()
        .ofMinSize(4)
        .ofMaxSize(14);
  }

  @Property(seed = "14", tries = 120)
  void driverAndExecutorsHaveWhatWasLastAcceptedAndARefusalChangesNothing(
      @ForAll("sequences") List<Cell> cells) throws Exception {
    try (FakeNotebook notebook = new FakeNotebook()) {
      notebook.ok(env("a=1"), python("x"));
      Map<String, String> accepted = new HashMap<>();
      Map<String, String> waiting = new HashMap<>();
      boolean hasVariables = true;
      for (Cell cell : cells) {
        if (cell.equals(END_APPLICATION)) {
          notebook.application().state = State.ENDED;
          continue;
        }
        int locks = notebook.recorded.size();
        int workers = notebook.workersStarted;
        Output output = notebook.output();
        boolean succeeded = notebook.session.run(cell, output);
        if (!succeeded) {
          assertThat(output.toString())
              .containsPattern("needs a restart|cannot be solved|was killed");
          assertThat(notebook.recorded).hasSize(locks);
        }
        if (cell.isCommand()) {
          accepted.putAll(waiting);
          waiting.clear();
          hasVariables = false;
        } else if (cell.kind() == Cell.Kind.PYSPARK) {
          hasVariables = true;
        } else if (hasVariables) {
          assertThat(notebook.workersStarted).as("no restart unasked").isEqualTo(workers);
        }
        if (cell.kind() == Cell.Kind.SESSION && !cell.isCommand()) {
          waiting.remove(cell.id());
          (succeeded ? accepted : waiting).put(cell.id(), cell.body());
        }
      }
      notebook.ok(python("spark"));
      assertThat(notebook.packages)
          .isEqualTo(notebook.application().contents.hash())
          .isEqualTo(notebook.recorded.get(notebook.recorded.size() - 1));
      assertThat(notebook.application().settings)
          .isEqualTo(Settings.parse(String.join("\n", accepted.values())));
    }
  }
}
