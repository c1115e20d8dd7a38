package envspark.driver.cells;

import static java.util.stream.Collectors.toMap;

import envspark.compat.ScalaLists;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromDriver;
import java.util.Properties;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;

/** Follows each cell's jobs, and tells the session how far the running cell's are. */
public final class JobWatch extends SparkListener {
  /** As last reported. Spark calls a listener from one thread. */
  private long percent;

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    Cells.all().forEach(CellWork::sparkStopped);
  }

  @Override
  public void onJobStart(SparkListenerJobStart start) {
    Properties properties = start.properties() == null ? new Properties() : start.properties();
    String call = Cells.callOf(properties::getProperty);
    Writes.ofCall(call).ifPresent(write -> write.jobStarted(start.jobId()));
    Cells.owner(properties::getProperty)
        .ifPresent(
            work -> {
              work.jobStarted(
                  start.jobId(),
                  call,
                  ScalaLists.returnedBy(start, "stageInfos", StageInfo.class).stream()
                      .collect(toMap(StageInfo::stageId, StageInfo::numTasks)));
              if (Cells.isCurrent(work)) {
                Wire.event(new FromDriver.JobStarted(start.jobId()));
              }
              report(work, true);
            });
  }

  @Override
  public void onTaskStart(SparkListenerTaskStart start) {
    Cells.all().forEach(work -> work.taskStarted(start.stageId(), start.taskInfo().taskId()));
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    for (CellWork work : Cells.all()) {
      work.taskEnded(end.stageId(), end.taskInfo().taskId(), end.taskInfo().successful());
      report(work, false);
    }
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd end) {
    for (CellWork work : Cells.all()) {
      if (work.jobEnded(end.jobId())) {
        report(work, true);
      }
    }
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionEnd) {
      SparkListenerSQLExecutionEnd end = (SparkListenerSQLExecutionEnd) event;
      Writes.forEach(
          write -> write.executionEnded(end.executionId(), end.executionFailure().isEmpty()));
    }
  }

  private void report(CellWork work, boolean always) {
    FromDriver.Tasks tasks = work.progress();
    long now = 100 * tasks.done / Math.max(1, tasks.total);
    if (Cells.isCurrent(work) && (always || (tasks.running && now != percent))) {
      percent = now;
      Wire.event(tasks);
    }
  }
}
