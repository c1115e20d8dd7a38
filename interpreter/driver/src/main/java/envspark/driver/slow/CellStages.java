package envspark.driver.slow;

import static envspark.driver.slow.Finding.REAL_MILLIS;
import static java.util.stream.Collectors.toList;

import envspark.driver.support.Amounts;
import envspark.launch.protocol.Replies;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One cell's unfinished jobs and stages, and the worst finding of each kind in the others. */
final class CellStages {
  /** YARN may take this long to start a new application's executors, with nothing wrong. */
  private static final long FIRST_EXECUTORS_MILLIS = 30_000;

  private static final int SHOWN = 2;

  final Set<Integer> jobs = new HashSet<>();
  final Map<Integer, Stage> stages = new HashMap<>();

  private final Map<Finding.Kind, Finding> worst = new EnumMap<>(Finding.Kind.class);
  private final Resources resources;
  private final long applicationStart;
  private long clock;
  private double waited;

  /** The part of the wait that the application's start does not explain. */
  private double waitedLate;

  private double longestWait;
  private @Nullable Stage waiter;
  private String shortage = "";

  CellStages(Resources resources, long applicationStart) {
    this.resources = resources;
    this.applicationStart = applicationStart;
  }

  /** Comes before each event. With half of the executors missing, half of the time is a wait. */
  void advanceTo(long time) {
    double shortfall = resources.shortfall();
    if (time > clock && shortfall > 0) {
      for (Stage stage : stages.values()) {
        if (stage.pending > 0) {
          double wait = shortfall * (time - clock);
          waited += wait;
          long lateFrom = Math.max(clock, applicationStart + FIRST_EXECUTORS_MILLIS);
          waitedLate += shortfall * Math.max(0, time - lateFrom);
          if (wait > longestWait) {
            longestWait = wait;
            waiter = stage;
            shortage = resources.describeShortage();
          }
          break;
        }
      }
    }
    clock = Math.max(clock, time);
  }

  void submitted(Stage stage) {
    Stage earlier = stages.put(stage.id, stage);
    if (earlier != null) {
      stage.inheritFailures(earlier);
    }
  }

  /** A stage that has failed is kept while Spark may try it again, and is never judged. */
  void ended(Stage stage, boolean succeeded) {
    stage.pending = 0;
    if (succeeded) {
      stages.remove(stage.id);
      stage.judge(resources).forEach(this::keep);
    }
  }

  void jobEnded(int job) {
    if (jobs.remove(job) && jobs.isEmpty()) {
      stages.clear();
    }
  }

  private void keep(Finding finding) {
    worst.merge(finding.kind, finding, (old, next) -> next.millis > old.millis ? next : old);
  }

  /** Leaves out what explains less than a tenth of the cell's time. */
  List<Replies.Note> notes(long cellMillis) {
    if (waiter != null && waitedLate >= 2 * REAL_MILLIS) {
      long millis = Math.round(waited);
      String text = "waiting for executors cost " + Amounts.time(millis) + ". " + shortage;
      keep(new Finding(Finding.Kind.WAITING, millis, waiter, text));
    }
    return worst.values().stream()
        .filter(finding -> 10 * finding.millis >= cellMillis)
        .sorted(Comparator.comparingLong(finding -> -finding.millis))
        .limit(SHOWN)
        .map(finding -> finding.note)
        .collect(toList());
  }
}
