package envspark.driver;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Brings changed packages and edited code to executors. An update is a file that Spark gives every
 * executor, later ones too, before its next task. Paths stay the same, so UDFs that were defined
 * before an update see it as well.
 *
 * <p>It is named {@code envspark-NUMBER-SIZE-KIND}: {@code packages}, a change, is applied to the
 * environment, {@code codeN.zip} becomes {@code envspark-codeN.zip}, and any other only gives new
 * tasks new workers.
 */
public final class Updates implements SparkPlugin {
  private static final Pattern NAME = Pattern.compile("envspark-\\d+-(\\d+)-(.+)");

  /** In local mode the driver and the executor share one folder. */
  @GuardedBy("Updates.class")
  private static final Set<File> LINKED = new HashSet<>();

  /** On the driver: sends the {@code files}. */
  static Replies.Done send(ToDriver.Update request)
      throws IOException, ReflectiveOperationException {
    request.files.forEach(SparkContext.getOrCreate()::addFile);
    linkCode();
    // The old ones are left to idle, since a background thread's query may be using one.
    Runnable unused = PythonWorkers.retire();
    return new Replies.Done();
  }

  /** The driver too runs Python workers, to analyse table functions. */
  static void linkCode() throws IOException {
    for (File update : arrived()) {
      linkCode(update, SparkContext.getOrCreate().statusTracker().getActiveJobIds().length > 0);
    }
  }

  /**
   * A Python that is {@code running} remembers where in the old zip each module lies. So the new
   * zip is then put behind the old one's bytes, which leaves them in place, and only a new Python
   * sees it.
   */
  private static synchronized void linkCode(File update, boolean running) throws IOException {
    String kind = NAME.matcher(update.getName()).replaceFirst("$2");
    if (!kind.startsWith("code") || !LINKED.add(update)) {
      return;
    }
    Path current = update.toPath().resolveSibling("envspark-" + kind);
    Path draft = current.resolveSibling("envspark-link");
    if (running && Files.exists(current)) {
      try (OutputStream both = Files.newOutputStream(draft)) {
        Files.copy(current, both);
        Files.copy(update.toPath(), both);
      }
    } else {
      Files.createSymbolicLink(draft, Paths.get(update.getName()));
    }
    Files.move(draft, current, StandardCopyOption.ATOMIC_MOVE);
  }

  /** In order, up to one that another task is still fetching. */
  private static List<File> arrived() {
    File[] files =
        new File(SparkFiles.getRootDirectory())
            .listFiles((folder, name) -> NAME.matcher(name).matches());
    List<File> whole = new ArrayList<>();
    for (File file : new TreeSet<>(Arrays.asList(files == null ? new File[0] : files))) {
      if (file.length() != Long.parseLong(NAME.matcher(file.getName()).replaceFirst("$1"))) {
        break;
      }
      whole.add(file);
    }
    return whole;
  }

  @Override
  public @Nullable DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new Receiver();
  }

  private static final class Receiver implements ExecutorPlugin {
    @GuardedBy("this")
    private final Set<File> applied = new HashSet<>();

    private final NodeEnvironment environment = new NodeEnvironment();
    private final RunningTasks tasks =
        new RunningTasks(SparkEnv.get().conf().contains("spark.r.command"));
    private final Thread watch = DriverMain.daemon(tasks::watch);

    @Override
    public void shutdown() {
      watch.interrupt();
      environment.removal().run();
    }

    @Override
    public synchronized void onTaskStart() {
      try {
        List<File> updates = arrived();
        updates.removeAll(applied);
        if (!updates.isEmpty()) {
          apply(updates);
        }
        tasks.started(TaskContext.get());
      } catch (IOException | ReflectiveOperationException e) {
        // Spark would only log an exception, and run the task on the old environment.
        System.err.println("envspark could not update this executor's environment: " + e);
        Runtime.getRuntime().halt(1);
      }
    }

    @GuardedBy("this")
    private void apply(List<File> updates) throws IOException, ReflectiveOperationException {
      applied.addAll(updates);
      boolean idle = tasks.isIdle();
      for (File update : updates) {
        linkCode(update, !idle);
      }
      updates.removeIf(update -> !update.getName().endsWith("-packages"));
      Runnable removeOld = updates.isEmpty() ? () -> {} : environment.change(updates, idle);
      tasks.retireWorkers(removeOld);
    }
  }
}
