package envspark.driver.cells;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.compat.PublicApi;
import envspark.compat.ScalaValues;
import envspark.compat.WriteTarget;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(20)
class CellsTest {
  private static final WriteTarget OVERWRITE = new WriteTarget("table t", true, null, null);
  private static final WriteTarget APPEND = new WriteTarget("table t", false, null, null);

  private final FakeSpark spark = new FakeSpark();
  private final List<Message> told = new CopyOnWriteArrayList<>();
  private final Cells cells = new Cells(spark, told::add);
  private final WriteGate gate = new WriteGate(cells);
  private final JobWatch listener = new JobWatch(cells);
  private final List<Call> calls = new ArrayList<>();

  @BeforeEach
  void beginACell() {
    cells.begin(1, false);
  }

  @AfterEach
  void endTheThreads() {
    cells.writes.release();
    cells.begin(Long.MAX_VALUE, false);
    calls.forEach(Call::quit);
  }

  @Test
  void aCancelStopsTheCellsCallsAndJobs() throws Exception {
    Call call = new Call(null);
    call.startJob(7);
    assertThat(cells.cancel(1).overwrites).isEmpty();
    assertThat(spark.cancelled).containsExactly(7);
    assertThat(call.wasInterrupted()).isTrue();
  }

  @Test
  void pythonHearsOfACancelledCallOnlyOnceItHasBeenInterrupted() throws Exception {
    Call own = new Call(null);
    Call ofAPool = new Call("1");
    cells.prepareCancel(1);
    for (Call call : List.of(own, ofAPool)) {
      Future<?> answer = call.end();
      assertThatThrownBy(() -> answer.get(50, MILLISECONDS)).isInstanceOf(TimeoutException.class);
      answer.get();
    }
  }

  @Test
  void aCancelForAnEarlierCellLeavesTheNextAlone() throws Exception {
    cells.begin(2, false);
    Call call = new Call(null);
    call.startJob(7);
    cells.prepareCancel(1);
    cells.cancel(1);
    call.command(APPEND, 1).get();
    assertThat(spark.cancelled).isEmpty();
    assertThat(call.wasInterrupted()).isFalse();
  }

  @Test
  void scalaWaitsUntilItsCellHasBegun() throws Exception {
    Future<?> begun = new Call(null).run(() -> cells.awaitBegin(2));
    assertStillWaiting(begun);
    cells.begin(2, false);
    begun.get();
  }

  @Test
  void cleanUpWaitsUntilTheCancelHasStoppedTheCellsWork() throws Exception {
    Call call = new Call(null);
    call.run(() -> assertThat(cells.awaitCleanUp()).isFalse()).get();
    cells.prepareCancel(1);
    call.end().get();
    Future<?> mayCleanUp = call.run(() -> assertThat(cells.awaitCleanUp()).isTrue());
    assertStillWaiting(mayCleanUp);
    cells.cancel(1);
    mayCleanUp.get();
  }

  @Test
  void aJobThatIsHeardOfAfterTheCancelIsCancelledToo() throws Exception {
    Call call = new Call(null);
    cells.cancel(1);
    call.end().get();
    cells.begin(2, false);
    call.startJob(7);
    assertThat(spark.cancelled).containsExactly(7);
    assertThat(told).as("the next cell is shown none of it").isEmpty();
  }

  @Test
  void anEarlierCellsThreadAndAStreamOutliveACancel() throws Exception {
    cells.begin(2, false);
    Call background = new Call("1");
    background.startJob(7);
    Properties stream = new Properties();
    stream.setProperty(PublicApi.STREAM_ID, "q");
    listener.onJobStart(job(8, stream));
    listener.onJobStart(job(9, new Properties()));
    cells.cancel(2);
    assertThat(spark.cancelled).as("only the job that names no cell").containsExactly(9);
    assertThat(background.wasInterrupted()).isFalse();
  }

  @Test
  void aCancelledCallBeginsNoWriteButTheCellsCleanUpDoes() throws Exception {
    Call call = new Call(null);
    cells.cancel(1);
    assertThatThrownBy(call.command(OVERWRITE, 1)::get)
        .hasCauseInstanceOf(CancellationException.class);
    assertThatThrownBy(call.command(null, 2)::get).hasCauseInstanceOf(CancellationException.class);
    Call cleanUp = new Call(null);
    cleanUp.command(APPEND, 3).get();
    cleanUp.startJob(7);
    assertThat(spark.cancelled).isEmpty();
    cells.cancel(1);
    assertThat(spark.cancelled).as("a second cancel stops the clean-up").containsExactly(7);
  }

  @Test
  void aCancelIsOverOnlyWhenItsJobsAre() throws Exception {
    Call call = new Call(null);
    call.startJob(7);
    cells.cancel(1);
    call.end().get();
    Future<?> over = inBackground(cells::awaitCancelled);
    assertStillWaiting(over);
    listener.onJobEnd(new SparkListenerJobEnd(7, 0, null));
    over.get();
  }

  @Test
  void anOverwriteThatHasBegunIsLetFinish() throws Exception {
    Call call = new Call(null);
    call.command(OVERWRITE, 1).get();
    call.startJob(7);
    Replies.Cancelled left = cells.cancel(1);
    assertThat(left.overwrites).containsExactly("the overwrite of table t");
    assertThat(left.blocksCell).isTrue();
    call.startJob(8);
    call.command(null, 2).get();
    assertThat(spark.cancelled).isEmpty();
    assertThat(call.wasInterrupted()).isFalse();

    finish(1, true);
    Future<?> answered = call.end();
    assertThat(cells.writes.await().outcomes)
        .containsExactly("the overwrite of table t has finished.");
    assertStillWaiting(answered);
    assertThat(cells.cancel(1).blocksCell).isFalse();
    answered.get();
  }

  @Test
  void anOverwriteThatIsOnlyPlannedIsNotBegun() throws Exception {
    Call call = new Call(null);
    spark.executions.add(1L);
    call.run(() -> gate.beforePlanning(OVERWRITE, 1)).get();
    assertThat(cells.cancel(1).overwrites).isEmpty();
    assertThatThrownBy(call.command(OVERWRITE, 1)::get)
        .hasCauseInstanceOf(CancellationException.class);
  }

  @Test
  void saveAsTableCountsAsAnOverwriteUntilItsCommandShowsOtherwise() throws Exception {
    Call call = new Call(null);
    call.run(() -> gate.beforeSaveAsTable("t")).get();
    assertThat(cells.cancel(1).overwrites).containsExactly("the write to table t");
    assertThatThrownBy(call.command(APPEND, 1)::get)
        .hasCauseInstanceOf(CancellationException.class);
    call.command(OVERWRITE, 2).get();
  }

  @Test
  void otherWritesLoseTheirJobsButAreNotInterrupted() throws Exception {
    Call append = new Call(null);
    append.command(APPEND, 1).get();
    append.startJob(7);
    Call rdd = new Call(null);
    spark.savingRdds.add(rdd.thread);
    assertThat(cells.cancel(1).overwrites).isEmpty();
    assertThat(spark.cancelled).containsExactly(7);
    assertThat(append.wasInterrupted() || rdd.wasInterrupted()).isFalse();
    assertThat(told).hasAtLeastOneElementOfType(FromDriver.WriteBegun.class);
  }

  @Test
  void anAbandonedOverwriteLosesItsJobsAndRunsNoMoreCommands() throws Exception {
    Call call = new Call(null);
    call.command(OVERWRITE, 1).get();
    call.startJob(7);
    cells.cancel(1);
    cells.writes.abandonAwaited();
    call.startJob(8);
    assertThat(spark.cancelled).containsExactly(7, 8);
    assertThatThrownBy(call.command(null, 2)::get).hasCauseInstanceOf(CancellationException.class);
  }

  @Test
  void aRestartWaitsForWritesAndHoldsNewOnesBack() throws Exception {
    new Call("1").command(APPEND, 1).get();
    assertThat(cells.writes.hold().names).containsExactly("the write to table t");
    Future<?> next = new Call("1").command(OVERWRITE, 2);
    Future<Replies.WritesOver> over = inBackground(cells.writes::await);
    assertStillWaiting(over);
    finish(1, true);
    assertThat(over.get().heldBack).containsExactly("the overwrite of table t");
    assertStillWaiting(next);
    cells.cancelAll();
    assertThatThrownBy(next::get).hasCauseInstanceOf(CancellationException.class);
  }

  private void finish(long execution, boolean succeeded) {
    cells.writes.forEach(write -> write.executionEnded(execution, succeeded));
    spark.executions.remove(execution);
  }

  private static SparkListenerJobStart job(int id, Properties properties) {
    return new SparkListenerJobStart(id, 0, ScalaValues.toSeq(List.of()), properties);
  }

  private static <T> Future<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }

  private static void assertStillWaiting(Future<?> work) {
    assertThatThrownBy(() -> work.get(100, MILLISECONDS)).isInstanceOf(TimeoutException.class);
  }

  /** A call from a worker that is under way, on a thread that does what the test hands it. */
  private final class Call {
    final Thread thread = new Thread(this::serve);
    private final BlockingQueue<Runnable> steps = new LinkedBlockingQueue<>();
    private volatile boolean interrupted;
    private volatile boolean over;
    private volatile Closeable entered;

    Call(String owner) throws Exception {
      calls.add(this);
      thread.start();
      run(() -> entered = cells.enter("PYSPARK", owner)).get();
    }

    private void serve() {
      while (!over) {
        try {
          steps.take().run();
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }

    Future<?> run(Step step) {
      FutureTask<?> task =
          new FutureTask<>(
              () -> {
                step.run();
                return null;
              });
      steps.add(task);
      return task;
    }

    Future<?> command(WriteTarget target, long execution) {
      spark.executions.add(execution);
      return run(() -> gate.beforeCommand(target, execution));
    }

    /** Spark gives a job the properties of the thread that starts it. */
    void startJob(int id) {
      Properties properties = new Properties();
      properties.putAll(spark.propertiesOf(thread));
      listener.onJobStart(job(id, properties));
    }

    boolean wasInterrupted() throws Exception {
      run(() -> interrupted |= Thread.interrupted()).get();
      return interrupted;
    }

    Future<?> end() {
      return run(entered::close);
    }

    void quit() {
      steps.add(() -> over = true);
    }
  }

  private interface Step {
    void run() throws Exception;
  }
}
