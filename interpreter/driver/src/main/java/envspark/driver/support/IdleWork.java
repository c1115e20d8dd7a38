package envspark.driver.support;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.Closeable;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Runs work in short steps, while this JVM has had nothing else to do for a while.
 *
 * <p>A call that comes during a step waits for the end of that step. Two threads that initialise
 * Spark's classes at once, in different orders, could otherwise block each other for ever.
 */
public final class IdleWork {
  private final long quietNanos;

  @GuardedBy("this")
  private long lastActive = System.nanoTime();

  @GuardedBy("this")
  private boolean inStep;

  /** The number of calls that are under way, or wait for the end of the step. */
  @GuardedBy("this")
  private int calls;

  public IdleWork() {
    this(Duration.ofSeconds(1));
  }

  IdleWork(Duration quiet) {
    quietNanos = quiet.toNanos();
  }

  /**
   * Waits for the step under way, and puts off the next until the result is closed. An interrupt is
   * kept for the caller.
   */
  public synchronized Call makeWay() {
    boolean interrupted = false;
    calls++;
    while (inStep) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return this::endCall;
  }

  private synchronized void endCall() {
    calls--;
    lastActive = System.nanoTime();
  }

  /** Runs the {@code work} on this thread. It is given a pause, to run between its steps. */
  public void run(Consumer<Runnable> work) {
    try {
      pause();
      work.accept(this::pause);
    } finally {
      endStep();
    }
  }

  private synchronized void endStep() {
    inStep = false;
    notifyAll();
  }

  private synchronized void pause() {
    endStep();
    try {
      while (calls > 0 || quietLeft() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, calls > 0 ? quietNanos : quietLeft());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
    inStep = true;
  }

  @GuardedBy("this")
  private long quietLeft() {
    return quietNanos - (System.nanoTime() - lastActive);
  }

  /** Whatever the steps have made way for. */
  public interface Call extends Closeable {
    @Override
    void close();
  }
}
