package envspark.driver.cells;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.protocol.Replies;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The writes that are under way. An overwrite deletes the old rows before it has the new ones, so
 * one that has begun is let run: a cancel or a restart waits for it, unless the user abandons it.
 */
public final class Writes {
  private static final long POLL_MILLIS = 20;

  /** How long a thread gets to come to its next write, so that the user can be told of it. */
  private static final long FOR_NEXT_WRITE_MILLIS = 1000;

  @GuardedBy("Writes.class")
  private static final List<Write> KNOWN = new ArrayList<>();

  /** Those that a cancel or a restart waits for, until the user has heard how they went. */
  @GuardedBy("Writes.class")
  private static final Set<Write> AWAITED = new LinkedHashSet<>();

  /** Whether new writes must wait, since a restart is about to come. */
  @GuardedBy("Writes.class")
  private static boolean held;

  /** The writes that wait for that reason, for the user. */
  @GuardedBy("Writes.class")
  private static final List<String> HELD_BACK = new ArrayList<>();

  private Writes() {}

  /** Lets a {@code saveAsTable} take its first step, or throws. */
  static synchronized void admitSave(String call, @Nullable CellWork work, String table) {
    if (!ofCall(call).isPresent()) {
      awaitRelease("the write to table " + table);
      refuseIf(work != null && work.isCancelled());
      KNOWN.add(new Write(call, work, table));
    }
  }

  /** From here on a restart waits for the write, though a cancel still keeps it from starting. */
  static synchronized void admitPlanning(
      String call, CellWork work, WriteTarget target, long execution) {
    if (!ofCall(call).isPresent()) {
      awaitRelease(target.describe());
      Write write = new Write(call, work, null);
      write.planningStarted(target, execution);
      KNOWN.add(write);
    }
  }

  /** Lets a command start, or throws. One that writes has a {@code target}. */
  static synchronized void admitCommand(
      String call, @Nullable CellWork work, @Nullable WriteTarget target, long execution) {
    Write write = ofCall(call).orElse(null);
    boolean isPartOfWrite = write != null && write.hasCommand();
    boolean overwrites = target != null && target.overwrites;
    // A stream's appends never end, and it takes them up again from its checkpoint.
    boolean isNewWrite = write == null && target != null && (work != null || overwrites);
    if (isNewWrite) {
      awaitRelease(requireNonNull(target).describe());
    }
    boolean mustGoOn = write != null && write.mayOverwrite() && (isPartOfWrite || overwrites);
    refuseIf(write != null && write.isAbandoned());
    refuseIf(work != null && work.isCancelled() && !mustGoOn);
    if (isNewWrite) {
      write = new Write(call, work, null);
      KNOWN.add(write);
    }
    if (write != null && target != null && !isPartOfWrite) {
      write.commandStarted(target, execution);
    }
  }

  private static void refuseIf(boolean cancelled) {
    if (cancelled) {
      throw new CancellationException("The cell was cancelled.");
    }
  }

  @GuardedBy("Writes.class")
  private static void awaitRelease(String write) {
    HELD_BACK.add(write);
    try {
      while (held) {
        Writes.class.wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      refuseIf(true);
    } finally {
      HELD_BACK.remove(write);
    }
  }

  static synchronized Optional<Write> ofCall(@Nullable String call) {
    return underWay().stream().filter(write -> write.call.equals(call)).findAny();
  }

  /** Also those that have just ended, and whose outcome is awaited. */
  static synchronized void forEach(Consumer<Write> action) {
    KNOWN.forEach(action);
  }

  @GuardedBy("Writes.class")
  private static List<Write> underWay() {
    Set<Write> awaited = AWAITED;
    KNOWN.removeIf(write -> !write.isUnderWay() && !awaited.contains(write));
    return KNOWN.stream().filter(Write::isUnderWay).collect(toList());
  }

  /**
   * Marks the {@code work} as cancelled but for its overwrites, with no write beginning in between.
   */
  static synchronized void spareOverwrites(CellWork work) {
    List<Write> own =
        underWay().stream()
            .filter(write -> write.work == work && write.hasBegun())
            .collect(toList());
    AWAITED.addAll(own.stream().filter(Write::mayOverwrite).collect(toList()));
    work.cancel(own);
  }

  /** Keeps new writes from beginning, and names those under way. */
  public static synchronized Replies.Names hold() {
    held = true;
    AWAITED.addAll(underWay());
    return new Replies.Names(awaited());
  }

  public static synchronized Replies.Done release() {
    held = false;
    AWAITED.clear();
    Writes.class.notifyAll();
    return new Replies.Done();
  }

  static synchronized List<String> awaited() {
    return AWAITED.stream().map(Write::describe).collect(toList());
  }

  public static synchronized Replies.Done abandonAwaited() {
    AWAITED.forEach(Write::abandon);
    return new Replies.Done();
  }

  /** Waits for the awaited ones to end, and says how each went. */
  public static Replies.WritesOver await() throws InterruptedException {
    List<Write> writes;
    synchronized (Writes.class) {
      writes = new ArrayList<>(AWAITED);
    }
    List<String> outcomes = new ArrayList<>();
    for (Write write : writes) {
      while (write.isUnderWay()) {
        Thread.sleep(POLL_MILLIS);
      }
      outcomes.add(write.describeOutcome());
    }
    if (isHeld()) {
      Thread.sleep(FOR_NEXT_WRITE_MILLIS);
    }
    synchronized (Writes.class) {
      AWAITED.removeAll(writes);
      return new Replies.WritesOver(
          outcomes, writes.stream().allMatch(Write::hasSucceeded), new ArrayList<>(HELD_BACK));
    }
  }

  private static synchronized boolean isHeld() {
    return held;
  }
}
