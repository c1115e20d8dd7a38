package envspark.driver.catalog;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.LongPredicate;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.ShutdownHookManager;
import org.jspecify.annotations.Nullable;

/**
 * Lets one write at a time into a table, among all applications. Every write keeps its unfinished
 * files in the same subfolder of the table. As it ends it takes in all that it finds there, and
 * deletes the subfolder. So of two appends at once one would lose rows, and an append after a
 * killed one would gain some.
 */
public final class TableWrites {
  private static final String UNFINISHED = "_temporary";
  private static final long POLL_MILLIS = 50;

  /** Above that of the hook which closes Hadoop's file systems, and below Spark's. */
  private static final int SHUTDOWN_PRIORITY = 20;

  private final Records records;
  private final LongPredicate isRunning;

  /** This application's writes, by their lock's file. */
  @GuardedBy("this")
  private final Map<Path, Write> running = new HashMap<>();

  @GuardedBy("this")
  private @Nullable Future<?> polling;

  /** {@code isRunning} tells whether the SQL execution with a number is still under way. */
  public TableWrites(Records records, LongPredicate isRunning) {
    this.isRunning = isRunning;
    this.records = records;
    ShutdownHookManager.get().addShutdownHook(this::releaseAll, SHUTDOWN_PRIORITY);
  }

  /**
   * Waits for the table, and holds it until an SQL {@code execution} ends. Returns false if this
   * thread holds it already, as when one command runs another.
   */
  public boolean hold(String database, String table, long execution)
      throws IOException, InterruptedException {
    Path file = records.writeLock(database, table);
    synchronized (this) {
      releaseEnded();
      Write present = running.get(file);
      if (present != null && present.thread.equals(Thread.currentThread())) {
        return false;
      }
    }
    SharedLock lock = records.lock(file);
    synchronized (this) {
      running.put(file, new Write(execution, lock));
      // Spark tells listeners of an execution's end, but drops such events when it is busy.
      if (polling == null) {
        polling =
            SharedLock.TIMER.scheduleWithFixedDelay(
                this::releaseEnded, POLL_MILLIS, POLL_MILLIS, MILLISECONDS);
      }
    }
    return true;
  }

  /** Deletes what a killed write has left in the {@code folder} of a table that is held. */
  public void clean(Path folder) throws IOException {
    records.files.deleteTree(new Path(folder, UNFINISHED));
  }

  /**
   * Prepares the {@code folder} of a new table that is held. Spark writes the rows before it tells
   * the catalog, and refuses a folder that is not empty. So a mark remembers that the folder is
   * ours, in case this write is killed. Any other folder is left as it is.
   */
  public void claim(String database, String table, Path folder) throws IOException {
    Path mark = records.unfinishedMark(database, table);
    if (records.files.names(folder).isEmpty()) {
      records.files.createEmpty(mark);
    } else if (records.files.exists(mark)
        && records.files.names(folder).equals(Collections.singletonList(UNFINISHED))) {
      clean(folder);
    }
  }

  private synchronized void releaseEnded() {
    running.values().removeIf(Write::releaseIfEnded);
    if (running.isEmpty() && polling != null) {
      polling.cancel(false);
      polling = null;
    }
  }

  private synchronized void releaseAll() {
    running.values().forEach(write -> write.lock.close());
    running.clear();
  }

  private final class Write {
    final Thread thread = Thread.currentThread();
    final long execution;
    final SharedLock lock;

    Write(long execution, SharedLock lock) {
      this.execution = execution;
      this.lock = lock;
    }

    boolean releaseIfEnded() {
      boolean ended = !isRunning.test(execution);
      if (ended) {
        lock.close();
      }
      return ended;
    }
  }
}
