package envspark.driver.slow;

import envspark.compat.PublicApi;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.storage.RDDInfo;

/** Reads what matters here from Spark's descriptions of stages, tasks and failures. */
final class SparkEvents {
  /** The line after the indented frames of a Python traceback. */
  private static final Pattern PYTHON_ERROR =
      Pattern.compile("(?m)^ .*\\n([A-Za-z_][\\w.]*)(?::|$)");

  private static final Pattern FIRST_NAME = Pattern.compile("[\\w.$]+");

  private SparkEvents() {}

  static Stage stage(StageInfo info) {
    Stage stage = new Stage(info.stageId(), info.attemptNumber(), info.numTasks());
    List<RDDInfo> rdds = PublicApi.rddsOf(info);
    stage.isPartial = !rdds.isEmpty() && info.numTasks() < rdds.get(0).numPartitions();
    // Cached data, and what the RDDs of Python and R shuffle, is counted in batches of rows.
    stage.countsRows =
        rdds.stream().noneMatch(rdd -> rdd.storageLevel().isValid())
            && !(has(rdds, "ShuffledRDD") && has(rdds, "PythonRDD|RRDD"));
    return stage;
  }

  private static boolean has(List<RDDInfo> rdds, String names) {
    return rdds.stream().anyMatch(rdd -> String.valueOf(rdd.name()).matches(names));
  }

  static Task task(TaskInfo info, TaskMetrics metrics, boolean countsRows) {
    Task task = new Task();
    task.id = info.taskId();
    task.executor = info.executorId();
    task.launched = info.launchTime();
    task.finished = info.finishTime();
    task.millis = metrics.executorRunTime();
    task.size =
        countsRows
            ? metrics.inputMetrics().recordsRead() + metrics.shuffleReadMetrics().recordsRead()
            : metrics.inputMetrics().bytesRead() + metrics.shuffleReadMetrics().totalBytesRead();
    task.spilledToDisk = metrics.diskBytesSpilled();
    task.spilledFromMemory = metrics.memoryBytesSpilled();
    return task;
  }

  /** Returns only the type of an error, since its message may quote private rows. */
  static String cause(String error) {
    Matcher python = PYTHON_ERROR.matcher(error);
    if (error.contains("Traceback (most recent call last)") && python.find()) {
      return python.group(1);
    }
    Matcher name = FIRST_NAME.matcher(error);
    return name.lookingAt() ? name.group().replaceFirst(".*\\.", "") : "an error";
  }
}
