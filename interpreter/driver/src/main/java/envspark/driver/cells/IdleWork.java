package envspark.driver.cells;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Runs work in short steps, while no cell runs and nothing has called into this JVM for a while.
 *
 * <p>A call that comes during a step waits for the end of that step. Two threads that initialise
 * Spark's classes at once, in different orders, could otherwise block each other for ever.
 */
public final class IdleWork {
  private final long quietNanos;

  @GuardedBy("this")
  private long lastActive = System.nanoTime();

  @GuardedBy("this")
  private boolean inCell;

  @GuardedBy("this")
  private boolean inStep;

  /** The number of calls that wait for the end of the step. */
  @GuardedBy("this")
  private int waiting;

  IdleWork(Duration quiet) {
    quietNanos = quiet.toNanos();
  }

  public synchronized void cell(boolean running) {
    lastActive = System.nanoTime();
    inCell = running;
  }

  /**
   * Puts off the next step, and waits for the one under way. An interrupt is kept for the caller.
   */
  public synchronized void makeWay() {
    boolean interrupted = false;
    waiting++;
    while (inStep) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    waiting--;
    lastActive = System.nanoTime();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Runs the {@code work} on this thread. It is given a pause, to run between its steps. */
  public void run(Consumer<Runnable> work) {
    try {
      makeWay(); // The quiet time counts from here.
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
      while (inCell || waiting > 0 || quietLeft() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, inCell || waiting > 0 ? quietNanos : quietLeft());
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
}
