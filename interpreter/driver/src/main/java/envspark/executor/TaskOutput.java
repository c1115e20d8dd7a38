package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.support.TaskProperties;
import envspark.driver.support.Wire;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Message;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Brings what Python and R functions print on executors, and R's errors, to the notebook. Workers
 * write them into files, by task.py and task.R. All of it goes on to the executor's log as well.
 */
public final class TaskOutput implements SparkPlugin {
  private static final long PERIOD_MILLIS = 300;

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Object receive(Object json) throws IOException {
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
    private volatile File folder = new File("envspark-output");
    private final ScheduledExecutorService timer =
        Executors.newSingleThreadScheduledExecutor(
            work -> {
              Thread thread = new Thread(work, "envspark-output");
              thread.setDaemon(true);
              return thread;
            });

    /** Spark has dropped the thread's task by the time that it tells of its end. */
    @GuardedBy("this")
    private final Map<Thread, TaskContext> running = new HashMap<>();

    @GuardedBy("this")
    private final Map<String, OutputFile> files = new HashMap<>();

    @GuardedBy("this")
    private String cell = "";

    /** How many more lines this executor sends for that cell. */
    @GuardedBy("this")
    private int allowance;

    private volatile @Nullable PluginContext context;

    @Override
    public void init(PluginContext given, Map<String, String> settings) {
      context = given;
      String python = given.conf().get("spark.pyspark.python");
      folder = new File(python.replaceFirst("environment/bin/python$", "envspark-output"));
      folder.mkdirs();
      Future<?> unused =
          timer.scheduleWithFixedDelay(
              () -> relay(false), PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
    }

    @Override
    public void shutdown() {
      timer.shutdownNow();
    }

    @Override
    public synchronized void onTaskStart() {
      running.put(Thread.currentThread(), TaskContext.get());
      String owner = String.valueOf(TaskContext.get().getLocalProperty(TaskProperties.WORK));
      if (!owner.equals(cell)) {
        cell = owner;
        allowance = FromDriver.Printed.MOST_LINES;
      }
    }

    @Override
    public synchronized void onTaskSucceeded() {
      relay(false);
    }

    @Override
    public synchronized void onTaskFailed(TaskFailedReason reason) {
      relay(true);
    }

    /** The file of an R worker is named by its process, and that of a Python task by the task. */
    @GuardedBy("this")
    private String label(String[] name) {
      return name[0].startsWith("p") ? RTaskLabel.of(name[1], running.values()) : name[1];
    }

    /** Called by the timer, and by the thread of a task that has ended. */
    private synchronized void relay(boolean errorsToo) {
      Set<String> live =
          running.entrySet().stream()
              .filter(task -> !task.getKey().equals(Thread.currentThread()))
              .map(task -> "t" + task.getValue().taskAttemptId())
              .collect(toSet());
      List<String> lines = new ArrayList<>();
      long more = 0;
      try {
        for (File file : Optional.ofNullable(folder.listFiles()).orElse(new File[0])) {
          String[] name = file.getName().split("~", 2);
          if (name.length == 2) {
            boolean over =
                name[0].startsWith("t")
                    ? !live.contains(name[0])
                    : !new File("/proc", name[0].substring(1)).exists();
            more +=
                files
                    .computeIfAbsent(file.getName(), unused -> new OutputFile(file, label(name)))
                    .read(over, lines, allowance);
            if (over && file.delete()) {
              files.remove(file.getName());
            }
          } else if (errorsToo && file.length() > 0) {
            send(new FromDriver.RError(new String(Files.readAllBytes(file.toPath()), UTF_8)));
            Files.delete(file.toPath());
          }
        }
        allowance -= lines.size();
        if (!lines.isEmpty() || more > 0) {
          send(new FromDriver.Printed(lines, more));
        }
      } catch (Exception e) {
        System.err.println("Some output of tasks stays in this log: " + e);
      }
      running.remove(Thread.currentThread());
    }

    /** Waits for the driver, so that it arrives before the task's end does. */
    private void send(Message message) throws Exception {
      requireNonNull(context).ask(Codec.encode(message).toString());
    }
  }
}
