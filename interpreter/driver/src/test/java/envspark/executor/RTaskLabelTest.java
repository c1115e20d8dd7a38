package envspark.executor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import java.util.Arrays;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.Test;

class RTaskLabelTest {
  private static final String UNKNOWN = "task in process 99";

  private static TaskContext task(int partition, int attemptNumber) {
    TaskContext task = mock(TaskContext.class);
    when(task.stageId()).thenReturn(5);
    when(task.partitionId()).thenReturn(partition);
    when(task.attemptNumber()).thenReturn(attemptNumber);
    return task;
  }

  private static String label(String own, TaskContext... running) {
    return RTaskLabel.of(own, Arrays.asList(running));
  }

  @Test
  void theOnlyTaskIsNamedAndARetryIsMarkedAsPythonsIs() {
    assertThat(label(UNKNOWN, task(3, 0))).isEqualTo("stage 5, task 3");
    assertThat(label(UNKNOWN, task(3, 1))).isEqualTo("stage 5, task 3, attempt 2");
  }

  @Test
  void aWorkerThatKnowsItsPartitionIsFoundAmongOthers() {
    assertThat(label("task 3", task(3, 2), task(4, 0))).isEqualTo("stage 5, task 3, attempt 3");
    assertThat(label("task 4", task(3, 2), task(4, 0))).isEqualTo("stage 5, task 4");
  }

  @Test
  void amongSeveralTasksItSaysWhatIsKnown() {
    assertThat(label(UNKNOWN)).isEqualTo(UNKNOWN);
    assertThat(label(UNKNOWN, task(3, 0), task(4, 0))).isEqualTo(UNKNOWN);
    assertThat(label(UNKNOWN, task(3, 1), task(4, 1))).isEqualTo(UNKNOWN + ", attempt 2");
    assertThat(label(UNKNOWN, task(3, 0), task(4, 1))).isEqualTo(UNKNOWN + ", perhaps attempt 2");
  }
}
