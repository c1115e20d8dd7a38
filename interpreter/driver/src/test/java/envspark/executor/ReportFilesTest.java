package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.when;

import envspark.driver.support.TaskProperties;
import envspark.driver.support.TaskReport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportFilesTest implements ReportFiles.Driver {
  private final List<String> sent = new ArrayList<>();
  @TempDir Path folder;
  private ReportFiles files;

  @BeforeEach
  void open() {
    files = new ReportFiles(folder.toFile(), this);
  }

  @Override
  public boolean wantsLarge(TaskReport report) {
    return false;
  }

  @Override
  public void send(TaskReport report, byte[] content) {
    sent.add(report.task + " " + report.kind + " " + new String(content, UTF_8));
  }

  private TaskContext start(int id) {
    TaskContext task = FakeTask.of("cell", id);
    files.taskStarted(task);
    return task;
  }

  @Test
  void eachReportGoesWithItsTaskAndNoFileStays() throws Exception {
    TaskContext first = start(1);
    TaskContext second = start(2);
    Files.writeString(folder.resolve("t1.crash"), "");
    Files.writeString(folder.resolve("t1.input"), "x".repeat(TaskReport.SMALL_BYTES + 1));
    Files.writeString(folder.resolve("t2.input"), "of two");
    Files.writeString(folder.resolve("t0.input"), "of a task that is over");
    Files.writeString(folder.resolve("p99999999.profile"), "of R");
    Files.writeString(folder.resolve("p99999999.input.failed"), "of a failed R");
    Files.writeString(folder.resolve("p99999999.slowest~"), "half");

    files.taskEnded(first, false);
    assertThat(sent).containsExactly("1 profile of R");

    files.taskEnded(second, true);
    assertThat(sent)
        .containsExactlyInAnyOrder(
            "1 profile of R", "2 failure ", "2 input of two", "2 input of a failed R");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void rIsToldToProfileWhileSuchATaskRuns() {
    TaskContext task = FakeTask.of("cell", 1);
    when(task.getLocalProperty(TaskProperties.PROFILE)).thenReturn("true");
    files.taskStarted(task);
    files.taskEnded(start(2), false);
    assertThat(folder.resolve("profile")).exists();

    files.taskEnded(task, false);

    assertThat(folder).isEmptyDirectory();
  }
}
