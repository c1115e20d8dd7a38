package envspark.driver.slow;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.PublicApi;
import envspark.driver.cells.Cells;
import envspark.driver.status.Executors;
import envspark.driver.support.TaskProperties;
import envspark.driver.support.TaskReport;
import envspark.driver.support.Wire;
import envspark.launch.protocol.Replies;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorAdded;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.scheduler.cluster.ExecutorInfo;
import org.jspecify.annotations.Nullable;

/**
 * Finds what has cost a cell real time. It passes Spark's events about the running cell's work to
 * {@link CellStages}, and each {@link Stage} is judged and forgotten as it ends.
 */
public final class SlowWork extends SparkListener implements TaskReport.Reader {
  /** A job that the cell has left running in a thread does not end, so the wait has a limit. */
  private static final long LAST_EVENTS_MILLIS = 1000;

  private final LongSupplier clock;

  @GuardedBy("this")
  private Resources resources = new Resources(new SparkConf(false));

  @GuardedBy("this")
  private CellStages cell = new CellStages(resources, 0);

  /** The id of the running cell's work. It is empty before the first cell. */
  @GuardedBy("this")
  private String work = "";

  @GuardedBy("this")
  private long applicationStart;

  @GuardedBy("this")
  private long cellStart;

  /** The number of running tasks, whoever has started them. */
  @GuardedBy("this")
  private int running;

  public SlowWork() {
    this(System::currentTimeMillis);
  }

  SlowWork(LongSupplier clock) {
    this.clock = clock;
  }

  public void follow(SparkContext context) {
    start(context.getConf());
    TaskReport.readWith("slowest", this);
    // Spark's own instance is on another queue, which may be behind this one.
    Cells.listen(context, new Executors());
    Cells.listen(context, this);
  }

  synchronized void start(SparkConf conf) {
    resources = new Resources(conf);
    applicationStart = clock.getAsLong();
  }

  public synchronized void beginCell(long number) {
    work = Long.toString(number);
    cellStart = clock.getAsLong();
    cell = new CellStages(resources, applicationStart);
  }

  /**
   * Spark posts a job's last event before its action returns, but listeners get it later. Only a
   * cell that took long enough to have a finding waits for that.
   */
  public synchronized List<Replies.Note> takeNotes() throws InterruptedException {
    CellStages ended = cell;
    long millis = clock.getAsLong() - cellStart;
    if (work.isEmpty() || millis < Finding.REAL_MILLIS) {
      return Collections.emptyList();
    }
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LAST_EVENTS_MILLIS);
    while (!ended.jobs.isEmpty() && System.nanoTime() < deadline) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    return ended.notes(millis);
  }

  /** A library's own threads name no work, and count as the running cell's. */
  @GuardedBy("this")
  private boolean isOfCell(@Nullable Properties properties) {
    return properties == null
        || (properties.getProperty(PublicApi.STREAM_ID) == null
            && properties.getProperty(TaskProperties.WORK, work).equals(work));
  }

  @Override
  public synchronized void onJobStart(SparkListenerJobStart start) {
    if (isOfCell(start.properties())) {
      cell.jobs.add(start.jobId());
    }
  }

  @Override
  public synchronized void onJobEnd(SparkListenerJobEnd end) {
    cell.jobEnded(end.jobId());
    notifyAll();
  }

  @Override
  public synchronized void onStageSubmitted(SparkListenerStageSubmitted event) {
    StageInfo info = event.stageInfo();
    // A stage with no time has no tasks to run.
    if (!cell.jobs.isEmpty() && isOfCell(event.properties()) && info.submissionTime().isDefined()) {
      countExecutors((Long) info.submissionTime().get());
      cell.submitted(SparkEvents.stage(info));
    }
  }

  @Override
  public synchronized void onStageCompleted(SparkListenerStageCompleted event) {
    StageInfo info = event.stageInfo();
    Stage stage = cell.stages.get(info.stageId());
    if (stage != null) {
      cell.ended(stage, info.failureReason().isEmpty());
    }
  }

  @Override
  public synchronized void onTaskStart(SparkListenerTaskStart start) {
    cell.advanceTo(start.taskInfo().launchTime());
    running++;
    for (Stage stage : cell.stages.values()) {
      stage.mostRunning = Math.max(stage.mostRunning, running);
      if (stage.id == start.stageId()) {
        stage.pending--;
      }
    }
  }

  @Override
  public synchronized void onTaskEnd(SparkListenerTaskEnd end) {
    TaskInfo info = end.taskInfo();
    cell.advanceTo(info.finishTime());
    running = Math.max(0, running - 1);
    Stage stage = cell.stages.get(end.stageId());
    if (stage == null) {
      return;
    }
    if (end.reason() instanceof TaskFailedReason) {
      // A task that Spark has killed, as when its speculative copy was quicker, has not failed.
      if (info.failed()) {
        stage.pending++;
        stage.failed(
            info.finishTime() - info.launchTime(),
            SparkEvents.cause(((TaskFailedReason) end.reason()).toErrorString()));
      }
    } else if (end.taskMetrics() != null) {
      stage.succeeded(SparkEvents.task(info, end.taskMetrics(), stage.countsRows));
    }
  }

  @Override
  public synchronized void onExecutorAdded(SparkListenerExecutorAdded added) {
    countExecutors(added.time());
  }

  @Override
  public synchronized void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
    countExecutors(removed.time());
  }

  @GuardedBy("this")
  private void countExecutors(long time) {
    cell.advanceTo(time);
    List<ExecutorInfo> live = Executors.live();
    resources.has(live.size(), live.stream().mapToInt(ExecutorInfo::totalCores).sum());
  }

  @Override
  public synchronized void read(TaskReport report, byte[] content) {
    Stage stage = cell.stages.get(report.stage);
    try {
      if (stage != null) {
        stage.reported(new Group(report.task, Wire.JSON.readTree(content)));
      }
    } catch (IOException cutShort) {
      // The stage is then judged without its groups.
    }
  }
}
