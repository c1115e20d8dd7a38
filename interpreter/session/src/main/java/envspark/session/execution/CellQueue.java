package envspark.session.execution;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;

/**
 * Lets cells run one at a time, in order of arrival, and turns a cancel into an interrupt. It holds
 * the session's state, which therefore only the thread whose turn it is can reach.
 */
public final class CellQueue<S extends Closeable> implements Closeable {
  private static final long INSIST_MILLIS = 300;

  private final ReentrantLock turn = new ReentrantLock(true);

  @GuardedBy("turn")
  private final S state;

  /** The threads of the cells that run or wait for their turn, by the key that cancels each. */
  @GuardedBy("this")
  private final Map<Object, Thread> threads = new HashMap<>();

  @GuardedBy("this")
  private boolean closed;

  public CellQueue(S state) {
    this.state = state;
  }

  /** Empty if {@code key} was cancelled before its turn came. */
  public <T> Optional<T> run(Object key, Function<S, T> work) {
    return run(key, Long.MAX_VALUE, work);
  }

  private <T> Optional<T> run(Object key, long patienceMillis, Function<S, T> work) {
    if (!admit(key)) {
      return Optional.empty();
    }
    try {
      if (!turn.tryLock(patienceMillis, TimeUnit.MILLISECONDS)) {
        return Optional.empty();
      }
      try {
        return Optional.of(work.apply(state));
      } finally {
        turn.unlock();
      }
    } catch (InterruptedException cancelled) {
      return Optional.empty();
    } finally {
      forget(key);
    }
  }

  /** Runs the work at once, or not at all if another thread has the turn. */
  public <T> Optional<T> runIfIdle(Function<S, T> work) {
    return run(new Object(), 0, work);
  }

  public synchronized void cancel(Object key) {
    Optional.ofNullable(threads.get(key)).ifPresent(Thread::interrupt);
  }

  private synchronized boolean admit(Object key) {
    if (!closed) {
      threads.put(key, Thread.currentThread());
    }
    return !closed;
  }

  /** A cancel that came too late must not hit whatever the host's thread does next. */
  private synchronized void forget(Object key) {
    threads.remove(key);
    Thread.interrupted();
    notifyAll();
  }

  /**
   * Cancels every cell, again and again until they have ended, admits no more, and closes the
   * state.
   */
  @Override
  public void close() throws IOException {
    boolean interrupted = drain();
    turn.lock();
    try {
      state.close();
    } finally {
      turn.unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private synchronized boolean drain() {
    closed = true;
    boolean interrupted = Thread.interrupted();
    while (!threads.isEmpty()) {
      threads.values().forEach(Thread::interrupt);
      try {
        wait(INSIST_MILLIS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    return interrupted;
  }
}
