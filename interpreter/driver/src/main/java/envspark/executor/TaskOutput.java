package envspark.executor;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import envspark.driver.support.TaskReport;
import envspark.driver.support.Wire;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.FromDriver;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Shows in the notebook what Python and R functions print on executors, and the errors of R.
 *
 * <p>Workers write both to files in an {@link OutputFolder}. On each executor, this plugin reads
 * that folder a few times a second and at the end of each task, and sends what is new to the
 * driver. There, the plugin passes it on to the session. It also sends the {@link ReportFiles}.
 */
public final class TaskOutput implements SparkPlugin {
  private static final long PERIOD_MILLIS = 300;

  /** Workers look for it beside the link to their environment. */
  static File folder(PluginContext context) {
    String python = context.conf().get("spark.pyspark.python");
    return new File(python.replaceFirst("environment/bin/python$", "envspark-output"));
  }

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Object receive(Object json) throws IOException {
        // Only Java's own classes are sent, since Spark's class loader for messages lacks ours.
        if (json instanceof Object[]) {
          Object[] parts = (Object[]) json;
          TaskReport report = Wire.JSON.readValue((String) parts[0], TaskReport.class);
          if (parts.length == 1) {
            return report.wantsLarge();
          }
          report.deliver((byte[]) parts[1]);
          return "";
        }
        Wire.event(
            Codec.decode(FromDriver.class, Wire.JSON.readTree((String) json))
                .orElseThrow(IOException::new));
        return "";
      }
    };
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new Sender();
  }

  private static final class Sender implements ExecutorPlugin {
    /** By the time Spark reports a task's end, {@code TaskContext.get()} no longer has the task. */
    private static final ThreadLocal<TaskContext> TASK = new ThreadLocal<>();

    private final ScheduledExecutorService timer =
        Executors.newSingleThreadScheduledExecutor(
            work -> {
              Thread thread = new Thread(work, "envspark-output");
              thread.setDaemon(true);
              return thread;
            });

    private volatile @Nullable OutputFolder output;
    private volatile @Nullable ReportFiles reports;

    @Override
    public void init(PluginContext context, Map<String, String> settings) {
      File folder = folder(context);
      folder.mkdirs();
      // Rows may pass through it, and YARN lets a node's other users into a container's folder.
      folder.setReadable(false, false);
      folder.setExecutable(false, false);
      folder.setReadable(true, true);
      folder.setExecutable(true, true);
      // Unlike send, ask waits for the driver, so a task's output arrives before its result.
      OutputFolder opened =
          new OutputFolder(folder, message -> context.ask(Codec.encode(message).toString()));
      output = opened;
      reports = new ReportFiles(folder, new ReportSender(context));
      Future<?> unused =
          timer.scheduleWithFixedDelay(
              opened::sendNewLines, PERIOD_MILLIS, PERIOD_MILLIS, MILLISECONDS);
    }

    @Override
    public void shutdown() {
      timer.shutdownNow();
    }

    @Override
    public void onTaskStart() {
      TASK.set(TaskContext.get());
      requireNonNull(output).taskStarted(TaskContext.get());
      requireNonNull(reports).taskStarted(TaskContext.get());
    }

    @Override
    public void onTaskSucceeded() {
      onTaskEnd(false);
    }

    @Override
    public void onTaskFailed(TaskFailedReason reason) {
      TaskContext task = TASK.get();
      onTaskEnd(true);
      requireNonNull(output).sendRErrors(task == null ? -1 : task.stageId());
    }

    private void onTaskEnd(boolean failed) {
      TaskContext task = TASK.get();
      TASK.remove();
      // Spark also reports the failure of a task that it never started.
      if (task != null) {
        requireNonNull(output).taskEnded(task);
        requireNonNull(reports).taskEnded(task, failed);
      }
    }
  }

  private static final class ReportSender implements ReportFiles.Driver {
    private final PluginContext context;

    ReportSender(PluginContext context) {
      this.context = context;
    }

    @Override
    public boolean wantsLarge(TaskReport report) throws Exception {
      return (Boolean) context.ask(new Object[] {Wire.JSON.writeValueAsString(report)});
    }

    @Override
    public void send(TaskReport report, byte[] content) throws Exception {
      context.ask(new Object[] {Wire.JSON.writeValueAsString(report), content});
    }
  }
}
