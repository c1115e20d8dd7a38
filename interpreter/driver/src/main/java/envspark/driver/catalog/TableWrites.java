package envspark.driver.catalog;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.ShutdownHookManager;
import org.jspecify.annotations.Nullable;

/**
 * Lets one write at a time into a table, among all applications. Every write keeps its unfinished
 * files in the same subfolder of the table. As it ends it takes in all that it finds there, and
 * deletes the subfolder. So of two appends at once one would lose rows, and an append after a
 * killed one would gain some. Whatever drops, empties or moves the table's folder takes a turn too.
 */
public final class TableWrites {
  private static final String UNFINISHED = "_temporary";
  private static final String SHARED = "~shared-";
  private static final long POLL_MILLIS = 50;

  /** Above that of the hook which closes Hadoop's file systems, and below Spark's. */
  private static final int SHUTDOWN_PRIORITY = 20;

  private final Records records;

  /** This application's writes. */
  @GuardedBy("this")
  private final List<Write> running = new ArrayList<>();

  @GuardedBy("this")
  private @Nullable Future<?> polling;

  public TableWrites(Records records) {
    this.records = records;
    ShutdownHookManager.get().addShutdownHook(this::releaseAll, SHUTDOWN_PRIORITY);
  }

  /**
   * Waits for the table, and holds it for as long as the write {@code isUnderWay}. Writes that are
   * {@code shared} run beside each other, but beside no other. Does nothing if this thread holds
   * the table already, as when one command runs another.
   */
  public void hold(String database, String table, boolean shared, BooleanSupplier isUnderWay)
      throws IOException, InterruptedException {
    Path file = records.writeLock(database, table);
    if (isHeldByThisThread(file)) {
      return;
    }
    SharedLock lock = records.lock(file);
    boolean kept = false;
    try {
      if (shared) {
        // It trades the table's lock for one of its own, which the other kind waits for.
        add(new Write(file, records.lock(file.suffix(SHARED + UUID.randomUUID())), isUnderWay));
      } else {
        awaitShared(file);
        add(new Write(file, lock, isUnderWay));
        kept = true;
      }
    } finally {
      if (!kept) {
        lock.close();
      }
    }
  }

  /** Waits for the writes of other threads and applications that hold the table now. */
  public void await(String database, String table) throws IOException, InterruptedException {
    Path file = records.writeLock(database, table);
    if (!isHeldByThisThread(file)) {
      if (records.files.exists(file)) {
        records.lock(file).close();
      }
      awaitShared(file);
    }
  }

  private void awaitShared(Path file) throws IOException, InterruptedException {
    for (String other : records.files.names(file.getParent())) {
      if (other.startsWith(file.getName() + SHARED)) {
        records.lock(new Path(file.getParent(), other)).close();
      }
    }
  }

  private synchronized boolean isHeldByThisThread(Path file) {
    releaseEnded();
    return running.stream()
        .anyMatch(write -> write.file.equals(file) && write.thread.equals(Thread.currentThread()));
  }

  private synchronized void add(Write write) {
    running.add(write);
    // Spark tells listeners of an execution's end, but drops such events when it is busy.
    if (polling == null) {
      polling =
          SharedLock.TIMER.scheduleWithFixedDelay(
              this::releaseEnded, POLL_MILLIS, POLL_MILLIS, MILLISECONDS);
    }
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
    running.removeIf(Write::releaseIfEnded);
    if (running.isEmpty() && polling != null) {
      polling.cancel(false);
      polling = null;
    }
  }

  private synchronized void releaseAll() {
    running.forEach(write -> write.lock.close());
    running.clear();
  }

  private static final class Write {
    final Thread thread = Thread.currentThread();
    final Path file;
    final SharedLock lock;
    final BooleanSupplier isUnderWay;

    Write(Path file, SharedLock lock, BooleanSupplier isUnderWay) {
      this.file = file;
      this.lock = lock;
      this.isUnderWay = isUnderWay;
    }

    boolean releaseIfEnded() {
      boolean ended = !isUnderWay.getAsBoolean();
      if (ended) {
        lock.close();
      }
      return ended;
    }
  }
}
