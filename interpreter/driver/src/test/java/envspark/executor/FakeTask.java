package envspark.executor;

import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.driver.support.TaskProperties;
import envspark.launch.protocol.Client;
import org.apache.spark.TaskContext;
import scala.Option;

/** Makes tasks, and changes their state as Spark would. */
final class FakeTask {
  private FakeTask() {}

  static TaskContext from(Client client) {
    TaskContext task = mock(TaskContext.class);
    when(task.getLocalProperty(TaskProperties.CLIENT)).thenReturn(client.name());
    return task;
  }

  /** The task is in stage 7, and its partition is the same as its attempt id. */
  static TaskContext of(String cell, int id) {
    TaskContext task = from(Client.PYSPARK);
    when(task.getLocalProperty(TaskProperties.WORK)).thenReturn(cell);
    when(task.taskAttemptId()).thenReturn((long) id);
    when(task.stageId()).thenReturn(7);
    when(task.partitionId()).thenReturn(id);
    return task;
  }

  static void complete(TaskContext task) {
    when(task.isCompleted()).thenReturn(true);
  }

  static void kill(TaskContext task, String reason) {
    when(task.getKillReason()).thenReturn(Option.apply(reason));
    when(task.isInterrupted()).thenReturn(true);
  }
}
