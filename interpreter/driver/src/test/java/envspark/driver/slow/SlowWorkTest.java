package envspark.driver.slow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.compat.PublicApi;
import envspark.driver.status.Executors;
import envspark.driver.support.TaskProperties;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.FutureTask;
import org.apache.spark.SparkConf;
import org.apache.spark.Success$;
import org.apache.spark.TaskEndReason;
import org.apache.spark.TaskState;
import org.apache.spark.UnknownReason$;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListenerExecutorAdded;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.scheduler.cluster.ExecutorInfo;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import scala.Option;

class SlowWorkTest {
  private static final Map<String, String> OF_CELL = Map.of(TaskProperties.WORK, "7");

  private long now = 1_000_000;
  private final SlowWork slow = new SlowWork(() -> now);
  private StageInfo stage;

  @AfterEach
  void removeExecutor() {
    new Executors().onExecutorRemoved(new SparkListenerExecutorRemoved(now, "1", ""));
  }

  private void start(String key, String value, long idleMillis) {
    slow.start(new SparkConf(false).set("spark.master", "yarn").set(key, value));
    now += idleMillis;
    slow.beginCell(7);
  }

  private void addExecutor() {
    SparkListenerExecutorAdded added =
        new SparkListenerExecutorAdded(now, "1", new ExecutorInfo("host", 1, null));
    new Executors().onExecutorAdded(added);
    slow.onExecutorAdded(added);
  }

  private void submit(int tasks, Map<String, String> local) {
    Properties properties = new Properties();
    properties.putAll(local);
    stage =
        new StageInfo(
            3, 0, "", tasks, none(), none(), "", null, none(), Option.empty(), 0, false, 0);
    stage.submissionTime_$eq(Option.apply(now));
    slow.onJobStart(new SparkListenerJobStart(1, now, none(), properties));
    slow.onStageSubmitted(new SparkListenerStageSubmitted(stage, properties));
  }

  private static <T> scala.collection.immutable.List<T> none() {
    return PublicApi.scalaList(List.of());
  }

  private void task(long millis, boolean succeeds) {
    TaskInfo info = new TaskInfo(0, 0, 0, 0, now, "1", "host", null, false);
    slow.onTaskStart(new SparkListenerTaskStart(3, 0, info));
    now += millis;
    info.markFinished(succeeds ? TaskState.FINISHED() : TaskState.FAILED(), now);
    TaskMetrics metrics = mock(TaskMetrics.class, RETURNS_DEEP_STUBS);
    when(metrics.executorRunTime()).thenReturn(millis);
    TaskEndReason reason = succeeds ? Success$.MODULE$ : UnknownReason$.MODULE$;
    slow.onTaskEnd(new SparkListenerTaskEnd(3, 0, "", reason, info, null, metrics));
  }

  private void endJob() {
    slow.onStageCompleted(new SparkListenerStageCompleted(stage));
    slow.onJobEnd(new SparkListenerJobEnd(1, now, null));
  }

  private List<String> notes() throws InterruptedException {
    return slow.takeNotes().stream().map(note -> note.text + " " + note.page).toList();
  }

  private void retry(Map<String, String> local) {
    start("spark.executor.instances", "1", 0);
    addExecutor();
    submit(1, local);
    task(8000, false);
    task(100, true);
  }

  @Test
  void onlyTheRunningCellsWorkCounts() throws Exception {
    for (Map<String, String> own : List.of(OF_CELL, Map.<String, String>of())) {
      retry(own);
      endJob();
      assertThat(notes()).singleElement().asString().endsWith("stages/stage/?id=3&attempt=0");
    }
    for (Map<String, String> other :
        List.of(
            Map.of(TaskProperties.WORK, "6"),
            Map.of(TaskProperties.WORK, "7", PublicApi.STREAM_ID, "a"))) {
      retry(other);
      endJob();
      assertThat(notes()).isEmpty();
    }
  }

  @Test
  void aFailedStageAndASmallShareOfTheCellAreLeftOut() throws Exception {
    retry(OF_CELL);
    stage.stageFailed("cancelled");
    endJob();
    assertThat(notes()).isEmpty();

    retry(OF_CELL);
    endJob();
    now += 600_000;
    assertThat(notes()).isEmpty();
  }

  @Test
  void theAnswerWaitsForTheLastEvents() throws Exception {
    retry(OF_CELL);
    FutureTask<Void> events = new FutureTask<>(this::endJob, null);
    // The events can get in only while the answer waits.
    synchronized (slow) {
      new Thread(events).start();
      assertThat(notes()).hasSize(1);
    }
    events.get();
  }

  private List<String> waitForExecutor(long millis) throws InterruptedException {
    removeExecutor();
    submit(1, OF_CELL);
    now += millis;
    addExecutor();
    task(100, true);
    endJob();
    return notes();
  }

  @Test
  void theFirstExecutorsMayTakeTheirTime() throws Exception {
    start("spark.executor.instances", "1", 0);
    assertThat(waitForExecutor(35_000)).isEmpty();

    start("spark.executor.instances", "1", 0);
    assertThat(waitForExecutor(90_000))
        .singleElement()
        .asString()
        .contains("waiting for executors cost 90 s", "0 of 1 executor", "spark.yarn.queue");
  }

  @Test
  void dynamicAllocationIsNamed() throws Exception {
    start("spark.dynamicAllocation.enabled", "true", 600_000);
    assertThat(waitForExecutor(15_000)).singleElement().asString().contains("15 s", "minExecutors");
  }

  @Test
  void missingExecutorsCostTimeOnlyWhileTasksWait() throws Exception {
    start("spark.executor.instances", "4", 600_000);
    addExecutor();
    submit(1, OF_CELL);
    task(60_000, true);
    endJob();
    assertThat(notes()).isEmpty();

    submit(3, OF_CELL);
    for (int i = 0; i < 3; i++) {
      task(20_000, true);
    }
    endJob();
    assertThat(notes()).singleElement().asString().contains("cost 30 s", "1 of 4 executors");
  }
}
