package envspark.driver.catalog;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.hadoop.fs.Path;
import org.slf4j.LoggerFactory;

/**
 * A lock among applications, which may run on different machines. Whoever creates the lock's file
 * holds the lock, and releases it by deleting the file.
 *
 * <p>A killed driver cannot delete its file. So the holder renews the file's modification time
 * every two seconds, and a waiter deletes a file whose time has not changed for twenty. The waiter
 * measures those seconds on its own clock, so the machines' clocks need not agree. A driver that is
 * frozen for that long loses its lock without knowing.
 */
public final class SharedLock implements AutoCloseable {
  private static final Duration LEASE = Duration.ofSeconds(20);
  private static final int RENEWALS_PER_LEASE = 10;

  /** No two clocks differ by this much, so a file as old as this is taken over without a wait. */
  private static final Duration LONG_AGO = Duration.ofHours(1);

  private static final long RETRY_MILLIS = 100;
  private static final int TRIES_BEFORE_WARNING = 30;

  static final ScheduledExecutorService TIMER =
      Executors.newSingleThreadScheduledExecutor(
          work -> {
            Thread thread = new Thread(work, "envspark-catalog-locks");
            thread.setDaemon(true);
            return thread;
          });

  private final SharedFiles files;
  private final Path file;
  private final Future<?> renewing;

  private SharedLock(SharedFiles files, Path file, Duration lease) {
    this.files = files;
    this.file = file;
    long period = lease.toMillis() / RENEWALS_PER_LEASE;
    renewing = TIMER.scheduleWithFixedDelay(this::renew, period, period, MILLISECONDS);
  }

  /** Waits for as long as a live application holds the lock. */
  static SharedLock acquire(SharedFiles files, Path file) throws IOException, InterruptedException {
    return acquire(files, file, LEASE);
  }

  static SharedLock acquire(SharedFiles files, Path file, Duration lease)
      throws IOException, InterruptedException {
    long lastSeen = SharedFiles.MISSING;
    long unchangedSince = System.nanoTime();
    for (int tries = 1; !files.createEmpty(file); tries++) {
      if (tries == TRIES_BEFORE_WARNING) {
        LoggerFactory.getLogger(SharedLock.class).warn("Waiting for the write that holds {}", file);
      }
      Thread.sleep(RETRY_MILLIS);
      long modified = files.modified(file);
      if (modified != lastSeen || modified == SharedFiles.MISSING) {
        lastSeen = modified;
        unchangedSince = System.nanoTime();
      } else if (System.nanoTime() - unchangedSince > lease.toNanos()
          || System.currentTimeMillis() - modified > LONG_AGO.toMillis()) {
        deleteAbandoned(files, file, modified, lease);
      }
    }
    return new SharedLock(files, file, lease);
  }

  /**
   * Two waiters may both have found the file abandoned. They look again under a second lock, or the
   * slower one would delete the new file of the quicker, and both would hold the lock.
   */
  private static void deleteAbandoned(SharedFiles files, Path file, long modified, Duration lease)
      throws IOException, InterruptedException {
    try (SharedLock unused = acquire(files, file.suffix("~takeover"), lease)) {
      if (files.modified(file) == modified) {
        files.delete(file);
      }
    }
  }

  private void renew() {
    try {
      files.touch(file);
    } catch (IOException e) {
      LoggerFactory.getLogger(SharedLock.class).info("Could not renew {}", file, e);
    }
  }

  /** A failure is only logged: the work under the lock is done, and a waiter will take over. */
  @Override
  public void close() {
    renewing.cancel(false);
    try {
      files.delete(file);
    } catch (IOException e) {
      LoggerFactory.getLogger(SharedLock.class).warn("Could not release {}", file, e);
    }
  }
}
