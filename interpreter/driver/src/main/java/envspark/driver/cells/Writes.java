package envspark.driver.cells;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.WriteTarget;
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

  @GuardedBy("this")
  private final List<Write> known = new ArrayList<>();

  /** The writes that a cancel or a restart waits for. They stay until their outcome is told. */
  @GuardedBy("this")
  private final Set<Write> awaited = new LinkedHashSet<>();

  /** Whether new writes must wait, since a restart is about to come. */
  @GuardedBy("this")
  private boolean held;

  /** The names of the writes that wait for that reason, to tell the user. */
  @GuardedBy("this")
  private final List<String> heldBack = new ArrayList<>();

  private final Scheduler spark;

  Writes(Scheduler spark) {
    this.spark = spark;
  }

  /** Lets a {@code saveAsTable} take its first step, or throws. */
  synchronized void admitSave(String call, @Nullable CellWork work, String table) {
    if (!ofCall(call).isPresent()) {
      awaitRelease("the write to table " + table);
      refuseIf(work != null && work.isCancelled());
      known.add(new Write(spark, call, work, table));
    }
  }

  /**
   * Notes a planned write. A restart now waits for it, but a cancel still keeps it from starting.
   */
  synchronized void admitPlanning(String call, CellWork work, WriteTarget target, long execution) {
    if (!ofCall(call).isPresent()) {
      awaitRelease(target.describe());
      Write write = new Write(spark, call, work, null);
      write.planningStarted(target, execution);
      known.add(write);
    }
  }

  /** Lets a command start, or throws. One that writes has a {@code target}. */
  synchronized void admitCommand(
      String call, @Nullable CellWork work, @Nullable WriteTarget target, long execution) {
    Write write = ofCall(call).orElse(null);
    boolean isPartOfWrite = write != null && write.hasCommand();
    boolean overwrites = target != null && target.overwrites;
    // A stream's appends are not waited for: they never end, and it repeats them from its
    // checkpoint.
    boolean isNewWrite = write == null && target != null && (work != null || overwrites);
    if (isNewWrite) {
      awaitRelease(requireNonNull(target).describe());
    }
    boolean mustGoOn = write != null && write.mayOverwrite() && (isPartOfWrite || overwrites);
    refuseIf(write != null && write.isAbandoned());
    refuseIf(work != null && work.isCancelled() && !mustGoOn);
    if (isNewWrite) {
      write = new Write(spark, call, work, null);
      known.add(write);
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

  @GuardedBy("this")
  private void awaitRelease(String write) {
    heldBack.add(write);
    try {
      while (held) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      refuseIf(true);
    } finally {
      heldBack.remove(write);
    }
  }

  synchronized Optional<Write> ofCall(@Nullable String call) {
    return underWay().stream().filter(write -> write.call.equals(call)).findAny();
  }

  /** This includes the writes that have ended, but whose outcome has not been told yet. */
  synchronized void forEach(Consumer<Write> action) {
    known.forEach(action);
  }

  @GuardedBy("this")
  private List<Write> underWay() {
    Set<Write> kept = awaited;
    known.removeIf(write -> !write.isUnderWay() && !kept.contains(write));
    return known.stream().filter(Write::isUnderWay).collect(toList());
  }

  /**
   * Marks the work as cancelled, but for its overwrites. This holds the lock, so that no write can
   * begin between listing those and marking it.
   */
  synchronized void cancelAllButOverwrites(CellWork work) {
    List<Write> own =
        underWay().stream()
            .filter(write -> write.work == work && write.hasBegun())
            .collect(toList());
    awaited.addAll(own.stream().filter(Write::mayOverwrite).collect(toList()));
    work.cancel(own);
  }

  /** Keeps new writes from beginning, and names those under way. */
  public synchronized Replies.Names hold() {
    held = true;
    awaited.addAll(underWay());
    return new Replies.Names(awaited());
  }

  public synchronized Replies.Done release() {
    held = false;
    awaited.clear();
    notifyAll();
    return new Replies.Done();
  }

  synchronized List<String> awaited() {
    return awaited.stream().map(Write::describe).collect(toList());
  }

  public synchronized Replies.Done abandonAwaited() {
    awaited.forEach(Write::abandon);
    return new Replies.Done();
  }

  /** Waits for the writes that a cancel or a restart has named, and says how each went. */
  public Replies.WritesOver await() throws InterruptedException {
    List<Write> writes;
    synchronized (this) {
      writes = new ArrayList<>(awaited);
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
    synchronized (this) {
      awaited.removeAll(writes);
      return new Replies.WritesOver(
          outcomes, writes.stream().allMatch(Write::hasSucceeded), new ArrayList<>(heldBack));
    }
  }

  private synchronized boolean isHeld() {
    return held;
  }
}
