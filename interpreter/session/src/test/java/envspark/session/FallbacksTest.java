package envspark.session;

import static envspark.session.FakeNotebook.env;
import static envspark.session.FakeNotebook.python;
import static envspark.session.FakeNotebook.settings;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.protocol.Replies.Capability;
import envspark.session.api.Cell;
import java.io.IOException;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a session does on a Spark that lacks a capability. */
class FallbacksTest {
  private static final Cell RESTART = settings("command", "restart");

  private final FakeNotebook notebook = new FakeNotebook();

  FallbacksTest() throws Exception {
    notebook.lacking = Set.of(Capability.UPDATE_EXECUTORS);
  }

  @AfterEach
  void noApplicationWasAskedForWhatItLacks() throws IOException {
    notebook.close();
    assertThat(notebook.applications)
        .flatExtracting(application -> application.messages)
        .doesNotContain("Reset", "Update");
  }

  @ParameterizedTest
  @ValueSource(strings = {Capability.RESET_SESSION, Capability.UPDATE_EXECUTORS})
  void aRestartStartsANewApplicationAndSaysWhy(String lacking) {
    notebook.lacking = Set.of(lacking);
    assertThat(notebook.ok(env("a=1"), python("spark"), RESTART))
        .contains("replaced, since envspark cannot " + lacking, "Spark starts again");
    notebook.ok(python("spark"));
    assertThat(notebook.applications).hasSize(2);
  }

  @Test
  void anInstallWaitsForARestart() {
    notebook.ok(env("a=1"), python("spark"));
    assertThat(notebook.fails(python("install b=1")))
        .contains("needs a restart: the changed packages, which envspark cannot send");
    notebook.ok(python("spark"));
    assertThat(notebook.packages).isEqualTo("a=1");
    assertThat(notebook.recorded).containsOnly("a=1");

    notebook.ok(RESTART, python("spark"));
    assertThat(notebook.packages).isEqualTo("a=1 b=1");
    assertThat(notebook.applications)
        .extracting(application -> application.contents.hash())
        .containsExactly("a=1", "a=1 b=1");
  }

  @Test
  void installsThatWaitAddUp() {
    notebook.ok(env("a=1"), python("spark"));
    notebook.fails(python("install b=1"));
    notebook.fails(python("install c=1"));
    notebook.ok(RESTART, python("spark"));
    assertThat(notebook.packages).isEqualTo("a=1 b=1 c=1");
  }

  @Test
  void eachCodeEditFailsOneCellAndWaitsForARestart() {
    notebook.ok(env("a=1"), python("spark"));
    for (notebook.code = 1; notebook.code <= 2; notebook.code++) {
      assertThat(notebook.fails(python("x"))).contains("needs a restart: the edited code");
      notebook.ok(python("spark"));
    }
    assertThat(notebook.workersStarted).isOne();
    assertThat(notebook.ok(settings("command", "status"))).contains("on restart   the edited code");

    notebook.ok(RESTART, python("spark"));
    assertThat(notebook.applications)
        .flatExtracting(application -> application.contents.code())
        .containsExactly("code 0", "code 3");
  }

  @Test
  void anEditThatIsUndoneWaitsNoLonger() {
    notebook.ok(env("a=1"), python("spark"));
    notebook.code = 1;
    notebook.fails(python("x"));
    notebook.code = 0;
    assertThat(notebook.ok(python("x"), settings("command", "status")))
        .doesNotContain("on restart");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anApplicationThatNothingHasUsedIsReplacedAndVariablesStay(boolean stillStarting) {
    notebook.startsSlowly = stillStarting;
    notebook.ok(env("a=1"), python("install b=1"), python("spark"));
    assertThat(notebook.applications)
        .extracting(application -> application.contents.hash())
        .containsExactly("a=1", "a=1 b=1");
    assertThat(notebook.workersStarted).isOne();
  }

  @Test
  void aSqlSettingStillChangesLive() {
    notebook.ok(env("a=1"), python("spark"), settings("s", "spark.sql.x 1"));
    assertThat(notebook.applications)
        .singleElement()
        .matches(only -> only.settings.containsKey("spark.sql.x"));
  }
}
