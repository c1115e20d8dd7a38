package envspark.session;

import static envspark.session.FakeNotebook.env;
import static envspark.session.FakeNotebook.python;
import static envspark.session.FakeNotebook.settings;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.session.api.Cell;
import envspark.session.api.Hidden;
import envspark.session.api.Output;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a session does with the code that an editor sends beside the user's cells. */
class HiddenRequestsTest {
  private static final Cell RESTART = settings("command", "restart");

  private final FakeNotebook notebook = new FakeNotebook();

  HiddenRequestsTest() throws Exception {}

  @AfterEach
  void close() throws IOException {
    notebook.close();
  }

  private String hidden(Cell cell, Hidden purpose, boolean succeeds) {
    Output output = notebook.output();
    assertThat(notebook.session.runHidden(cell, purpose, output))
        .as("%s", output)
        .isEqualTo(succeeds);
    return output.toString();
  }

  @ParameterizedTest
  @EnumSource(Hidden.class)
  void nothingIsBuiltOrStarted(Hidden purpose) {
    assertThat(hidden(python("spark"), purpose, purpose != Hidden.AWAITED)).isNotEmpty();
    assertThat(hidden(env("a=1"), purpose, false)).contains("store_history");
    assertThat(notebook.recorded).isEmpty();
    assertThat(notebook.applications).isEmpty();
    assertThat(notebook.workersStarted).isZero();
  }

  @Test
  void eachNewPythonRunsTheSetUpOnceAndNothingElse() {
    hidden(python("early"), Hidden.UNATTENDED, true);
    hidden(python("look"), Hidden.LOOK, true);
    notebook.ok(env("a=1"));
    hidden(python("warm"), Hidden.UNATTENDED, true);
    notebook.ok(python("one"));
    hidden(python("late"), Hidden.UNATTENDED, true);
    hidden(python("file"), Hidden.SETUP, true);
    notebook.ok(python("two"), RESTART, python("three"));
    assertThat(String.join(" ", notebook.ran))
        .isEqualTo("early warm one late file two early warm file three");
  }

  @Test
  void onlyAwaitedCodeMakesAChangeWaitForARestart() {
    notebook.ok(env("a=1"));
    hidden(python("look"), Hidden.LOOK, true);
    hidden(python("setup"), Hidden.SETUP, true);
    notebook.ok(env("a=2"));
    hidden(python("mine"), Hidden.AWAITED, true);
    assertThat(notebook.fails(env("a=3"))).contains("restart");
  }

  @Test
  void anEditIsLeftToTheNextCellAndAwaitedCodeIsToldSo() {
    notebook.ok(env("a=1"), python("one"));
    notebook.code++;
    assertThat(hidden(python("look"), Hidden.LOOK, true)).isEmpty();
    assertThat(hidden(python("mine"), Hidden.AWAITED, true)).contains("only a cell reloads it");
  }

  @Test
  void theNextCellHearsThatPythonDied() {
    notebook.ok(env("a=1"), python("one"));
    hidden(python("die"), Hidden.LOOK, false);
    assertThat(hidden(python("names"), Hidden.LIST_VARIABLES, true)).isEqualTo("[]\n");
    assertThat(notebook.ok(python("two"))).contains("hidden request", "was killed");
    assertThat(notebook.ok(python("three"))).isEmpty();
  }

  @Test
  void rRunsOnlyOnceACellHasStartedItAndCannotStartSpark() {
    Cell plain = Cell.of(Cell.Kind.R, Map.of(), "plain");
    notebook.ok(env("r-base=4"));
    hidden(plain, Hidden.UNATTENDED, false);
    notebook.ok(plain);
    hidden(plain, Hidden.UNATTENDED, true);
    assertThat(hidden(Cell.of(Cell.Kind.R, Map.of(), "spark"), Hidden.AWAITED, false))
        .contains("cannot start Spark");
  }
}
