package envspark.driver.deaths;

import envspark.driver.support.Death;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps what is known of recent deaths, and finds the one that a failed job's report is about. */
final class Evidence {
  private static final int MOST_KEPT = 200;
  private static final Pattern TASK =
      Pattern.compile("\\(TID (\\d+)\\)(?: \\(\\S+ executor (\\w+)\\))?");
  private static final Pattern LOST = Pattern.compile("ExecutorLostFailure \\(executor (\\w+)");
  private static final Pattern SHUT_DOWN =
      Pattern.compile("SparkContext (was|has been) shut ?down|stopped SparkContext");

  private final Limits limits;

  private final Map<String, Death> workers = recent();

  /** By executor, the OutOfMemoryError that it has told of as it ended. */
  private final Map<String, String> errors = recent();

  /** By executor, why Spark has removed it. */
  private final Map<String, String> losses = recent();

  private volatile String lastLost = "";
  private volatile int tasksOfLastStage;

  Evidence(Limits limits) {
    this.limits = limits;
  }

  void add(Death death) {
    if (death.task < 0) {
      errors.put(death.executor, death.error);
    } else {
      workers.put(String.valueOf(death.task), death);
    }
  }

  void lost(String executor, String reason) {
    losses.put(executor, reason);
    lastLost = executor;
  }

  void stageBegan(int tasks) {
    tasksOfLastStage = tasks;
  }

  private static <T> Map<String, T> recent() {
    return Collections.synchronizedMap(
        new LinkedHashMap<String, T>() {
          private static final long serialVersionUID = 1;

          @Override
          protected boolean removeEldestEntry(Map.Entry<String, T> eldest) {
            return size() > MOST_KEPT;
          }
        });
  }

  String explain(String report) {
    if (report.contains("Traceback (most recent call last):")) {
      return MemoryFaults.ofPython(report, limits);
    }
    Matcher lost = LOST.matcher(report);
    if (lost.find()) {
      return ofLoss(lost.group(1), report);
    }
    if (SHUT_DOWN.matcher(report).find()) {
      // YARN gives up on an application that has lost too many executors.
      String last = lastLost;
      return ofLoss(last, losses.getOrDefault(last, ""));
    }
    Matcher task = TASK.matcher(report);
    if (!task.find()) {
      String results = MemoryFaults.ofResults(report, tasksOfLastStage, limits);
      return results.isEmpty() ? MemoryFaults.ofDriver(report, limits) : results;
    }
    String executor = task.group(2) == null ? "" : task.group(2);
    Death worker = workers.get(task.group(1));
    if (worker != null) {
      // A worker also dies when its container is killed.
      String loss = ofLoss(worker.executor, losses.getOrDefault(worker.executor, ""));
      return loss.isEmpty() ? WorkerDeaths.explain(worker, report, limits) : loss;
    }
    return limits.isLocal
        ? MemoryFaults.ofDriver(report, limits)
        : MemoryFaults.ofExecutor(("Executor " + executor).trim(), report, limits);
  }

  private String ofLoss(String executor, String reason) {
    return MemoryFaults.ofLoss(
        "Executor " + executor, reason, errors.getOrDefault(executor, ""), limits);
  }
}
