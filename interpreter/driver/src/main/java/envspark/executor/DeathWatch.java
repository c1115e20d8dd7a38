package envspark.executor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import envspark.driver.support.Death;
import envspark.driver.support.TaskReport;
import envspark.driver.support.Wire;
import envspark.launch.protocol.memory.KernelKills;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/** Tells the driver what only an executor can know of a {@link Death}. */
public final class DeathWatch implements SparkPlugin {
  private static final Pattern LOST_CONNECTION =
      Pattern.compile("Python worker exited unexpectedly|Connection reset|Broken pipe");
  private static final Pattern LOST_R =
      Pattern.compile("R unexpectedly exited|R worker exited|sparklyr worker rscript failure");

  /** The JVM prints this before it runs the command of -XX:OnOutOfMemoryError. */
  private static final Pattern LAST_WORDS =
      Pattern.compile("(?m)^# (java\\.lang\\.OutOfMemoryError.*)");

  private static final int TAIL_BYTES = 1 << 16;

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Object receive(Object json) {
        new TaskReport(Death.KIND, -1, -1, 0, "").deliver((byte[]) json);
        return "";
      }
    };
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new Watcher();
  }

  private static final class Watcher implements ExecutorPlugin {
    /** The id of this thread's task, and the kernel's count of kills at its start. */
    private static final ThreadLocal<long[]> BEGUN = new ThreadLocal<>();

    private final Set<Long> running = ConcurrentHashMap.newKeySet();
    private volatile @Nullable PluginContext context;
    private volatile @Nullable WorkerFiles workers;

    @Override
    public void init(PluginContext given, Map<String, String> settings) {
      context = given;
      workers = new WorkerFiles(TaskOutput.folder(given));
    }

    @Override
    public void onTaskStart() {
      long task = TaskContext.get().taskAttemptId();
      running.add(task);
      BEGUN.set(new long[] {task, KernelKills.HERE.count()});
    }

    @Override
    public void onTaskSucceeded() {
      onTaskEnd();
    }

    @Override
    public void onTaskFailed(TaskFailedReason reason) {
      long[] begun = BEGUN.get();
      try {
        if (begun != null) {
          examine(begun[0], begun[1], reason.toErrorString());
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      } finally {
        onTaskEnd();
      }
    }

    private void examine(long task, long killsBefore, String error) throws InterruptedException {
      Death death = new Death();
      death.task = task;
      if (LOST_R.matcher(error).find()) {
        death.language = "R";
      } else if (LOST_CONNECTION.matcher(error).find() && !error.contains("Traceback (most")) {
        requireNonNull(workers).describe(death);
      }
      if (!death.language.isEmpty()) {
        if (KernelKills.HERE.count() > killsBefore) {
          death.exhausted = KernelKills.HERE.exhausted();
        }
        send(death);
      }
    }

    private void onTaskEnd() {
      long[] begun = BEGUN.get();
      BEGUN.remove();
      if (begun != null) {
        running.remove(begun[0]);
        requireNonNull(workers).clean(running::contains);
      }
    }

    /**
     * On YARN, Spark has the JVM send itself SIGTERM at an OutOfMemoryError. The driver sees only
     * the status 143, and the reason is in the container's stdout.
     */
    @Override
    public void shutdown() {
      File stdout = new File("/proc/self/fd/1");
      if (!stdout.isFile()) {
        return;
      }
      try (RandomAccessFile file = new RandomAccessFile(stdout, "r")) {
        long length = file.length();
        byte[] tail = new byte[(int) Math.min(length, TAIL_BYTES)];
        file.seek(length - tail.length);
        file.readFully(tail);
        Matcher words = LAST_WORDS.matcher(new String(tail, ISO_8859_1));
        if (words.find()) {
          Death death = new Death();
          death.error = words.group(1);
          send(death);
        }
      } catch (IOException e) {
        System.err.println("The executor's output cannot be read: " + e);
      }
    }

    private void send(Death death) {
      PluginContext driver = requireNonNull(context);
      death.executor = driver.executorID();
      try {
        driver.ask(Wire.JSON.writeValueAsBytes(death));
      } catch (Exception e) {
        System.err.println("The cause of a death could not be sent to the notebook: " + e);
      }
    }
  }
}
