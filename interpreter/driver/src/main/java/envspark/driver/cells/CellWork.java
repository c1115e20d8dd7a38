package envspark.driver.cells;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Message;
import java.io.Closeable;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * What Spark does for one cell, in any language: the calls that workers make into this JVM, and
 * their jobs. After a cancel, the cell's clean-up code gets a new one.
 */
final class CellWork {
  final String id;

  private final Scheduler spark;
  private final Consumer<Message> session;

  @GuardedBy("this")
  private final Set<Call> calls = new HashSet<>();

  /** For each running job, the number of tasks left in each of its stages. */
  @GuardedBy("this")
  private final Map<Integer, Map<Integer, Integer>> jobs = new HashMap<>();

  @GuardedBy("this")
  private final Set<Long> runningTasks = new HashSet<>();

  /** The call that started each running job. */
  @GuardedBy("this")
  private final Map<Integer, String> callers = new HashMap<>();

  /** The calls whose overwrites go on, though the work is cancelled. */
  @GuardedBy("this")
  private final Set<String> spared = new HashSet<>();

  /** The calls that were in another kind of write at the cancel. */
  @GuardedBy("this")
  private final Set<String> writing = new HashSet<>();

  @GuardedBy("this")
  private boolean cancelled;

  @GuardedBy("this")
  private boolean stopped;

  @GuardedBy("this")
  private long lastActive = System.nanoTime();

  @GuardedBy("this")
  private long tasks;

  CellWork(String id, Scheduler spark, Consumer<Message> session) {
    this.id = id;
    this.spark = spark;
    this.session = session;
  }

  /** A call is {@code inBackground} if a thread makes it, so that the cell's code goes on. */
  synchronized Closeable enter(String callId, boolean inBackground) {
    Call call = new Call(callId, inBackground);
    calls.add(call);
    return call;
  }

  /** Keeps it from beginning anything new. The overwrites among its {@code writes} go on. */
  synchronized void cancel(List<Write> writes) {
    cancelled = true;
    lastActive = System.nanoTime();
    spared.clear();
    writing.clear();
    for (Write write : writes) {
      (write.mayOverwrite() ? spared : writing).add(write.call);
    }
  }

  /** Stops what the cancel has not spared. */
  synchronized void stop() {
    jobs.keySet().forEach(this::cancelUnlessSpared);
    for (Call call : calls) {
      if (spared.contains(call.id)) {
        continue;
      }
      // An interrupt could stop a commit halfway. Without its job, a write ends by itself.
      if (!spark.isSavingRdd(call.thread) && !writing.contains(call.id)) {
        call.thread.interrupt();
      } else if (!stopped) {
        session.accept(new FromDriver.WriteBegun());
      }
    }
    stopped = true;
  }

  @GuardedBy("this")
  private void cancelUnlessSpared(int job) {
    if (!spared.contains(callers.get(job))) {
      spark.cancelJob(job);
    }
  }

  /** Returns the call in which the cell's own code waits for a spared overwrite, if it does. */
  synchronized Optional<String> callThatWaitsForOverwrite() {
    for (Call call : calls) {
      if (!call.inBackground && spared.contains(call.id)) {
        return Optional.of(call.id);
      }
    }
    return Optional.empty();
  }

  synchronized boolean isCancelled() {
    return cancelled;
  }

  /** Whether it has no call or job, and has had no call for this long. */
  synchronized boolean isQuiet(Duration time) {
    return calls.isEmpty() && jobs.isEmpty() && System.nanoTime() - lastActive >= time.toNanos();
  }

  /**
   * Waits for the calls and jobs to end. The wait for tasks is limited, since they may be on a node
   * that is gone.
   */
  synchronized void awaitEnd(Duration forTasks) throws InterruptedException {
    while (!calls.isEmpty() || !jobs.isEmpty()) {
      wait();
    }
    long deadline = System.nanoTime() + forTasks.toNanos();
    while (!runningTasks.isEmpty() && System.nanoTime() < deadline) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }

  /** The {@code stages} give the number of tasks in each. */
  synchronized void jobStarted(int job, String call, Map<Integer, Integer> stages) {
    callers.put(job, call);
    jobs.put(job, new HashMap<>(stages));
    tasks += stages.values().stream().mapToLong(count -> count).sum();
    if (cancelled) {
      cancelUnlessSpared(job);
    }
  }

  synchronized boolean jobEnded(int job) {
    callers.remove(job);
    notifyAll();
    return jobs.remove(job) != null;
  }

  synchronized void taskStarted(int stage, long task) {
    if (jobs.values().stream().anyMatch(stages -> stages.containsKey(stage))) {
      runningTasks.add(task);
    }
  }

  synchronized void taskEnded(int stage, long task, boolean succeeded) {
    if (runningTasks.remove(task) && succeeded) {
      jobs.values()
          .forEach(
              stages -> stages.computeIfPresent(stage, (unused, left) -> Math.max(0, left - 1)));
    }
    notifyAll();
  }

  /** Spark has stopped, and will report the end of no job. */
  synchronized void sparkStopped() {
    jobs.clear();
    runningTasks.clear();
    notifyAll();
  }

  synchronized FromDriver.Tasks progress() {
    long left =
        jobs.values().stream()
            .flatMap(stages -> stages.values().stream())
            .mapToLong(count -> count)
            .sum();
    return new FromDriver.Tasks(tasks - left, tasks, !jobs.isEmpty());
  }

  private synchronized void leave(Call call) {
    calls.remove(call);
    lastActive = System.nanoTime();
    // The thread goes on to serve other calls, so it must not stay interrupted.
    if (cancelled) {
      Thread.interrupted();
    }
    notifyAll();
  }

  private final class Call implements Closeable {
    final Thread thread = Thread.currentThread();
    final String id;
    final boolean inBackground;

    Call(String id, boolean inBackground) {
      this.id = id;
      this.inBackground = inBackground;
    }

    @Override
    public void close() {
      leave(this);
    }
  }
}
