package envspark.executor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.Capability;
import envspark.compat.PythonWorkers;
import envspark.driver.support.JvmDefaults;
import envspark.driver.support.Threads;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Brings changed packages and edited code to executors. An update is a file that Spark gives every
 * executor, later ones too, before its next task. Workers find both through links that then move,
 * so UDFs that were defined before an update see it as well.
 *
 * <p>It is named {@code envspark-NUMBER-SIZE-KIND}: {@code packages} is a change to the
 * environment, {@code code} is a .tar.gz of the project's code, {@code reset} comes with a restart,
 * and any other only gives new tasks new workers.
 */
public final class Updates implements SparkPlugin {
  private static final Pattern NAME = Pattern.compile("envspark-\\d+-(\\d+)-(.+)");

  /** On the driver: sends the {@code files}. */
  public static Replies.Done send(ToDriver.Update request) {
    request.files.forEach(SparkContext.getOrCreate()::addFile);
    // The driver too runs Python workers, to analyse table functions. The old ones are left to
    // idle, since a background thread's query may be using one.
    Runnable unused = PythonWorkers.retire();
    return new Replies.Done();
  }

  /** In order, up to one that another task is still fetching. */
  private static List<File> arrived() throws IOException {
    File[] files =
        new File(SparkFiles.getRootDirectory())
            .listFiles((folder, name) -> NAME.matcher(name).matches());
    if (files == null) {
      throw new IOException(SparkFiles.getRootDirectory() + " cannot be read");
    }
    List<File> whole = new ArrayList<>();
    for (File file : new TreeSet<>(Arrays.asList(files))) {
      if (file.length() != Long.parseLong(NAME.matcher(file.getName()).replaceFirst("$1"))) {
        break;
      }
      whole.add(file);
    }
    return whole;
  }

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Object receive(Object failure) {
        Wire.event(new FromDriver.Printed(Collections.singletonList((String) failure), 0));
        return "";
      }
    };
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new Receiver();
  }

  private static final class Receiver implements ExecutorPlugin {
    @GuardedBy("this")
    private final Set<File> applied = new HashSet<>();

    private final NodeEnvironment environment = new NodeEnvironment();
    private final JvmDefaults defaults = new JvmDefaults();
    private volatile @Nullable PluginContext context;
    private volatile RunningTasks tasks = new RunningTasks(false);
    private volatile @Nullable Thread watch;

    @Override
    public void init(PluginContext given, Map<String, String> settings) {
      context = given;
      tasks = new RunningTasks(given.conf().contains("spark.r.command"));
      watch = Threads.daemon(tasks::watch);
    }

    @Override
    public void shutdown() {
      requireNonNull(watch).interrupt();
      environment.removal().run();
    }

    @Override
    public synchronized void onTaskStart() {
      try {
        List<File> updates = arrived();
        updates.removeAll(applied);
        if (!updates.isEmpty()) {
          apply(updates);
          applied.addAll(updates);
        }
        if (Capability.UPDATE_EXECUTORS.isAvailable()) {
          tasks.started(TaskContext.get());
        }
      } catch (Throwable failure) {
        endExecutor(failure);
      }
    }

    /** Spark would only log what a plugin throws, and run the task on the old environment. */
    private void endExecutor(Throwable failure) {
      try {
        String text =
            "envspark: executor "
                + requireNonNull(context).executorID()
                + " could not take the changed packages or code, so it ends and its tasks run on another: "
                + failure;
        System.err.println(text);
        requireNonNull(context).ask(text);
      } catch (Exception driverIsGone) {
        // The log has it.
      } finally {
        Runtime.getRuntime().halt(1);
      }
    }

    @GuardedBy("this")
    private void apply(List<File> updates) throws IOException {
      // The driver sends updates only if its own Spark can take them, but a node's may differ.
      Capability.UPDATE_EXECUTORS.require();
      List<File> code = ofKind("code", updates);
      List<File> packages = ofKind("packages", updates);
      Runnable removeOldCode =
          code.isEmpty() ? () -> {} : environment.replaceCode(code.get(code.size() - 1));
      Runnable removeOld =
          packages.isEmpty() ? () -> {} : environment.change(packages, tasks.isIdle());
      // A local executor is in the driver's JVM, which has been reset and may be in use again.
      if (!ofKind("reset", updates).isEmpty()
          && !requireNonNull(context).executorID().equals("driver")) {
        defaults.restore();
      }
      tasks.retireWorkers(
          () -> {
            removeOldCode.run();
            removeOld.run();
          });
    }

    private static List<File> ofKind(String kind, List<File> updates) {
      return updates.stream()
          .filter(update -> update.getName().endsWith("-" + kind))
          .collect(toList());
    }
  }
}
