package envspark.driver.slow;

import static envspark.driver.slow.Finding.REAL_MILLIS;
import static envspark.driver.support.Amounts.bytes;
import static envspark.driver.support.Amounts.count;
import static envspark.driver.support.Amounts.time;

import envspark.driver.slow.Finding.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sums up the tasks of one attempt at a stage, and decides what made it slow.
 *
 * <p>A task is <i>cold</i> if it began before another of its stage had ended on its executor. It
 * may then have had to start Python or R, load libraries and compile code, which is no fault of the
 * data. So it takes more to blame a cold task.
 */
final class Stage {
  /** A cold task on a busy machine may take this long to get going. */
  private static final long START_MILLIS = 10_000;

  /** A task or a group stands out if it has this many times the time or the rows of the others. */
  private static final int FACTOR = 4;

  private static final long LEAST_SPILL = 32 << 20;
  private static final long GOOD_PARTITION = 128 << 20;

  private static final String SPLIT_GROUP =
      "One group cannot be shared among cores: group by a finer key, or handle this one apart.";

  final int id;
  final int attempt;

  /** Whether the sizes of its tasks are rows. They are bytes where Spark counts only batches. */
  boolean countsRows = true;

  /** Whether it computes only some partitions, as for show() or take(). */
  boolean isPartial;

  /** How many of its tasks have yet to start. */
  int pending;

  /** The most tasks that the whole application has run at once during this stage. */
  int mostRunning;

  private final Tally all = new Tally();
  private final Tally cold = new Tally();
  private final Tally warm = new Tally();

  /** When each executor first finished a task, and first one that had read something. */
  private final Map<String, Long> firstEnd = new HashMap<>();

  private final Map<String, Long> firstEndWithData = new HashMap<>();
  private long began = Long.MAX_VALUE;
  private long ended;
  private long spilledToDisk;
  private long spilledFromMemory;
  private int failures;
  private long failedMillis;
  private String firstFailure = "";
  private @Nullable Group slowestGroup;

  Stage(int id, int attempt, int tasks) {
    this.id = id;
    this.attempt = attempt;
    pending = tasks;
  }

  void succeeded(Task task) {
    // Spark starts no worker for an empty partition, so such a task warms nothing for a full one.
    Map<String, Long> ends = task.size > 0 ? firstEndWithData : firstEnd;
    // Spark gives a core its next task just before it notes the end of the last.
    boolean isWarm = ends.getOrDefault(task.executor, Long.MAX_VALUE) <= task.launched + 500;
    (isWarm ? warm : cold).add(task);
    all.add(task);
    ends.putIfAbsent(task.executor, task.finished);
    firstEnd.putIfAbsent(task.executor, task.finished);
    began = Math.min(began, task.launched);
    ended = Math.max(ended, task.finished);
    spilledToDisk += task.spilledToDisk;
    spilledFromMemory += task.spilledFromMemory;
  }

  void failed(long millis, String cause) {
    failures++;
    failedMillis += millis;
    firstFailure = firstFailure.isEmpty() ? cause : firstFailure;
  }

  /** Spark tries a whole stage again when a task cannot fetch its input. */
  void inheritFailures(Stage earlier) {
    failures = earlier.failures;
    failedMillis = earlier.failedMillis;
    firstFailure = earlier.firstFailure;
  }

  void reported(Group group) {
    if (slowestGroup == null || group.millis > slowestGroup.millis) {
      slowestGroup = group;
    }
  }

  /** For a stage that has succeeded. */
  List<Finding> judge(Resources resources) {
    List<Finding> findings = new ArrayList<>();
    Optional<Finding> skew = all.count == 1 ? skewAmongGroups() : skewAmongTasks();
    (skew.isPresent() ? skew : fewTasks(resources.slots)).ifPresent(findings::add);
    spill(resources.memorySetting()).ifPresent(findings::add);
    retries().ifPresent(findings::add);
    return findings;
  }

  private Optional<Finding> skewAmongTasks() {
    Task task;
    if (cold.slowest.millis > warm.slowest.millis && coldTaskStandsOut()) {
      task = cold.slowest;
    } else if (standsOut(warm.slowest, warm.count > 1 ? warm : all, REAL_MILLIS)) {
      task = warm.slowest;
    } else {
      return Optional.empty();
    }
    long others = all.millisBesides(task);
    String text =
        "1 task of "
            + all.count
            + " took "
            + time(task.millis)
            + ", and the rest "
            + time(others)
            + " on average. ";
    Optional<Group> group = groupOf(task).filter(found -> 2 * found.millis >= task.millis);
    if (group.isPresent()) {
      text += "In it, " + group.get().describe() + ". " + SPLIT_GROUP;
    } else {
      if (task.size > 0) {
        text += "It read " + size(task.size) + ", and they " + size(all.sizeBesides(task)) + ". ";
      }
      text +=
          readMore(task)
              ? "Spread the rows with repartition(), or filter out or salt a frequent key, such as null."
              : "Look for rows that are slow to process, or set spark.speculation=true if a node is slow.";
    }
    return Optional.of(new Finding(Kind.SKEW, task.millis - others, this, text));
  }

  private boolean coldTaskStandsOut() {
    Task task = cold.slowest;
    if (groupOf(task).filter(group -> group.millis >= REAL_MILLIS && isLarge(group)).isPresent()) {
      return standsOut(task, all, REAL_MILLIS);
    }
    // If the other cold tasks were as slow, or there are none, the start may be all there is to it.
    return standsOut(task, all, START_MILLIS + REAL_MILLIS)
        && (readMore(task) || (cold.count > 1 && standsOut(task, cold, REAL_MILLIS)));
  }

  /** A slow task costs little if the stage had much else to do meanwhile. */
  private boolean standsOut(Task task, Tally peers, long least) {
    long others = peers.millisBesides(task);
    return task.millis - others >= least
        && task.millis >= FACTOR * others
        && FACTOR * task.millis >= ended - began;
  }

  private boolean readMore(Task task) {
    return task.size > FACTOR * all.sizeBesides(task);
  }

  /** Whether it has far more rows than the others, and enough of them to take time. */
  private boolean isLarge(Group group) {
    long others = Math.max(group.groups, all.count) - 1;
    return countsRows
        && group.rows >= 1000
        && group.rows > FACTOR * (all.size() - group.rows) / Math.max(1, others);
  }

  /** Adaptive execution merges small partitions, so all groups may have run in one task. */
  private Optional<Finding> skewAmongGroups() {
    Task task = all.slowest;
    return groupOf(task)
        .filter(
            group -> {
              // Beside a large group, the worker's start must not pass for the other groups' work.
              long rest = task.millis - group.millis - (isLarge(group) ? START_MILLIS : 0);
              // A worker's first group also pays for the libraries that the function loads.
              return group.millis >= REAL_MILLIS + (isLarge(group) ? 0 : START_MILLIS)
                  && group.millis >= (group.groups > FACTOR ? rest : 2 * rest);
            })
        .map(
            group ->
                new Finding(
                    Kind.SKEW,
                    group.millis,
                    this,
                    group.describe()
                        + ", of "
                        + time(Math.max(task.millis, group.millis))
                        + " for all groups. "
                        + SPLIT_GROUP));
  }

  private Optional<Group> groupOf(Task task) {
    return Optional.ofNullable(slowestGroup).filter(group -> group.task == task.id);
  }

  private Optional<Finding> fewTasks(int slots) {
    long millis = all.slowest.millis;
    boolean hasOneRowEach = countsRows && all.size() > 0 && all.size() <= all.count;
    if (isPartial
        || hasOneRowEach
        || 2 * Math.max(all.count, mostRunning) > slots
        || millis < START_MILLIS + REAL_MILLIS) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Kind.FEW_TASKS,
            millis - millis * all.count / slots,
            this,
            "it ran as "
                + count(all.count, "task")
                + " for "
                + time(millis)
                + ", though there is room for "
                + slots
                + " at once. "
                + (slowestGroup == null
                    ? "Call repartition(" + slots + ") before the slow step."
                    : "Repartition by the grouping columns into "
                        + FACTOR * slots
                        + " parts before grouping, so that Spark does not merge them.")));
  }

  /** Spark does not time its spills. One of under a MB for each second of work cannot matter. */
  private Optional<Finding> spill(String memorySetting) {
    if (ended - began < REAL_MILLIS || spilledToDisk < Math.max(LEAST_SPILL, 1000 * all.millis())) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Kind.SPILL,
            (ended - began) / 2,
            this,
            "it ran short of memory, and spilled "
                + bytes(spilledToDisk)
                + " to disk in its "
                + time(ended - began)
                + ". Use about "
                + Math.max(2L * all.count, spilledFromMemory / GOOD_PARTITION)
                + " partitions instead of "
                + all.count
                + ", or raise "
                + memorySetting
                + "."));
  }

  private Optional<Finding> retries() {
    // Tasks fail side by side, so their times do not simply add up.
    long cost =
        Math.max(failedMillis / Math.max(1, failures), failedMillis / Math.max(1, mostRunning));
    if (cost < REAL_MILLIS) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Kind.RETRIES,
            cost,
            this,
            count(failures, "task")
                + " failed and ran again, which wasted "
                + time(failedMillis)
                + ". The first cause was "
                + firstFailure
                + (firstFailure.matches("ExecutorLostFailure|FetchFailed")
                    ? ". Run 'logs' in a session cell to see why an executor was lost."
                    : ". Handle that error in the function, or retry only the call that raises it.")));
  }

  private String size(long size) {
    return countsRows ? count(size, "row") : bytes(size);
  }
}
