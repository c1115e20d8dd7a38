package envspark.executor;

import static java.util.Objects.requireNonNull;

import envspark.compat.Capability;
import envspark.compat.PythonWorkers;
import envspark.driver.support.JvmDefaults;
import envspark.driver.support.Threads;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.File;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Brings changed packages and edited code to the executors of a running application.
 *
 * <ol>
 *   <li>The session writes each change to an {@link UpdateFile}, and the driver passes that to
 *       {@code SparkContext.addFile}.
 *   <li>Spark copies the file to an executor before it runs a task of a later job there. This also
 *       covers executors that start later.
 *   <li>As the task starts, this plugin has {@link UpdateInstaller} unpack the new files, and point
 *       the links {@code environment} and {@code envspark-code} at the result.
 *   <li>The task gets a new Python or R worker, which follows those links. So even a UDF that was
 *       defined before the change runs with it. Tasks that were running keep their old workers.
 * </ol>
 */
public final class Updates implements SparkPlugin {
  /** Runs on the driver, and hands the update files to Spark. */
  public static Replies.Done send(ToDriver.Update request) {
    request.files.forEach(SparkContext.getOrCreate()::addFile);
    // The driver also runs Python workers, to analyse table functions. The old ones are not ended,
    // because a query on a background thread may be using one.
    Runnable unused = PythonWorkers.retire();
    return new Replies.Done();
  }

  /** Shows the user the message of an executor that could not apply an update. */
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
    return new ExecutorPlugin() {
      private volatile @Nullable Receiver receiver;

      @Override
      public void init(PluginContext context, Map<String, String> settings) {
        receiver = new Receiver(context);
      }

      @Override
      public void onTaskStart() {
        requireNonNull(receiver).beforeTask();
      }

      @Override
      public void shutdown() {
        requireNonNull(receiver).shutdown();
      }
    };
  }

  /** One executor's side of the plugin. */
  private static final class Receiver {
    private final PluginContext context;
    private final NodeEnvironment environment = new NodeEnvironment(new File("").getAbsoluteFile());
    private final RunningTasks tasks;
    private final UpdateInstaller installer;
    private final Thread watch;

    Receiver(PluginContext context) {
      this.context = context;
      // A local executor shares the driver's JVM, and so its daemons, which an update retires. A
      // restart has reset that JVM already, and later cells may have changed it again.
      boolean isLocal = context.executorID().equals("driver");
      Optional<ForkedWorkers> forked =
          isLocal ? Optional.empty() : Optional.of(new ForkedWorkers(TaskOutput.folder(context)));
      tasks = new RunningTasks(new Workers(context.conf().contains("spark.r.command"), forked));
      Runnable resetJvm = isLocal ? () -> {} : new JvmDefaults()::restore;
      installer = new UpdateInstaller(environment, tasks, resetJvm);
      watch = Threads.daemon(tasks::watch);
    }

    /** This is synchronized so that no update comes between a task's start and its registration. */
    synchronized void beforeTask() {
      try {
        installer.installNew(new File(SparkFiles.getRootDirectory()));
        if (Capability.UPDATE_EXECUTORS.isAvailable()) {
          tasks.started(TaskContext.get());
        }
      } catch (Throwable failure) {
        endExecutor(failure);
      }
    }

    void shutdown() {
      watch.interrupt();
      environment.removeOwnFolder();
    }

    /** Throwing would not do: Spark only logs that, and runs the task on the old environment. */
    private void endExecutor(Throwable failure) {
      try {
        String text =
            "envspark: executor "
                + context.executorID()
                + " could not take the changed packages or code, so it ends and its tasks run on another: "
                + failure;
        System.err.println(text);
        context.ask(text);
      } catch (Exception driverIsGone) {
        // The message is in the executor's log.
      } finally {
        Runtime.getRuntime().halt(1);
      }
    }
  }
}
