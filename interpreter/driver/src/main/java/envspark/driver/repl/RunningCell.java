package envspark.driver.repl;

import com.google.errorprone.annotations.DoNotCall;
import envspark.compat.ScalaCompiler;
import envspark.driver.cells.Cells;
import envspark.launch.protocol.Client;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkException;
import org.jspecify.annotations.Nullable;

/**
 * Makes a Scala cell's thread answer to cancels. The cell's own classes call the static methods, as
 * {@link Checkpoints} has arranged.
 *
 * <p>The driver spares or stops work call by call, and for Python each call into the JVM is one. A
 * Scala cell is cut into calls after each statement that may write, and at each caught exception.
 * So a cancel lets an overwrite finish but not the rest of the cell, and lets clean-up code use
 * Spark.
 */
public final class RunningCell implements Closeable {
  private static final ThreadLocal<@Nullable RunningCell> OWN = new ThreadLocal<>();

  /** The threads of cells that have ignored a cancel. Their every check throws. */
  private static final Set<Thread> ABANDONED = ConcurrentHashMap.newKeySet();

  /** Whether any check may have to throw. This is all that a check costs otherwise. */
  private static volatile boolean alert;

  /** The thread whose next check throws, once. */
  private static volatile @Nullable Thread cancelling;

  private final Thread thread = Thread.currentThread();
  private Closeable call = Cells.OF_THIS_JVM.enter(Client.SCALA.name());
  private volatile boolean cancelled;
  private volatile boolean over;

  RunningCell() {
    OWN.set(this);
  }

  /** {@link Cells} interrupts the thread as well, unless it is writing. */
  synchronized void cancel() {
    if (!over) {
      // The cancel's other half, in the driver, may have been quicker and ended a wait already.
      if (!cancelled) {
        setCancelling(thread);
      }
      cancelled = true;
    }
  }

  synchronized void abandon() {
    if (!over) {
      ABANDONED.add(thread);
      setCancelling(null);
    }
  }

  boolean wasCancelled() {
    return cancelled;
  }

  @Override
  public void close() throws IOException {
    synchronized (this) {
      over = true;
      ABANDONED.remove(thread);
      delivered();
    }
    OWN.remove();
    call.close();
    Thread.interrupted();
  }

  private static synchronized void setCancelling(@Nullable Thread thread) {
    cancelling = thread;
    alert = thread != null || !ABANDONED.isEmpty();
  }

  /** This thread has got its cancel, so what it does next is its clean-up. */
  private static synchronized void delivered() {
    setCancelling(Thread.currentThread().equals(cancelling) ? null : cancelling);
  }

  public static void entered(Object wrapper) {
    ScalaCompiler.showToSpark(wrapper);
  }

  public static void check() throws InterruptedException {
    if (alert
        && (Thread.currentThread().equals(cancelling)
            || ABANDONED.contains(Thread.currentThread()))) {
      delivered();
      throw new InterruptedException("The cell was cancelled.");
    }
  }

  public static void afterSpark() throws InterruptedException {
    beginAnotherCall(false);
    check();
  }

  /** A cancel ends a wait for Spark either by the interrupt or by the failure of its job. */
  public static void caught(Throwable failure) {
    beginAnotherCall(failure instanceof InterruptedException || failure instanceof SparkException);
  }

  private static void beginAnotherCall(boolean mayBeCancel) {
    RunningCell cell = OWN.get();
    // An abandoned cell's jobs must not count as those of the cell that runs now.
    if (cell == null || ABANDONED.contains(cell.thread)) {
      return;
    }
    try {
      cell.call.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (mayBeCancel && Cells.OF_THIS_JVM.awaitCleanUp()) {
      synchronized (cell) {
        cell.cancelled = true;
        delivered();
      }
    }
    cell.call = Cells.OF_THIS_JVM.enter(Client.SCALA.name());
  }

  @DoNotCall("Only the classes of cells call this.")
  public static void exit(int status) {
    throw new ExitRefused(
        "exit("
            + status
            + ") has ended only this cell. It would end Spark for every language, so use 'stop' in a session cell for that.");
  }

  /** Scala's Try and NonFatal let this kind pass, so that code does not go on after its exit. */
  static final class ExitRefused extends LinkageError {
    private static final long serialVersionUID = 1;

    private ExitRefused(String message) {
      super(message);
    }
  }
}
