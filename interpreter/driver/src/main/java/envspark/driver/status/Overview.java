package envspark.driver.status;

import static envspark.driver.support.Amounts.brief;
import static envspark.driver.support.Amounts.bytes;
import static envspark.driver.support.Amounts.count;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkJobInfo;
import org.apache.spark.SparkStageInfo;
import org.apache.spark.SparkStatusTracker;
import org.apache.spark.scheduler.cluster.ExecutorInfo;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.storage.RDDInfo;
import scala.Option;

/** What the application has and does, for {@code status}. It runs no job. */
public final class Overview {
  private static final int SHOWN = 3;

  private Overview() {}

  public static List<String> lines() {
    SparkSession spark = SparkSession.active();
    SparkContext context = spark.sparkContext();
    List<String> lines = new ArrayList<>();
    lines.add("executors    " + executors(Executors.live(), memory(context)));
    lines.addAll(section("jobs", jobs(context.statusTracker())));
    lines.addAll(
        section(
            "streams",
            Arrays.stream(spark.streams().active())
                .map(Overview::stream)
                .sorted()
                .collect(toList())));
    lines.addAll(
        section(
            "cached",
            Arrays.stream(context.getRDDStorageInfo())
                .sorted(Comparator.comparingLong(rdd -> -rdd.memSize() - rdd.diskSize()))
                .map(Overview::cached)
                .collect(toList())));
    return lines;
  }

  private static String memory(SparkContext context) {
    return context.isLocal()
        ? "the driver's " + bytes(Runtime.getRuntime().maxMemory()) + " of memory"
        : context.getConf().get("spark.executor.memory", "1g") + " of memory each";
  }

  static String executors(List<ExecutorInfo> all, String memory) {
    if (all.isEmpty()) {
      return "none now";
    }
    List<String> hosts =
        all.stream().map(ExecutorInfo::executorHost).distinct().sorted().collect(toList());
    return all.size()
        + " on "
        + (hosts.size() > SHOWN ? count(hosts.size(), "host") : String.join(", ", hosts))
        + ", with "
        + count(all.stream().mapToInt(ExecutorInfo::totalCores).sum(), "core")
        + " in all and "
        + memory;
  }

  /** Gives the first few of the items a line each. */
  static List<String> section(String title, List<String> items) {
    List<String> shown = new ArrayList<>(items.subList(0, Math.min(SHOWN, items.size())));
    if (items.size() != shown.size()) {
      shown.add("and " + (items.size() - SHOWN) + " more");
    } else if (items.isEmpty()) {
      shown.add("none");
    }
    List<String> lines = new ArrayList<>();
    for (String item : shown) {
      lines.add(String.format("%-13s%s", lines.isEmpty() ? title : "", item));
    }
    return lines;
  }

  private static List<String> jobs(SparkStatusTracker tracker) {
    List<String> jobs = new ArrayList<>();
    for (int id : Arrays.stream(tracker.getActiveJobIds()).sorted().toArray()) {
      Option<SparkJobInfo> job = tracker.getJobInfo(id);
      long done = 0;
      long all = 0;
      for (int number : job.isDefined() ? job.get().stageIds() : new int[0]) {
        Option<SparkStageInfo> stage = tracker.getStageInfo(number);
        if (stage.isDefined()) {
          done += stage.get().numCompletedTasks();
          all += stage.get().numTasks();
        }
      }
      jobs.add("job " + id + ": " + done + " of " + count(all, "task") + " done");
    }
    return jobs;
  }

  private static String stream(StreamingQuery query) {
    return brief(query.name() == null ? query.id().toString() : query.name())
        + ": "
        + brief(query.status().message());
  }

  /** Spark names a frame's data after its table, or else with the text of its plan. */
  static String cached(RDDInfo rdd) {
    String name = String.valueOf(rdd.name());
    String label =
        name.startsWith("In-memory table ")
            ? brief(name.substring("In-memory ".length()))
            : name.contains("\n")
                ? "a DataFrame (RDD " + rdd.id() + ")"
                : brief(name) + " (RDD " + rdd.id() + ")";
    return label
        + ": "
        + bytes(rdd.memSize())
        + " in memory, "
        + (rdd.diskSize() > 0 ? bytes(rdd.diskSize()) + " on disk, " : "")
        + rdd.numCachedPartitions()
        + " of "
        + count(rdd.numPartitions(), "partition");
  }
}
