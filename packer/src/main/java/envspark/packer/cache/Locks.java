package envspark.packer.cache;

import envspark.packer.support.Digests;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Named locks between processes and threads, which the kernel releases when their holder dies.
 *
 * <p>Each name is one byte of one file. Closing any descriptor of a file drops all of a process's
 * POSIX locks on it, so the file is opened once per JVM and never closed. For the same reason locks
 * are tried, not awaited: interrupting a blocked {@code lock()} closes the channel.
 */
final class Locks {
  private static final Map<Object, Locks> OPEN = new HashMap<>();
  private static final long RETRY_MILLIS = 100;

  private final FileChannel channel;
  private final Map<String, Held> held = new HashMap<>();

  private Locks(FileChannel channel) {
    this.channel = channel;
  }

  static synchronized Locks of(Path file) throws IOException {
    try {
      Files.createFile(file);
    } catch (FileAlreadyExistsException expected) {
      // Every use but the first.
    }
    // By inode, so that a cache that was deleted and made anew gets its new file.
    Object inode = Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    Locks locks = OPEN.get(inode);
    if (locks == null) {
      locks = new Locks(FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE));
      OPEN.put(inode, locks);
    }
    return locks;
  }

  /** Calls {@code waiting} outside the monitor, which every notebook of this process shares. */
  Closeable acquire(String name, boolean shared, Runnable waiting)
      throws IOException, InterruptedException {
    Optional<Closeable> lock = tryAcquire(name, shared);
    while (lock.isEmpty()) {
      waiting.run();
      Thread.sleep(RETRY_MILLIS);
      lock = tryAcquire(name, shared);
    }
    return lock.get();
  }

  synchronized Optional<Closeable> tryAcquire(String name, boolean shared) throws IOException {
    Held lock = held.get(name);
    if (lock == null) {
      long position = Long.parseLong(Digests.of(List.of(name)).substring(0, 15), 16);
      FileLock taken = channel.tryLock(position, 1, shared);
      if (taken == null) {
        return Optional.empty();
      }
      lock = new Held(taken);
      held.put(name, lock);
    } else if (!shared || !lock.lock.isShared()) {
      return Optional.empty();
    }
    Object holder = new Object();
    lock.holders.add(holder);
    return Optional.of(() -> release(name, holder));
  }

  /** The names of the locks that this process has. */
  synchronized Set<String> names() {
    return Set.copyOf(held.keySet());
  }

  private synchronized void release(String name, Object holder) throws IOException {
    Held lock = held.get(name);
    if (lock != null && lock.holders.remove(holder) && lock.holders.isEmpty()) {
      held.remove(name);
      lock.lock.release();
    }
  }

  private static final class Held {
    final FileLock lock;
    final Set<Object> holders = new HashSet<>();

    Held(FileLock lock) {
      this.lock = lock;
    }
  }
}
