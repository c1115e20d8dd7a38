package envspark.session;

import static envspark.session.FakeNotebook.env;
import static envspark.session.FakeNotebook.python;
import static envspark.session.FakeNotebook.settings;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.application.State;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each kind of change does to a session, and what a refused one leaves. */
class ChangesTest {
  private static final Cell RESTART = settings("command", "restart");

  private final FakeNotebook notebook = new FakeNotebook();

  ChangesTest() throws Exception {}

  @AfterEach
  void close() throws IOException {
    notebook.close();
  }

  @Test
  void codeNeedsAnEnvironment() {
    assertThat(notebook.fails(python("1"))).contains("named no environment");
  }

  @Test
  void anEnvCellStartsSparkAndPythonAndRunningItAgainChangesNothing() {
    notebook.ok(env("a=1"));
    assertThat(notebook.application().state).isEqualTo(State.RUNNING);
    notebook.ok(python("spark"), env("a=1"));
    assertThat(notebook.applications).hasSize(1);
    assertThat(notebook.workersStarted).isOne();
  }

  @Test
  void anEnvCellProbesTheSiteOnceAndAnInstallNotAtAll() {
    notebook.ok(env("a=1"), python("install b=1"));
    assertThat(notebook.siteProbes).isOne();
  }

  @Test
  void editedCodeIsShippedOnceBeforeTheNextCell() {
    notebook.ok(env("a=1"), python("spark"));
    notebook.code++;
    assertThat(notebook.ok(python("x")))
        .contains("shipped the edited code, on the driver and every");
    assertThat(notebook.ok(python("x"))).isEmpty();
    assertThat(notebook.application().contents.code()).containsExactly("code 1");
  }

  @ParameterizedTest
  @CsvSource({
    "r-base=4 b=1, r-base=4 b=2, true",
    "r-base=4 b=1, r-base=4, true",
    "r-base=4 b=1, r-base=4 b=1 c=1, false",
    "b=1, b=2, false"
  })
  void resultsOfRAreDroppedWhenAPackageBesideItMovesOrGoes(
      String before, String after, boolean dropped) {
    notebook.ok(env(before), python("spark"), env(after));
    assertThat(notebook.application().messages.contains("DropResults")).isEqualTo(dropped);
  }

  @Test
  void anUntestedSparkIsNamedOnceInASession() {
    notebook.untestedNotice = Optional.of("untested");
    assertThat(notebook.ok(env("a=1"), python("spark"))).contains("untested");
    assertThat(notebook.ok(settings("command", "stop"), python("spark")))
        .contains("application started")
        .doesNotContain("untested");
  }

  @Test
  void aMisspeltSettingIsNamedAsSoonAsThereIsASparkToAsk() {
    assertThat(notebook.ok(settings("early", "spark.executor.memroy 2g"))).isEmpty();
    assertThat(notebook.ok(env("a=1"))).containsOnlyOnce("spark.executor.memroy is misspelt");
    assertThat(notebook.ok(python("spark spark.memroy 1"))).contains("spark.memroy is misspelt");
    assertThat(notebook.fails(settings("late", "spark.driver.memroy 2g")))
        .contains("spark.driver.memroy is misspelt", "Correct the name")
        .doesNotContain("needs a restart");
    assertThat(notebook.ok(RESTART)).doesNotContain("misspelt");
  }

  @Test
  void aWidgetsMessageAloneIsNothingToLose() {
    notebook.ok(env("a=1"));
    assertThat(notebook.session.deliver(Json.object(), notebook.output())).isTrue();
    notebook.ok(env("a=2"));
  }

  @Test
  void aFailedFirstBuildEndsTheDriverThatWasLaunchedForIt() {
    assertThat(notebook.fails(env("typo=1"))).contains("cannot be solved");
    assertThat(notebook.application().closed).isTrue();
    assertThat(notebook.recorded).isEmpty();
  }

  @Test
  void anAddedPackageReachesTheApplicationInUse() {
    assertThat(notebook.ok(env("a=1"), python("spark"), env("a=1 b=1")))
        .contains("added b 1, on the driver and every executor");
    assertThat(notebook.applications)
        .singleElement()
        .matches(only -> only.contents.hash().equals("a=1 b=1"));
  }

  @Test
  void aPackageThatIsNotLoadedMovesAndGoesWhileVariablesStay() {
    notebook.ok(env("a=1 b=1 c=1"), python("spark"));
    assertThat(notebook.ok(env("a=1 b=2 c=1")))
        .contains("changed b 1 -> 2, on the driver and every executor");
    assertThat(notebook.ok(python("remove c"))).contains("removed c 1", "take out of");
    assertThat(notebook.applications)
        .singleElement()
        .matches(only -> only.contents.hash().equals("a=1 b=2"));
    assertThat(notebook.workersStarted).isOne();
  }

  @Test
  void whatCannotBeRemovedIsNamedAndStays() {
    notebook.ok(env("a=1 needed=1"));
    assertThat(notebook.fails(python("remove b"))).contains("b is not installed");
    assertThat(notebook.fails(python("remove needed"))).contains("other packages need it");
    assertThat(notebook.recorded).containsExactly("a=1 needed=1");
  }

  @Test
  void aRestartKeepsTheApplicationAndAStopEndsIt() {
    assertThat(notebook.ok(env("a=1"), python("spark"), RESTART)).contains("The application stays");
    assertThat(notebook.workersStarted).isEqualTo(2);
    assertThat(notebook.applications).singleElement().matches(only -> !only.closed);
    notebook.ok(settings("command", "stop"));
    assertThat(notebook.application().closed).isTrue();
  }

  @Test
  void anUnusedApplicationIsReplacedAndVariablesStay() {
    notebook.ok(
        env("a=1"),
        python("x"),
        settings("s", "spark.executor.memory 2g"),
        env("a=1 b=1"),
        python("spark"));
    assertThat(notebook.application().settings).containsEntry("spark.executor.memory", "2g");
    assertThat(notebook.application().contents.hash()).isEqualTo("a=1 b=1");
    assertThat(notebook.workersStarted).isOne();
  }

  @Test
  void withNothingToLoseAnyChangeIsMadeAtOnce() {
    assertThat(notebook.ok(env("a=1"), env("a=2"))).doesNotContain("restart");
    notebook.ok(python("spark"));
    assertThat(notebook.applications)
        .singleElement()
        .matches(only -> only.contents.hash().equals("a=2"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "a=2 b=1 | a 1 -> 2, which this notebook has already loaded | 1",
        "b=1 | a 1 removed, which this notebook has already loaded | 1",
        "a=1 b=1 r-base=4 | r-base 4 added | 2"
      })
  void aChangeThatNeedsARestartWaitsForOneAndWritesNoLock(
      String packages, String why, int applications) {
    notebook.ok(env("a=1 b=1"), python("spark"));
    assertThat(notebook.fails(env(packages))).contains("needs a restart: " + why + ".");
    assertThat(notebook.ok(settings("command", "status"))).contains("on restart   " + why);
    notebook.ok(python("x"));
    assertThat(notebook.packages).isEqualTo("a=1 b=1");
    assertThat(notebook.recorded).containsOnly("a=1 b=1");
    notebook.ok(RESTART, python("spark"));
    assertThat(notebook.packages)
        .isEqualTo(packages)
        .isEqualTo(notebook.application().contents.hash());
    assertThat(notebook.applications).hasSize(applications);
    assertThat(notebook.recorded).endsWith(packages);
  }

  @Test
  void theRestartOptionAppliesWhatElseWasWaiting() {
    notebook.ok(env("a=1"), python("spark"));
    notebook.fails(settings("s", "spark.executor.memory 2g"));
    assertThat(notebook.ok(Cell.of(Cell.Kind.ENV, Map.of("restart", "true"), "a=2")))
        .contains("restarted for: a 1 -> 2");
    assertThat(notebook.application().settings).containsEntry("spark.executor.memory", "2g");
  }

  @Test
  void aRefusedInstallBlocksNothingAndALaterOneTakesItsPlace() {
    notebook.ok(env("a=1"), python("spark"));
    assertThat(notebook.fails(python("install a=2"))).contains("needs a restart: a 1 -> 2");
    notebook.ok(
        settings("s", "spark.sql.x 1"), python("install b=1"), env("a=1"), RESTART, python("x"));
    assertThat(notebook.packages).isEqualTo("a=1 b=1");
  }

  @Test
  void aRefusedInstallNeverDisplacesAnEditedEnvironment() {
    notebook.ok(env("a=1"), python("x"));
    notebook.fails(env("a=2"));
    assertThat(notebook.fails(python("install a=3"))).contains("install again");
    notebook.ok(RESTART, python("x"));
    assertThat(notebook.packages).isEqualTo("a=2");
  }

  @Test
  void installsLastUntilTheEnvCellIsEdited() {
    notebook.ok(env("a=1"), python("install b=1"), RESTART, python("x"));
    assertThat(notebook.packages).isEqualTo("a=1 b=1");
    assertThat(notebook.ok(env("a=1 c=1"))).contains("added c 1; removed b 1");
  }

  @Test
  void aSqlSettingChangesLiveAndAWrongValueLeavesNoTrace() {
    notebook.ok(env("a=1"), python("spark"), settings("s", "spark.sql.x 1"));
    assertThat(notebook.fails(settings("s", "spark.sql.x wrong"))).contains("is wrong");
    assertThat(notebook.applications)
        .singleElement()
        .matches(only -> only.settings.equals(Map.of("spark.sql.x", "1")));
    notebook.ok(RESTART, python("spark"));
    assertThat(notebook.applications)
        .singleElement()
        .matches(only -> only.settings.equals(Map.of("spark.sql.x", "1")));
  }

  @Test
  void aRefusedSettingGivesWayToALaterCell() {
    notebook.ok(settings("first", "spark.executor.memory 1g"), env("a=1"), python("spark"));
    assertThat(notebook.fails(settings("second", "spark.executor.memory 2g\nspark.sql.x 1")))
        .contains("needs a restart: spark.executor.memory.");
    assertThat(notebook.application().settings).doesNotContainKey("spark.sql.x");
    notebook.ok(settings("third", "spark.executor.memory 1g"), RESTART, python("spark"));
    assertThat(notebook.application().settings)
        .isEqualTo(Map.of("spark.executor.memory", "1g", "spark.sql.x", "1"));
  }

  @Test
  void settingsFromCodeApplyAsTheFirstUseAndEndWithTheVariables() {
    assertThat(
            notebook.ok(
                env("a=1"), settings("command", "status"), python("spark spark.app.name mine")))
        .doesNotContain("not applied");
    assertThat(notebook.application().settings).containsEntry("spark.app.name", "mine");
    assertThat(notebook.ok(python("spark spark.app.name other")))
        .contains("not applied", "spark.app.name");
    notebook.ok(RESTART);
    assertThat(notebook.application().settings).isEmpty();
  }

  @Test
  void settingsFromCodeThatFailAStartAreForgotten() {
    notebook.ok(env("a=1"));
    assertThat(notebook.fails(python("spark spark.yarn.queue nope"))).contains("did not start");
    notebook.ok(python("spark"));
  }

  @Test
  void aCellThatJupyterHasDeletedLosesItsSettingsAtARestart() {
    notebook.ok(settings("s", "spark.sql.x 1"), env("a=1"));
    notebook.deleted = List.of("s");
    assertThat(notebook.ok(RESTART)).contains("deleted cells: spark.sql.x");
    notebook.ok(python("spark"));
    assertThat(notebook.application().settings).isEmpty();
  }

  @Test
  void whatStandsAboveACellIsRestoredOnceAndInOrder() {
    notebook.note =
        List.of(
            settings("one", "spark.sql.x 1"),
            env("a=0").withId("old"),
            env("a=1"),
            settings("command", "stop"),
            settings("two", "spark.sql.x 2"),
            python("spark"),
            settings("below", "spark.sql.x 3"));
    assertThat(notebook.ok(python("spark")))
        .contains("restored from a session paragraph", "a=1 | 1 package", "restored from the env")
        .doesNotContain("a=0", "stopped");
    assertThat(notebook.application().settings).isEqualTo(Map.of("spark.sql.x", "2"));
    assertThat(notebook.ok(python("spark"))).isEmpty();
  }

  @Test
  void aCellNeverRunsWithoutASettingAboveItThatCannotBeRestored() {
    notebook.note = List.of(env("a=1"), settings("s", "envspark.row 5"), python("x"));
    assertThat(List.of(notebook.fails(python("x")), notebook.fails(python("x"))))
        .allMatch(text -> text.contains("cannot be restored") && text.contains("envspark.rows"));
  }

  @Test
  void aParagraphThatWasWrittenLaterIsNotRunUnasked() {
    notebook.note = List.of(env("a=1"), python("spark"));
    notebook.ok(env("a=1"));
    notebook.note = List.of(env("a=1"), settings("draft", "spark.sql.x 1"), python("spark"));
    notebook.ok(python("spark"));
    assertThat(notebook.application().settings).isEmpty();
  }

  @Test
  void anEditedFileIsAppliedByTheNextCellAndARefusedOneBlocksNoOthers(@TempDir Path folder)
      throws IOException {
    Path file = Files.writeString(folder.resolve("environment.yml"), "a=1");
    notebook.ok(Cell.of(Cell.Kind.ENV, Map.of("file", file.toString()), ""), python("spark"));

    Files.writeString(file, "a=1 b=1");
    assertThat(notebook.ok(python("1"))).contains("added b 1, on the driver and every executor");
    assertThat(notebook.ok(python("1"))).isEmpty();

    Files.writeString(file, "a=1 typo=1");
    assertThat(notebook.fails(python("1"))).contains("file has changed", "typo cannot be solved");
    notebook.ok(python("1"), RESTART);
    assertThat(notebook.fails(python("1"))).contains("typo cannot be solved");
    notebook.ok(python("1"));

    Files.writeString(file, "a=2");
    assertThat(notebook.fails(python("1"))).contains("needs a restart");
    notebook.ok(python("1"));
    assertThat(notebook.packages).isEqualTo("a=1 b=1");
    notebook.ok(RESTART, python("1"));
    assertThat(notebook.packages).isEqualTo("a=2");
  }
}
