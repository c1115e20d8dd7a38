package envspark.driver.udfs;

import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.support.TaskReport;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the inputs on which the user's functions have failed, for {@code z.failedInput()}. They
 * stay in memory, since rows may be private.
 *
 * <p>Several tasks may fail at about the same time, each on its own input, and Spark reports one of
 * them. So those of the last stage are kept, and the report chooses among them.
 */
public final class FailedInputs implements TaskReport.Reader {
  private static final Pattern LOST_TASK =
      Pattern.compile("Lost task \\S+ in stage (\\d+)\\.\\d+ \\(TID (\\d+)\\)");
  private static final int MOST_SMALL = 64;
  private static final int MOST_LARGE = 2;

  /** Those of one stage, the newest first. */
  @GuardedBy("this")
  private final Deque<FailedInput> inputs = new ArrayDeque<>();

  /** Once an error has been shown, that stage's other tasks must not change the answer. */
  @GuardedBy("this")
  private int settledStage = -1;

  @GuardedBy("this")
  private int largeStage = -1;

  @GuardedBy("this")
  private int largeOnes;

  /** The number of the attempt after which Spark gives a job up. */
  private volatile int lastAttempt;

  public void follow(SparkContext context) {
    follow(
        context.getConf().get("spark.master"),
        context.getConf().get("spark.task.maxFailures", "4"));
    TaskReport.readWith("input", this);
    TaskReport.readWith("failure", (report, nothing) -> failedIn(report.stage));
    // An executor that dies reports nothing. This event may come after later stages' reports.
    context.addSparkListener(
        new SparkListener() {
          @Override
          public void onStageCompleted(SparkListenerStageCompleted end) {
            if (end.stageInfo().failureReason().toString().contains("ExecutorLostFailure")) {
              forgetBefore(end.stageInfo().stageId());
            }
          }
        });
  }

  void follow(String master, String mostFailures) {
    // A local master ignores the setting, and takes the number from local[CORES,FAILURES].
    String tries = master.replaceFirst("local\\[.*,\\s*(\\d+)]", "$1");
    lastAttempt =
        (!master.startsWith("local")
                ? Integer.parseInt(mostFailures.trim())
                : tries.equals(master) ? 1 : Integer.parseInt(tries))
            - 1;
  }

  /** Code may catch the error, and must then not get the input of an older failure. */
  synchronized void failedIn(int stage) {
    if (stage != settledStage) {
      inputs.removeIf(old -> old.task.stage != stage);
    }
  }

  private synchronized void forgetBefore(int stage) {
    inputs.removeIf(old -> old.task.stage < stage);
  }

  /** A hundred executors may fail at once, and their inputs would not fit the driver's memory. */
  @Override
  public synchronized boolean wantsLarge(TaskReport report) {
    if (report.attempt < lastAttempt || report.stage == settledStage) {
      return false;
    }
    largeOnes = report.stage == largeStage ? largeOnes + 1 : 1;
    largeStage = report.stage;
    return largeOnes <= MOST_LARGE;
  }

  @Override
  public synchronized void read(TaskReport report, byte[] content) {
    if (report.stage == settledStage) {
      return;
    }
    try {
      FailedInput input = new FailedInput(report, content);
      failedIn(report.stage);
      inputs.addFirst(input);
      List<FailedInput> small =
          inputs.stream()
              .filter(one -> one.content.length <= TaskReport.SMALL_BYTES)
              .collect(toList());
      inputs.removeAll(small.subList(Math.min(MOST_SMALL, small.size()), small.size()));
    } catch (IOException e) {
      // The exception would quote the content.
      System.err.println("The input of failed task " + report.task + " is damaged.");
    }
  }

  /**
   * Keeps only the input of the failure with this {@code report}, and returns it. Any other failed
   * task leaves none, so that an older one is not taken for its input.
   */
  public synchronized Optional<FailedInput> choose(String report) {
    Matcher lost = LOST_TASK.matcher(report);
    boolean namesTask = lost.find();
    long task = namesTask ? Long.parseLong(lost.group(2)) : -1;
    int stage = namesTask ? Integer.parseInt(lost.group(1)) : -1;
    // R does not know its task, so the error's text counts for more than the task's id.
    FailedInput best =
        inputs.stream()
            .filter(input -> !namesTask || input.task.stage == stage)
            .filter(input -> report.contains(input.error) || input.task.task == task)
            .max(
                Comparator.comparing((FailedInput input) -> report.contains(input.error))
                    .thenComparing(input -> input.task.task == task)
                    .thenComparing(input -> input.task.attempt))
            .orElse(null);
    if (best == null && !namesTask) {
      return Optional.empty(); // No task has failed, as after a mistake in a query.
    }
    inputs.removeIf(input -> input != best);
    settledStage = best == null ? stage : best.task.stage;
    return Optional.ofNullable(best);
  }

  public Replies.Done save(ToDriver.SaveFailedInput request) throws IOException {
    FailedInput input = last();
    if (input == null) {
      throw new IllegalStateException(
          "There is no failed input. It is kept when a Python or R function fails with an error on an executor, until the next failure or a restart.");
    } else if (!input.language.equals(request.language)) {
      throw new IllegalStateException(
          "The function that failed last is in "
              + input.language
              + ". Call z.failedInput() in a cell of that language.");
    } else if (!input.kept) {
      throw new IllegalStateException(input.hint);
    }
    Files.write(Paths.get(request.file), input.content);
    return new Replies.Done();
  }

  /** Where code has caught the error, nothing has chosen. The first last attempt ended the job. */
  private synchronized @Nullable FailedInput last() {
    FailedInput found = inputs.peekFirst();
    for (FailedInput input : inputs) {
      found = input.task.attempt >= lastAttempt ? input : found;
    }
    return found;
  }

  public synchronized void forget() {
    inputs.clear();
  }
}
