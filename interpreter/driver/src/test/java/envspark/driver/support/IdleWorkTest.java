package envspark.driver.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Closeable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class IdleWorkTest {
  private final AtomicBoolean hasSpareCore = new AtomicBoolean(true);
  private final IdleWork idle = new IdleWork(Duration.ofMillis(1), hasSpareCore::get, 6);
  private final BlockingQueue<String> begun = new LinkedBlockingQueue<>();
  private final Semaphore mayEnd = new Semaphore(0);

  private void startTwoSteps() {
    Threads.daemon(
        () ->
            idle.run(
                pause -> {
                  begun.add("first");
                  mayEnd.acquireUninterruptibly();
                  pause.run();
                  begun.add("second");
                }));
  }

  @Test
  void noStepBeginsWhileAnyCallRuns() throws Exception {
    Closeable first = idle.makeWay();
    Closeable second = idle.makeWay();
    startTwoSteps();
    first.close();
    assertThat(begun.poll(50, MILLISECONDS)).isNull();
    second.close();
    assertThat(begun.take()).isEqualTo("first");
    mayEnd.release();
    assertThat(begun.take()).isEqualTo("second");
  }

  @Test
  void aBusyMachinePutsTheStepsOffButNotForEver() throws Exception {
    hasSpareCore.set(false);
    long start = System.nanoTime();
    startTwoSteps();
    assertThat(begun.take()).isEqualTo("first");
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(250));
    mayEnd.release();
  }

  @ParameterizedTest
  @CsvSource({"1, 1, true", "1, 2, false", "2, 2, false", "12, 11, true", "12, 12, false"})
  void aCoreIsSpareIfNoThreadWantsIt(int cores, int running, boolean spare, @TempDir Path folder)
      throws Exception {
    String text = "cpu  9 9\n" + "cpu0 9 9\n".repeat(cores) + "procs_running " + running + "\n";
    assertThat(IdleWork.hasSpareCore(Files.writeString(folder.resolve("stat"), text)))
        .isEqualTo(spare);
  }

  @Test
  void aCallWaitsForTheStepAndKeepsItsCancel() throws Exception {
    startTwoSteps();
    assertThat(begun.take()).isEqualTo("first");
    FutureTask<Boolean> call =
        new FutureTask<>(
            () -> {
              idle.makeWay().close();
              return Thread.interrupted();
            });
    Threads.daemon(call).interrupt();
    assertThatThrownBy(() -> call.get(50, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    mayEnd.release();
    assertThat(call.get()).isTrue();
  }

  @Test
  void aStepThatFailsHoldsUpNoCall() throws Exception {
    assertThatThrownBy(
            () ->
                idle.run(
                    pause -> {
                      throw new LinkageError("in a step");
                    }))
        .hasMessage("in a step");
    idle.makeWay().close();
  }
}
