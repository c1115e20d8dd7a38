package envspark.driver.cells;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.Capability;
import envspark.compat.ListenerQueue;
import envspark.compat.PublicApi;
import envspark.driver.support.IdleWork;
import envspark.driver.support.TaskProperties;
import envspark.driver.support.Wire;
import envspark.launch.protocol.Client;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.jspecify.annotations.Nullable;

/**
 * Knows which cell each call into this JVM is made for, and cancels a cell's work.
 *
 * <p>A gateway wraps each call from a worker in {@link #enter}. That marks the thread with local
 * properties, which Spark copies to the jobs that the call starts. So {@link JobWatch} can give
 * every job to its {@link CellWork}, and {@link WriteGate} every write.
 *
 * <p>A cancel takes these steps:
 *
 * <ol>
 *   <li>{@link #prepareCancel} keeps the cell from beginning anything new, and names its
 *       overwrites. Those are let finish, since they have already deleted the old rows.
 *   <li>{@link #cancel} cancels its other jobs, and interrupts its other calls.
 *   <li>The session interrupts the worker. What the cell does from then on, as in a {@code finally}
 *       block, is new work, which is let run. Scala is interrupted before the second step, and
 *       waits for it in {@link #awaitCleanUp}.
 *   <li>{@link #awaitCancelled} returns when the cancelled work has really ended.
 * </ol>
 */
public final class Cells {
  private static final SparkScheduler SPARK = new SparkScheduler();

  /** Spark and py4j create some of the classes that need this, and can pass them nothing. */
  public static final Cells OF_THIS_JVM = new Cells(SPARK, Wire::event);

  /** A job may reach listeners a while after its caller has given up on it. */
  private static final Duration LATE_JOBS = Duration.ofSeconds(30);

  /** This is how long the session takes at most to interrupt a worker. */
  private static final Duration FOR_INTERRUPT = Duration.ofMillis(300);

  private static final List<String> WORKERS_WITH_SIGNALS =
      Arrays.asList(Client.PYSPARK.name(), Client.SPARKR.name(), Client.SPARKLYR.name());

  private static final Duration FOR_TASKS = Duration.ofSeconds(5);

  public final Writes writes;
  public final IdleWork idle = new IdleWork();

  final Scheduler spark;
  final Consumer<Message> session;
  private final AtomicLong calls = new AtomicLong();
  private final ThreadLocal<Boolean> inCall = ThreadLocal.withInitial(() -> false);

  /** The running cell's work, and that of earlier cells which still have some, by its id. */
  @GuardedBy("this")
  private final Map<String, CellWork> known = new HashMap<>();

  /** The number of the last cell that has begun. */
  @GuardedBy("this")
  private long cell;

  @GuardedBy("this")
  private CellWork current;

  /** The running cell's work that has been cancelled. A cell may be cancelled more than once. */
  @GuardedBy("this")
  private final List<CellWork> cancelled = new ArrayList<>();

  /** The cancelled cell's call whose overwrite the session waits for, or else empty text. */
  @GuardedBy("this")
  private String blockingCall = "";

  @GuardedBy("this")
  private boolean profiles;

  Cells(Scheduler spark, Consumer<Message> session) {
    this.spark = spark;
    this.session = session;
    writes = new Writes(spark);
    current = new CellWork("0", spark, session);
  }

  /** Starts to follow the jobs of the Spark that has just started in this JVM. */
  public static void follow(SparkContext context) {
    SPARK.started(context);
    listen(context, new JobWatch(OF_THIS_JVM));
  }

  /** Adds a listener that must miss no event. It has to be quick, since cancels wait behind it. */
  public static void listen(SparkContext context, SparkListener listener) {
    if (Capability.OWN_LISTENER_QUEUE.isAvailable()) {
      ListenerQueue.addWithOwnQueue(context, listener);
    } else {
      context.addSparkListener(listener);
    }
  }

  /** A cell has begun, whose tasks are to be {@code profiled} or not. */
  public synchronized void begin(long number, boolean profiled) {
    profiles = profiled;
    cell = number;
    cancelled.clear();
    beginWork(Long.toString(number));
  }

  /** Waits until the session's word that this cell has begun is here. It is already on its way. */
  public synchronized void awaitBegin(long number) throws InterruptedException {
    while (cell < number) {
      wait();
    }
  }

  @GuardedBy("this")
  private void beginWork(String id) {
    known.values().removeIf(work -> work.isQuiet(work.isCancelled() ? LATE_JOBS : Duration.ZERO));
    current = workOf(id);
    blockingCall = "";
    notifyAll();
  }

  @GuardedBy("this")
  private CellWork workOf(String id) {
    return known.computeIfAbsent(id, unused -> new CellWork(id, spark, session));
  }

  /** A cancel that comes after the next cell has begun does nothing. */
  public synchronized Replies.Cancelled prepareCancel(long number) {
    if (number != cell) {
      return new Replies.Cancelled(Collections.emptyList(), false);
    }
    writes.cancelAllButOverwrites(current);
    Optional<String> blocking = current.callThatWaitsForOverwrite();
    if (blocking.isPresent()) {
      blockingCall = blocking.get();
    }
    return new Replies.Cancelled(writes.awaited(), blocking.isPresent());
  }

  public synchronized Replies.Cancelled cancel(long number) {
    Replies.Cancelled left = prepareCancel(number);
    if (number == cell) {
      current.stop();
      // While an overwrite blocks the cell, its code is not interrupted. What it does next is then
      // not its clean-up, and must still count as cancelled.
      if (!left.blocksCell) {
        cancelled.add(current);
        beginWork(current.id + "+");
      }
    }
    return left;
  }

  /**
   * Cancels the work of all cells, for a restart. No write is under way by then, and a call that is
   * still planning one must not begin it.
   */
  public synchronized void cancelAll() {
    for (CellWork work : known.values()) {
      work.cancel(Collections.emptyList());
      work.stop();
    }
    beginWork(current.id + "+");
  }

  public Replies.Done awaitCancelled() throws InterruptedException {
    List<CellWork> awaited;
    synchronized (this) {
      awaited = new ArrayList<>(cancelled);
    }
    for (CellWork work : awaited) {
      work.awaitEnd(FOR_TASKS);
    }
    return new Replies.Done();
  }

  synchronized List<CellWork> all() {
    return new ArrayList<>(known.values());
  }

  synchronized boolean isCurrent(CellWork work) {
    return work == current;
  }

  /** Counts what this thread does as the running cell's work, until the result is closed. */
  public Closeable enter(String client) {
    return enter(client, null);
  }

  /**
   * A worker's background thread works for the cell that started it, and names that {@code owner}.
   */
  public Closeable enter(String client, @Nullable String owner) {
    // Python may call back into this thread in the middle of a call.
    if (!spark.isUp() || inCall.get()) {
      return () -> {};
    }
    String call = Long.toString(calls.incrementAndGet());
    spark.setProperty(TaskProperties.CALL, call);
    Closeable leave = isStream(spark::property) ? () -> {} : join(client, owner, call);
    inCall.set(true);
    // This may wait, so it comes only now that a cancel can find the call.
    Closeable busy = idle.makeWay();
    return () -> {
      busy.close();
      inCall.set(false);
      leave.close();
      writes.ofCall(call).ifPresent(Write::callEnded);
      delayIfCancelled(call, client);
    };
  }

  private synchronized Closeable join(String client, @Nullable String owner, String call) {
    CellWork work = owner == null ? current : workOf(owner);
    spark.setProperty(TaskProperties.WORK, work.id);
    spark.setProperty(TaskProperties.CLIENT, client);
    spark.setProperty(TaskProperties.PROFILE, Boolean.toString(profiles && work == current));
    return work.enter(call, owner != null);
  }

  /**
   * Delays a call's answer until the session has interrupted the worker. After an overwrite that a
   * cancel has waited for, the rest of the cell would otherwise run meanwhile. And a cancelled
   * call's error would take the cell into its clean-up code, which the interrupt would then end.
   */
  private void delayIfCancelled(String call, String client) {
    boolean getsSignal =
        WORKERS_WITH_SIGNALS.contains(client)
            && owner(spark::property).filter(CellWork::isCancelled).isPresent();
    try {
      if (awaitNextWork(call) || getsSignal) {
        Thread.sleep(FOR_INTERRUPT.toMillis());
      }
    } catch (InterruptedException workerHasLeft) {
      // py4j interrupts a connection's thread when its server is closed.
    }
  }

  private synchronized boolean awaitNextWork(String call) throws InterruptedException {
    boolean waited = false;
    while (call.equals(blockingCall)) {
      waited = true;
      wait();
    }
    return waited;
  }

  /**
   * Tells whether the last call of this thread was cancelled. If so, it first waits until the
   * cancel has stopped that work, so that the thread's next call counts as the cell's clean-up.
   */
  public synchronized boolean awaitCleanUp() {
    CellWork work = spark.isUp() ? owner(spark::property).orElse(null) : null;
    if (work == null || !work.isCancelled()) {
      return false;
    }
    long deadline = System.nanoTime() + FOR_TASKS.toNanos();
    try {
      while (work == current && System.nanoTime() < deadline) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return true;
  }

  public boolean isInCall() {
    return inCall.get();
  }

  /** Returns the call that a thread or a job with these local properties is part of. */
  static String callOf(Function<String, @Nullable String> properties) {
    return String.valueOf(properties.apply(TaskProperties.CALL));
  }

  /**
   * Returns the work that a thread or a job with these local properties is part of. A library's own
   * threads have no such property, and count as the running cell's.
   */
  synchronized Optional<CellWork> owner(Function<String, @Nullable String> properties) {
    return isStream(properties)
        ? Optional.empty()
        : Optional.of(known.getOrDefault(properties.apply(TaskProperties.WORK), current));
  }

  /** A streaming query outlives its cell, so it is no cell's work and no cancel touches it. */
  private static boolean isStream(Function<String, @Nullable String> properties) {
    return properties.apply(PublicApi.STREAM_ID) != null;
  }
}
