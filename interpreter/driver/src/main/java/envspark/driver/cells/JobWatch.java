package envspark.driver.cells;

import envspark.compat.Capability;
import envspark.compat.PublicApi;
import envspark.compat.SqlExecutions;
import envspark.launch.protocol.FromDriver;
import java.util.Properties;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;

/** Follows each cell's jobs, and tells the session how far those of the running cell are. */
final class JobWatch extends SparkListener {
  private final Cells cells;

  /** The progress that was last reported. Spark calls a listener from only one thread. */
  private long percent;

  JobWatch(Cells cells) {
    this.cells = cells;
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    cells.all().forEach(CellWork::sparkStopped);
  }

  @Override
  public void onJobStart(SparkListenerJobStart start) {
    Properties properties = start.properties() == null ? new Properties() : start.properties();
    String call = Cells.callOf(properties::getProperty);
    cells.writes.ofCall(call).ifPresent(write -> write.jobStarted(start.jobId()));
    cells
        .owner(properties::getProperty)
        .ifPresent(
            work -> {
              work.jobStarted(start.jobId(), call, PublicApi.tasksByStage(start));
              if (cells.isCurrent(work)) {
                cells.session.accept(new FromDriver.JobStarted(start.jobId()));
              }
              report(work, true);
            });
  }

  @Override
  public void onTaskStart(SparkListenerTaskStart start) {
    cells.all().forEach(work -> work.taskStarted(start.stageId(), start.taskInfo().taskId()));
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    for (CellWork work : cells.all()) {
      work.taskEnded(end.stageId(), end.taskInfo().taskId(), end.taskInfo().successful());
      report(work, false);
    }
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd end) {
    for (CellWork work : cells.all()) {
      if (work.jobEnded(end.jobId())) {
        report(work, true);
      }
    }
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (Capability.WATCH_WRITES.isAvailable()) {
      SqlExecutions.ifEnded(
          event,
          (execution, succeeded) ->
              cells.writes.forEach(write -> write.executionEnded(execution, succeeded)));
    }
  }

  private void report(CellWork work, boolean always) {
    FromDriver.Tasks tasks = work.progress();
    long now = 100 * tasks.done / Math.max(1, tasks.total);
    if (cells.isCurrent(work) && (always || (tasks.running && now != percent))) {
      percent = now;
      cells.session.accept(tasks);
    }
  }
}
