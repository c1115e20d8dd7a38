package envspark.driver.cells;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.WriteTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One write to a table or a folder, with the commands and jobs that Spark runs for it. */
final class Write {
  /** How long after a write's end Spark's listeners may hear how it went. */
  private static final long LATE_OUTCOME_SECONDS = 2;

  /** The worker's call, or the SQL statement, that it is part of. */
  final String call;

  /** This is null for a write of a streaming query, which is no cell's work. */
  final @Nullable CellWork work;

  /**
   * The name that {@code saveAsTable} was given, for a write of that kind. In overwrite mode that
   * drops the table before it runs any command, so it counts as a write from its first step.
   */
  private final @Nullable String savedAs;

  private final Scheduler spark;
  private final long beganMillis = System.currentTimeMillis();

  @GuardedBy("this")
  private final List<Integer> jobs = new ArrayList<>();

  /** What it writes to. This is null until its first command has started. */
  @GuardedBy("this")
  private @Nullable WriteTarget target;

  /** What it is going to write, while it is planned and waits for its turn at the table. */
  @GuardedBy("this")
  private @Nullable WriteTarget planned;

  @GuardedBy("this")
  private long execution = -1;

  @GuardedBy("this")
  private boolean callEnded;

  @GuardedBy("this")
  private boolean abandoned;

  /** This is null until Spark has said how it went. */
  @GuardedBy("this")
  private @Nullable Boolean succeeded;

  Write(Scheduler spark, String call, @Nullable CellWork work, @Nullable String savedAs) {
    this.spark = spark;
    this.call = call;
    this.work = work;
    this.savedAs = savedAs;
  }

  synchronized void commandStarted(WriteTarget given, long givenExecution) {
    target = given;
    execution = givenExecution;
  }

  synchronized void planningStarted(WriteTarget given, long givenExecution) {
    planned = given;
    execution = givenExecution;
  }

  /** Whether it may have changed anything yet. */
  synchronized boolean hasBegun() {
    return target != null || savedAs != null;
  }

  synchronized boolean hasCommand() {
    return target != null;
  }

  /** Whether stopping it now could lose rows that were there before. */
  synchronized boolean mayOverwrite() {
    return target == null ? savedAs != null : target.overwrites;
  }

  synchronized boolean isUnderWay() {
    return savedAs != null ? !callEnded : spark.isRunning(execution);
  }

  synchronized void callEnded() {
    callEnded = true;
  }

  synchronized void jobStarted(int job) {
    jobs.add(job);
    if (abandoned) {
      spark.cancelJob(job);
    }
  }

  synchronized void executionEnded(long ended, boolean withoutFailure) {
    if (ended == execution) {
      succeeded = withoutFailure;
      notifyAll();
    }
  }

  /** Cancels its jobs, which makes it fail. An interrupt could stop a commit halfway. */
  synchronized void abandon() {
    abandoned = true;
    jobs.forEach(spark::cancelJob);
  }

  synchronized boolean isAbandoned() {
    return abandoned;
  }

  /** Returns words such as "the overwrite of table t". */
  synchronized String describe() {
    WriteTarget known = target == null ? planned : target;
    return known == null ? "the write to table " + savedAs : known.describe();
  }

  synchronized boolean hasSucceeded() {
    return Boolean.TRUE.equals(succeeded);
  }

  /** Says how it went. It must no longer be under way. */
  synchronized String describeOutcome() throws InterruptedException {
    if (target == null) {
      return describe() + " ended before it wrote any rows.";
    }
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(LATE_OUTCOME_SECONDS);
    while (succeeded == null && System.nanoTime() < deadline) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    if (succeeded == null) {
      return describe() + " has ended, and Spark did not say how. Check its rows.";
    }
    return succeeded
        ? describe() + " has finished."
        : describe()
            + (abandoned ? " was abandoned. " : " has failed. ")
            + FailedWrite.describeState(target, beganMillis)
            + ". Run the write again to get the new rows.";
  }
}
