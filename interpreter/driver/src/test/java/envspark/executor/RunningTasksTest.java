package envspark.executor;

import static envspark.executor.FakeTask.complete;
import static envspark.executor.FakeTask.kill;
import static envspark.launch.protocol.Client.PYSPARK;
import static envspark.launch.protocol.Client.SPARKR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.driver.support.Threads;
import envspark.launch.protocol.Client;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class RunningTasksTest {
  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
  private final Workers workers = mock(Workers.class);
  private final RunningTasks tasks;
  private int pythons;

  RunningTasksTest() throws IOException {
    when(workers.retirePython()).then(call -> record("end Python " + ++pythons));
    when(workers.retireR()).thenReturn(record("end R daemon"));
    doAnswer(call -> events.add("kill R")).when(workers).killR();
    tasks = new RunningTasks(workers);
  }

  private Runnable record(String event) {
    return () -> events.add(event);
  }

  private TaskContext start(Client client) throws IOException {
    TaskContext task = FakeTask.from(client);
    tasks.started(task);
    return task;
  }

  /** Does one round of the watch, and returns what has happened since the last. */
  private List<String> poll() throws IOException {
    tasks.endUnwantedWorkers();
    List<String> happened = new ArrayList<>();
    events.drainTo(happened);
    return happened;
  }

  @Test
  void retiredWorkersEndWithTheTasksThatWereRunningThen() throws Exception {
    TaskContext first = start(PYSPARK);
    TaskContext second = start(SPARKR);
    tasks.retireWorkers(record("remove folder"));
    start(PYSPARK);

    complete(first);
    assertThat(poll()).isEmpty();
    complete(second);
    assertThat(poll()).containsExactly("end Python 1", "end R daemon", "remove folder");
    assertThat(poll()).isEmpty();
  }

  @Test
  void onAnIdleExecutorRetiredWorkersEndBeforeTheNextTask() throws Exception {
    TaskContext task = start(PYSPARK);
    assertThat(tasks.isIdle()).isFalse();
    complete(task);
    assertThat(tasks.isIdle()).isTrue();

    tasks.retireWorkers(record("remove folder"));
    start(PYSPARK);

    assertThat(events).containsExactly("end Python 1", "end R daemon", "remove folder");
  }

  @Test
  void aCancelledTasksPythonEndsOnceTheOtherTasksOfThatMomentHave() throws Exception {
    TaskContext cancelled = start(PYSPARK);
    TaskContext other = start(PYSPARK);
    kill(cancelled, "Stage cancelled");
    complete(cancelled);
    assertThat(poll()).containsExactly("kill R");
    start(PYSPARK);

    complete(other);

    assertThat(poll()).containsExactly("end Python 1");
  }

  private void letDaemonsStay() {
    when(workers.endPython(any()))
        .then(call -> events.add("end Python's workers for " + call.getArgument(0)));
  }

  @Test
  void daemonsOutlastAnEditOnlyWhileNoTaskRuns() throws Exception {
    letDaemonsStay();
    TaskContext task = start(PYSPARK);
    tasks.renewWorkers(Set.of("lib"), record("remove first"));
    assertThat(poll()).isEmpty();
    complete(task);
    assertThat(poll()).containsExactly("end Python 1", "end R daemon", "remove first");
    tasks.renewWorkers(Set.of("lib"), record("remove second"));
    assertThat(poll())
        .containsExactly("end Python's workers for [lib]", "end R daemon", "remove second");
  }

  @Test
  void aDaemonThatCannotStayIsRetired() throws Exception {
    tasks.renewWorkers(Set.of("lib"), record("remove folder"));
    assertThat(poll()).containsExactly("end Python 1", "end R daemon", "remove folder");
  }

  @Test
  void daemonsOutlastACancelThatLeavesNoOtherTask() throws Exception {
    letDaemonsStay();
    TaskContext cancelled = start(PYSPARK);
    TaskContext other = start(PYSPARK);
    kill(cancelled, "Stage cancelled");
    complete(cancelled);
    assertThat(poll()).containsExactly("kill R");
    kill(other, "Stage cancelled");
    complete(other);
    assertThat(poll()).containsExactly("end Python's workers for []", "end Python 1", "kill R");
    start(PYSPARK);
    assertThat(poll()).isEmpty();
  }

  @Test
  void noTaskGetsAnEndedWorkerThatACancelledTaskGivesBack() throws Exception {
    letDaemonsStay();
    TaskContext cancelled = start(PYSPARK);
    kill(cancelled, "Stage cancelled");
    assertThat(poll()).contains("end Python's workers for []");
    complete(cancelled);
    TaskContext slowToEnd = start(PYSPARK);
    assertThat(poll()).contains("end Python's workers for []").doesNotContain("end Python 1");

    kill(slowToEnd, "Stage cancelled");
    assertThat(poll()).contains("end Python's workers for []");
    start(PYSPARK);
    assertThat(poll()).contains("end Python 1").doesNotContain("end Python's workers for []");
  }

  @Test
  void noRIsKilledWhileALiveTaskMayBeUsingOne() throws Exception {
    TaskContext cancelled = start(SPARKR);
    TaskContext other = start(SPARKR);
    kill(cancelled, "Stage cancelled");
    assertThat(poll()).isEmpty();

    complete(other);

    assertThat(poll()).containsExactly("end Python 1", "kill R");
  }

  @Test
  void killingRIsRepeatedUntilTheCancelledTaskHasEnded() throws Exception {
    TaskContext cancelled = start(SPARKR);
    kill(cancelled, "Stage cancelled");
    assertThat(poll()).containsExactly("end Python 1", "kill R");
    assertThat(poll()).containsExactly("kill R");

    complete(cancelled);

    assertThat(poll()).containsExactly("kill R");
    assertThat(poll()).isEmpty();
  }

  @Test
  void aNewTaskDoesNotShieldTheWorkersOfACancelledOne() throws Exception {
    kill(start(SPARKR), "Stage cancelled");

    start(SPARKR);

    assertThat(events).containsExactly("end Python 1", "kill R");
  }

  @Test
  void aTaskThatSpeculationHasKilledEndsNoWorker() throws Exception {
    TaskContext task = start(PYSPARK);
    kill(task, "another attempt succeeded");
    complete(task);

    assertThat(poll()).isEmpty();
  }

  @Test
  @Timeout(60)
  void theWatchNoticesACancelByItselfAndStopsWhenInterrupted() throws Exception {
    Thread watch = Threads.daemon(tasks::watch);
    while (watch.getState() != Thread.State.WAITING) {
      Thread.sleep(1);
    }
    TaskContext task = FakeTask.from(PYSPARK);
    kill(task, "Stage cancelled");

    tasks.started(task);

    assertThat(events.take()).isEqualTo("end Python 1");
    watch.interrupt();
    watch.join();
  }
}
