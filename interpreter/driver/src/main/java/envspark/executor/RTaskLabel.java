package envspark.executor;

import static java.util.stream.Collectors.toList;

import java.util.Collection;
import java.util.IntSummaryStatistics;
import java.util.List;
import org.apache.spark.TaskContext;

/**
 * Works out the label for what an R worker prints. Spark does not tell such a worker which task or
 * attempt it has, so this goes by the tasks that the executor is running.
 */
final class RTaskLabel {
  private RTaskLabel() {}

  /** The worker's {@code own} label is "task 3" if it knows its partition. */
  static String of(String own, Collection<TaskContext> running) {
    List<TaskContext> ofPartition =
        running.stream().filter(task -> own.equals("task " + task.partitionId())).collect(toList());
    Collection<TaskContext> possible = ofPartition.isEmpty() ? running : ofPartition;
    String label = own;
    if (possible.size() == 1) {
      TaskContext only = possible.iterator().next();
      label = "stage " + only.stageId() + ", task " + only.partitionId();
    }
    IntSummaryStatistics attempts =
        possible.stream().mapToInt(task -> task.attemptNumber() + 1).summaryStatistics();
    if (attempts.getMax() <= 1) {
      return label;
    }
    boolean isSure = attempts.getMin() == attempts.getMax();
    return label + (isSure ? ", attempt " : ", perhaps attempt ") + attempts.getMax();
  }
}
