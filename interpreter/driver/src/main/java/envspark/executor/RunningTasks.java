package envspark.executor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.KilledTasks;
import envspark.compat.PythonWorkers;
import envspark.compat.RDaemon;
import envspark.driver.support.TaskProperties;
import envspark.launch.protocol.Client;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.TaskContext;

/**
 * One executor's running tasks, and the worker processes that are to end once no live task needs
 * them. Spark kills a task by a flag, which a worker that is asleep or in a loop never sees.
 */
final class RunningTasks {
  private static final long PERIOD_MILLIS = 100;

  private final boolean hasR;

  @GuardedBy("this")
  private final Set<TaskContext> live = new HashSet<>();

  @GuardedBy("this")
  private final Set<TaskContext> killed = new HashSet<>();

  /** What ends some retired workers, with the tasks that may still be using them. */
  @GuardedBy("this")
  private final Map<Runnable, Set<TaskContext>> retired = new HashMap<>();

  @GuardedBy("this")
  private boolean abandonedR;

  RunningTasks(boolean hasR) {
    this.hasR = hasR;
  }

  synchronized void started(TaskContext task) throws IOException {
    // First, since the new task would shield a killed one's R.
    sweep();
    live.add(task);
    notifyAll();
  }

  synchronized boolean isIdle() {
    return live.stream().allMatch(TaskContext::isCompleted);
  }

  /**
   * New tasks get new workers. The old ones end with the tasks that run now, and {@code then} runs.
   */
  synchronized void retireWorkers(Runnable then) {
    Runnable python = PythonWorkers.retire();
    Runnable r = hasR ? RDaemon.retire() : () -> {};
    retired.put(
        () -> {
          python.run();
          r.run();
          then.run();
        },
        new HashSet<>(live));
  }

  /** Until the thread is interrupted. */
  synchronized void watch() {
    try {
      while (true) {
        wait(live.isEmpty() && killed.isEmpty() ? 0 : PERIOD_MILLIS);
        sweep();
      }
    } catch (InterruptedException shutDown) {
      Thread.currentThread().interrupt();
    } catch (IOException e) {
      System.err.println("envspark no longer ends the workers of killed tasks: " + e);
    }
  }

  @GuardedBy("this")
  private void sweep() throws IOException {
    List<TaskContext> newlyKilled =
        live.stream().filter(KilledTasks::wasCancelled).collect(toList());
    live.removeAll(newlyKilled);
    live.removeIf(task -> task.isCompleted() && !KilledTasks.wasCancelled(task));
    if (!newlyKilled.isEmpty()) {
      killed.addAll(newlyKilled);
      abandonedR = hasR;
      retired.put(PythonWorkers.retire(), new HashSet<>(live));
    }
    for (Runnable end : new ArrayList<>(retired.keySet())) {
      if (Collections.disjoint(requireNonNull(retired.get(end)), live)) {
        retired.remove(end);
        end.run();
      }
    }
    killed.removeIf(TaskContext::isCompleted);
    // Which R process is whose is not known, so none goes while a task may be using one.
    if (abandonedR
        && live.stream()
            .allMatch(
                task ->
                    Client.PYSPARK.name().equals(task.getLocalProperty(TaskProperties.CLIENT)))) {
      RWorkers.kill();
      // A task that was killed as it began may start its R only now.
      abandonedR = !killed.isEmpty();
    }
  }
}
