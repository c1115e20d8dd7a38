package envspark.driver.deaths;

import envspark.launch.protocol.memory.MemoryAdvice;
import envspark.launch.protocol.memory.Sizes;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the limits of memory out of Spark's and YARN's texts. Each answer is empty if none is. */
final class MemoryFaults {
  private static final String SIZE = "([\\d.,]+ ?[KMGTP]?i?B)";
  private static final Pattern RESULTS =
      Pattern.compile(
          "serialized results of (\\d+) tasks \\("
              + SIZE
              + "\\) is bigger than spark.driver.maxResultSize \\("
              + SIZE);
  private static final Pattern KILLED =
      Pattern.compile(
          "killed by YARN for exceeding (physical|virtual)|beyond (?:the ')?(?i)(physical|virtual)");
  private static final Pattern STATUS = Pattern.compile("Exit status: (-?\\d+)|exit code:? (\\d+)");
  private static final Pattern PYTHONS =
      Pattern.compile(
          "(?m)^[\\w.]*MemoryError(?:: Unable to allocate "
              + SIZE
              + ".*|:.*)?$|failed to map segment from shared object");

  private MemoryFaults() {}

  /** The stage had this many {@code tasks}. */
  static String ofResults(String report, int tasks, Limits limits) {
    Matcher results = RESULTS.matcher(report);
    if (!results.find()) {
      return "";
    }
    int done = Integer.parseInt(results.group(1));
    double all = Sizes.parse(results.group(2)) * Math.max(tasks, done) / done;
    long wanted = Sizes.roundUp(1.25 * all);
    return "The results are larger than spark.driver.maxResultSize, which is "
        + Sizes.text(Sizes.parse(results.group(3)))
        + (tasks > done
            ? ". Going by " + done + " of " + tasks + " tasks, they are about "
            : ". They are ")
        + Sizes.text(all)
        + ". Collect less, write them to a table, or raise the limit.\n"
        + MemoryAdvice.set("spark.driver.maxResultSize " + Sizes.setting(wanted))
        // The driver holds them both as they came and as rows.
        + (2 * wanted > limits.driverHeap()
            ? "\n  " + MemoryAdvice.driverSetting(2.0 * wanted)
            : "");
  }

  static String ofPython(String traceback, Limits limits) {
    Matcher error = PYTHONS.matcher(traceback);
    if (limits.python() == 0 || !error.find()) {
      return "";
    }
    double each = limits.python() / limits.cores();
    double refused = error.group(1) == null ? 0 : Sizes.parse(error.group(1));
    return "The Python worker ran out of memory. spark.executor.pyspark.memory limits each worker's address space to "
        + Sizes.text(each)
        + (refused > 0 ? ", and it asked for " + Sizes.text(refused) + " more.\n" : ".\n")
        + limits.morePython((each + refused) * limits.cores());
  }

  static String ofDriver(String error, Limits limits) {
    if (error.contains("Not enough memory to build and broadcast")) {
      return "The Spark driver ran out of memory as it built a table to broadcast for a join. Its heap is limited to "
          + Sizes.text(limits.driverHeap())
          + ". Remove the broadcast hint or set spark.sql.autoBroadcastJoinThreshold to -1, or give the driver more.\n"
          + MemoryAdvice.set(MemoryAdvice.driverSetting(2 * limits.driverHeap()));
    }
    return MemoryAdvice.forDriver(
        error, limits.driverHeap(), limits.setting("driver.extraJavaOptions"), limits.isLocal);
  }

  static String ofExecutor(String executor, String error, Limits limits) {
    Optional<Double> direct = MemoryAdvice.directLimit(error, limits.heap());
    if (direct.isPresent()) {
      long wanted = Sizes.roundUp(2 * direct.get());
      return executor
          + " ran out of "
          + MemoryAdvice.ofDirect(error, direct.get())
          + "\n"
          + limits.moreOverhead(
              limits.overhead() + wanted,
              MemoryAdvice.directSetting(
                  "executor", limits.setting("executor.extraJavaOptions"), wanted));
    }
    return MemoryAdvice.isOfHeap(error) ? ofHeap(executor, limits) : "";
  }

  private static String ofHeap(String executor, Limits limits) {
    return executor
        + " ran out of memory (OutOfMemoryError). Its heap is limited to "
        + Sizes.text(limits.heap())
        + ".\n"
        + limits.moreHeap();
  }

  /** Spark has given this {@code reason}, and the executor may have told of its {@code error}. */
  static String ofLoss(String executor, String reason, String error, Limits limits) {
    Matcher killed = KILLED.matcher(reason);
    if (killed.find()) {
      return ofContainer(executor, killed.group().matches("(?i).*virtual"), reason, limits);
    }
    Matcher exit = STATUS.matcher(reason);
    String status = !exit.find() ? "" : exit.group(1) == null ? exit.group(2) : exit.group(1);
    String known =
        ofExecutor(executor, error.isEmpty() && status.equals("52") ? reason : error, limits);
    if (!known.isEmpty()) {
      return known;
    } else if (!error.isEmpty()) {
      return executor + " ended with " + error;
    } else if (status.equals("52") && !reason.contains("OutOfMemoryError: ")) {
      return ofHeap(executor, limits); // Spark keeps this status for an OutOfMemoryError.
    } else if (status.equals("137") || status.equals("143")) {
      return executor
          + " was killed (signal "
          + (Integer.parseInt(status) - 128)
          + ", exit status "
          + status
          + "). The cause is unknown: neither it nor YARN reported a lack of memory. Run 'logs' in a session cell for its last lines, or ask the cluster's admin what the node's log says.";
    }
    return "";
  }

  private static String ofContainer(
      String executor, boolean isVirtual, String reason, Limits limits) {
    String kind = isVirtual ? "virtual" : "physical";
    Matcher usage = Pattern.compile(SIZE + " of " + SIZE + " " + kind).matcher(reason);
    String amounts = ".";
    double wanted = 0;
    if (usage.find()) {
      double used = Sizes.parse(usage.group(1));
      double limit = Sizes.parse(usage.group(2));
      amounts = ": it used " + Sizes.text(used) + " of " + Sizes.text(limit) + ".";
      // The virtual limit is a multiple of the container's size. The use was perhaps still growing.
      wanted = limits.overhead() + limits.container() * (1.25 * used / limit - 1);
    }
    return executor
        + " was killed by YARN for exceeding its container's "
        + kind
        + " memory"
        + amounts
        + (isVirtual
            ? " That limit is a multiple of the container's size. The cluster's admin can turn it off with yarn.nodemanager.vmem-check-enabled.\n"
            : " Beside the heap of "
                + Sizes.text(limits.heap())
                + ", the container has "
                + Sizes.text(limits.container() - limits.heap())
                + " for Python, R and native code.\n")
        + limits.moreOverhead(wanted);
  }
}
