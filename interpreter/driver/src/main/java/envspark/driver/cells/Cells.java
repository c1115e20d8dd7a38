package envspark.driver.cells;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.support.TaskProperties;
import envspark.driver.support.Threads;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;

/** The work of the running cell, and of earlier ones that still have some. */
public final class Cells {
  private static final AtomicLong CALLS = new AtomicLong();
  private static final ThreadLocal<Boolean> IN_CALL = ThreadLocal.withInitial(() -> false);

  /** Streaming queries outlive their cell, and no cancel touches them. */
  private static final String STREAM = "sql.streaming.queryId";

  /** A job reaches listeners a little after its caller has given up on it. */
  private static final Duration LATE_JOBS = Duration.ofSeconds(30);

  private static final Duration FOR_INTERRUPT = Duration.ofMillis(300);
  private static final Duration FOR_TASKS = Duration.ofSeconds(5);

  @GuardedBy("Cells.class")
  private static final Map<String, CellWork> KNOWN = new HashMap<>();

  @GuardedBy("Cells.class")
  private static CellWork current = new CellWork("0");

  /** The cancelled cell's call whose overwrite the session waits for, or else empty. */
  @GuardedBy("Cells.class")
  private static String blockingCall = "";

  /** Those of the running cell. */
  @GuardedBy("Cells.class")
  private static final List<CellWork> CANCELLED = new ArrayList<>();

  private Cells() {}

  public static synchronized void begin(ToDriver.BeginCell cell) {
    CANCELLED.clear();
    next(Long.toString(cell.number));
  }

  @GuardedBy("Cells.class")
  private static void next(String id) {
    KNOWN.values().removeIf(work -> work.isQuiet(work.isCancelled() ? LATE_JOBS : Duration.ZERO));
    current = KNOWN.computeIfAbsent(id, CellWork::new);
    blockingCall = "";
    Cells.class.notifyAll();
  }

  public static synchronized Replies.Cancelled prepareCancel() {
    Writes.spareOverwrites(current);
    Optional<String> blocking = current.callThatWaitsForOverwrite();
    if (blocking.isPresent()) {
      blockingCall = blocking.get();
    }
    return new Replies.Cancelled(Writes.awaited(), blocking.isPresent());
  }

  public static synchronized Replies.Cancelled cancel() {
    Replies.Cancelled left = prepareCancel();
    current.stop();
    // Until then the cell's code has not been interrupted, so what it does next is no clean-up.
    if (!left.blocksCell) {
      CANCELLED.add(current);
      next(current.id + "+");
    }
    return left;
  }

  /** For a restart, once no write is under way: a call that is still planning must begin none. */
  public static synchronized void cancelAll() {
    for (CellWork work : KNOWN.values()) {
      work.cancel(Collections.emptyList());
      work.stop();
    }
    next(current.id + "+");
  }

  static void cancelJob(int job) {
    Threads.daemon(() -> context().ifPresent(context -> context.cancelJob(job)));
  }

  public static Replies.Done awaitCancelled() throws InterruptedException {
    for (CellWork work : cancelled()) {
      work.awaitEnd(FOR_TASKS);
    }
    return new Replies.Done();
  }

  private static synchronized List<CellWork> cancelled() {
    return new ArrayList<>(CANCELLED);
  }

  static synchronized List<CellWork> all() {
    return new ArrayList<>(KNOWN.values());
  }

  static synchronized boolean isCurrent(CellWork work) {
    return work == current;
  }

  /** Makes what this thread does, until the result is closed, the running cell's work. */
  public static Closeable enter(String client) {
    return enter(client, null);
  }

  /** The same for a worker's thread, which works for the {@code cell} that started it. */
  public static Closeable enter(String client, @Nullable String cell) {
    SparkContext context = context().orElse(null);
    if (context == null || IN_CALL.get()) { // Python may call back in the middle of a call.
      return () -> {};
    }
    String call = Long.toString(CALLS.incrementAndGet());
    context.setLocalProperty(TaskProperties.CALL, call);
    Closeable leave =
        context.getLocalProperty(STREAM) == null ? join(context, client, cell, call) : () -> {};
    IN_CALL.set(true);
    return () -> {
      IN_CALL.set(false);
      leave.close();
      Writes.ofCall(call).ifPresent(Write::callEnded);
      holdBack(call);
    };
  }

  /**
   * Delays the answer to a call whose overwrite a cancel has waited for, until the session has
   * interrupted the worker. The rest of the cancelled cell would otherwise run meanwhile.
   */
  private static void holdBack(String call) {
    try {
      if (awaitNextWork(call)) {
        Thread.sleep(FOR_INTERRUPT.toMillis());
      }
    } catch (InterruptedException workerHasLeft) {
      // py4j interrupts the thread of a connection that Python gives up.
    }
  }

  private static synchronized boolean awaitNextWork(String call) throws InterruptedException {
    boolean waited = false;
    while (call.equals(blockingCall)) {
      waited = true;
      Cells.class.wait();
    }
    return waited;
  }

  private static synchronized Closeable join(
      SparkContext context, String client, @Nullable String cell, String call) {
    CellWork work = cell == null ? current : KNOWN.computeIfAbsent(cell, CellWork::new);
    context.setLocalProperty(TaskProperties.WORK, work.id);
    context.setLocalProperty(TaskProperties.CLIENT, client);
    return work.enter(call, cell != null);
  }

  public static boolean isInCall() {
    return IN_CALL.get();
  }

  /** The call that the thread or job with these local {@code properties} is part of. */
  static String callOf(Function<String, @Nullable String> properties) {
    return String.valueOf(properties.apply(TaskProperties.CALL));
  }

  /**
   * Whose the thread or job with these local {@code properties} is. A library's own threads, which
   * name nobody, work for the running cell.
   */
  static synchronized Optional<CellWork> owner(Function<String, @Nullable String> properties) {
    return properties.apply(STREAM) != null
        ? Optional.empty()
        : Optional.of(KNOWN.getOrDefault(properties.apply(TaskProperties.WORK), current));
  }

  static Optional<SparkContext> context() {
    scala.Option<SparkContext> active = org.apache.spark.SparkContext$.MODULE$.getActive();
    return active.isDefined() ? Optional.of(active.get()) : Optional.empty();
  }
}
