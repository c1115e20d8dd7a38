package envspark.driver.udfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.driver.support.TaskReport;
import envspark.launch.protocol.ToDriver;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailedInputsTest {
  private final FailedInputs inputs = new FailedInputs();
  @TempDir Path folder;

  @BeforeEach
  void onYarn() {
    inputs.follow("yarn", "4");
  }

  private static TaskReport task(int stage, int id, int attempt) {
    return new TaskReport("input", stage, id, attempt, "1");
  }

  private void fail(TaskReport task, String error, String rows) {
    String header =
        "{\"language\": \"R\", \"error\": \"%s\", \"hint\": \"hint of %s\", \"kept\": %s}\n"
            .formatted(error, task.task, !rows.isEmpty());
    inputs.read(task, (header + rows).getBytes(UTF_8));
  }

  private static String report(int stage, int id, String error) {
    return "Lost task 0.3 in stage %d.0 (TID %d) (node executor 1): %s".formatted(stage, id, error);
  }

  private String saved(String language) throws Exception {
    inputs.save(new ToDriver.SaveFailedInput(language, folder + "/input"));
    return Files.readAllLines(folder.resolve("input")).get(1);
  }

  @Test
  void theInputIsThatOfTheTaskInTheReportWhateverFailsLater() throws Exception {
    fail(task(2, 7, 3), "boom", "first");
    fail(task(2, 8, 3), "boom", "second");

    assertThat(inputs.choose(report(2, 8, "boom")).orElseThrow().hint).isEqualTo("hint of 8");
    fail(task(2, 9, 3), "boom", "third");

    assertThat(saved("R")).isEqualTo("second");
  }

  @Test
  void theErrorCountsForMoreThanTheTaskThatBroughtIt() throws Exception {
    fail(task(2, 7, 3), "no setosa", "setosa");
    fail(task(2, 8, 3), "no virginica", "virginica");

    inputs.choose(report(2, 8, "no setosa"));

    assertThat(saved("R")).isEqualTo("setosa");
  }

  @Test
  void aTaskThatFailsWithoutAnInputLeavesNoneButAMistakeInAQueryKeepsIt() throws Exception {
    fail(task(2, 7, 3), "boom", "rows");
    assertThat(inputs.choose("Column x does not exist")).isEmpty();
    assertThat(saved("R")).isEqualTo("rows");

    assertThat(inputs.choose(report(3, 9, "boom"))).isEmpty();

    assertThatThrownBy(() -> saved("R")).hasMessageStartingWith("There is no failed input.");
  }

  @Test
  void afterACaughtErrorItIsThatOfTheAttemptWhichEndedTheJob() throws Exception {
    fail(task(1, 1, 3), "boom", "older stage");
    fail(task(2, 5, 2), "boom", "tried again");
    fail(task(2, 6, 3), "boom", "fatal");
    fail(task(2, 7, 3), "boom", "too late");

    assertThat(saved("R")).isEqualTo("fatal");
    assertThatThrownBy(() -> saved("Python")).hasMessageContaining("is in R.");
    inputs.forget();
    assertThatThrownBy(() -> saved("R")).hasMessageStartingWith("There is no failed input.");
  }

  @Test
  void aLaterFailureThatNoCellShowsLeavesNoOlderInput() throws Exception {
    fail(task(2, 7, 3), "boom", "rows");
    inputs.failedIn(2);
    assertThat(saved("R")).isEqualTo("rows");

    inputs.failedIn(3);

    assertThatThrownBy(() -> saved("R")).hasMessageStartingWith("There is no failed input.");
  }

  @Test
  void anInputThatWasNotKeptSaysWhy() {
    fail(task(2, 7, 3), "boom", "");
    assertThatThrownBy(() -> saved("R")).hasMessage("hint of 7");
  }

  @Test
  void onlyAFewLargeInputsOfLastAttemptsAreFetched() {
    assertThat(inputs.wantsLarge(task(2, 1, 2))).isFalse();
    assertThat(inputs.wantsLarge(task(2, 2, 3))).isTrue();
    assertThat(inputs.wantsLarge(task(2, 3, 3))).isTrue();
    assertThat(inputs.wantsLarge(task(2, 4, 3))).isFalse();

    inputs.follow("local[2]", "4");
    assertThat(inputs.wantsLarge(task(3, 5, 0))).isTrue();
    inputs.follow("local[2, 3]", "4");
    assertThat(inputs.wantsLarge(task(4, 6, 1))).isFalse();
  }
}
