package envspark.driver.support;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Runs work in short steps, while this JVM has had nothing else to do for a while. It also waits
 * for the machine to have a core to spare, but not for ever, since some never have one.
 *
 * <p>A call that comes during a step waits for the end of that step. Two threads that initialise
 * Spark's classes at once, in different orders, could otherwise block each other for ever.
 */
public final class IdleWork {
  private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final int MOST_BUSY_WAITS = 300;

  private final long quietNanos;
  private final BooleanSupplier hasSpareCore;

  @GuardedBy("this")
  private long lastActive = System.nanoTime();

  @GuardedBy("this")
  private boolean inStep;

  /** The number of calls that are under way, or wait for the end of the step. */
  @GuardedBy("this")
  private int calls;

  @GuardedBy("this")
  private int busyWaitsLeft;

  public IdleWork() {
    this(Duration.ofSeconds(1), () -> hasSpareCore(Paths.get("/proc/stat")), MOST_BUSY_WAITS);
  }

  IdleWork(Duration quiet, BooleanSupplier hasSpareCore, int mostBusyWaits) {
    busyWaitsLeft = mostBusyWaits;
    this.hasSpareCore = hasSpareCore;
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
      while (calls > 0 || quietLeft() > 0 || mustAwaitCore()) {
        TimeUnit.NANOSECONDS.timedWait(
            this, calls > 0 ? quietNanos : Math.max(quietLeft(), BUSY_NANOS));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
    inStep = true;
  }

  @GuardedBy("this")
  private boolean mustAwaitCore() {
    return busyWaitsLeft > 0 && !hasSpareCore.getAsBoolean() && busyWaitsLeft-- > 0;
  }

  @GuardedBy("this")
  private long quietLeft() {
    return quietNanos - (System.nanoTime() - lastActive);
  }

  /** Linux lists the cores, and counts the threads that want one, this one among them. */
  static boolean hasSpareCore(Path statistics) {
    try {
      List<String> lines = Files.readAllLines(statistics);
      long cores = lines.stream().filter(line -> line.matches("cpu\\d.*")).count();
      return lines.stream()
          .filter(line -> line.startsWith("procs_running "))
          .allMatch(line -> Long.parseLong(line.replaceAll("\\D", "")) < Math.max(2, cores));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whatever the steps have made way for. */
  public interface Call extends Closeable {
    @Override
    void close();
  }
}
