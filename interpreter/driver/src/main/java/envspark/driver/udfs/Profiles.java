package envspark.driver.udfs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.support.TaskReport;
import envspark.launch.protocol.ToDriver;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Adds up where the tasks of a cell with profile=true have spent their time. Each line of a task's
 * report has four fields, with tabs between them: the seconds in a function itself, the seconds
 * with all that it calls, the number of calls or else 0, and its name.
 */
public final class Profiles implements TaskReport.Reader {
  private static final int SHOWN = 15;

  @GuardedBy("this")
  private final Map<String, Cost> costs = new HashMap<>();

  @GuardedBy("this")
  private final Set<Long> tasks = new HashSet<>();

  /** The number of the running cell if it has profile=true, and else empty. */
  @GuardedBy("this")
  private String cell = "";

  public void follow() {
    TaskReport.readWith("profile", this);
  }

  public synchronized void beginCell(ToDriver.BeginCell next) {
    cell = next.profile ? Long.toString(next.number) : "";
    costs.clear();
    tasks.clear();
  }

  @Override
  public synchronized void read(TaskReport report, byte[] content) {
    // A cancelled cell's clean-up has its number with a + after it.
    if (cell.isEmpty() || !report.work.replace("+", "").equals(cell)) {
      return;
    }
    tasks.add(report.task);
    for (String line : new String(content, UTF_8).split("\n", -1)) {
      String[] fields = line.split("\t", 4);
      if (fields.length == 4) {
        Cost cost = costs.computeIfAbsent(fields[3], Cost::new);
        cost.own += Double.parseDouble(fields[0]);
        cost.total += Double.parseDouble(fields[1]);
        cost.calls += Long.parseLong(fields[2]);
      }
    }
  }

  /** The running cell's table. It is empty for a cell that has not asked for one. */
  public synchronized String take() {
    if (cell.isEmpty()) {
      return "";
    }
    cell = "";
    if (tasks.isEmpty()) {
      return "No Python or R function ran on an executor for long enough to be profiled.\n";
    }
    StringBuilder table =
        new StringBuilder(
            String.format(
                Locale.ROOT,
                "The costliest functions on executors, summed over %,d task%s:%n%9s %9s %12s  %s%n",
                tasks.size(),
                tasks.size() == 1 ? "" : "s",
                "own s",
                "total s",
                "calls",
                "function"));
    costs.values().stream()
        .sorted(
            Comparator.comparingDouble((Cost cost) -> -cost.own).thenComparing(cost -> cost.name))
        .limit(SHOWN)
        .forEach(cost -> table.append(cost.row()));
    return table.toString();
  }

  private static final class Cost {
    final String name;
    double own;
    double total;
    long calls;

    Cost(String name) {
      this.name = name;
    }

    String row() {
      String count = calls == 0 ? "" : String.format(Locale.ROOT, "%,d", calls);
      return String.format(Locale.ROOT, "%9.2f %9.2f %12s  %s%n", own, total, count, name);
    }
  }
}
