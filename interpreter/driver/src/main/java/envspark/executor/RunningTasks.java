package envspark.executor;

import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.KilledTasks;
import envspark.driver.support.TaskProperties;
import envspark.launch.protocol.Client;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.spark.TaskContext;

/**
 * Follows one executor's tasks, so as to end unwanted {@link Workers} without failing a task that
 * should go on. Workers become unwanted in two ways:
 *
 * <ul>
 *   <li>An update has replaced the packages or the code that they have loaded.
 *   <li>Their task was cancelled. Spark only sets a flag for that, which a worker that is asleep or
 *       in a loop never sees.
 * </ul>
 *
 * <p>Spark does not tell which worker serves which task. So all the present workers are retired
 * together, and they end once every other task that was running at that moment has ended. With no
 * such task and the same packages, Python's are ended right away, and their daemons stay.
 */
final class RunningTasks {
  private static final long PERIOD_MILLIS = 100;

  private final Workers workers;

  /** The tasks that are running and have not been cancelled. */
  @GuardedBy("this")
  private final Set<TaskContext> live = new HashSet<>();

  /** The tasks that have been cancelled but have not ended yet. */
  @GuardedBy("this")
  private final Set<TaskContext> cancelled = new HashSet<>();

  @GuardedBy("this")
  private final List<Retired> retired = new ArrayList<>();

  /** Whether a cancelled task may have left an R worker running. */
  @GuardedBy("this")
  private boolean mustKillR;

  /** Whether a cancelled task may have given a worker back to Spark after that was ended. */
  @GuardedBy("this")
  private boolean mustRenewPython;

  RunningTasks(Workers workers) {
    this.workers = workers;
  }

  synchronized void started(TaskContext task) throws IOException {
    // This comes first, because no R can be killed while the new task may be using one.
    endUnwantedWorkers();
    if (mustRenewPython) {
      mustRenewPython = false;
      retired.add(new Retired(live, renewPython(Collections.emptySet())));
    }
    live.add(task);
    notifyAll();
  }

  synchronized boolean isIdle() {
    return haveEnded(live);
  }

  /** Gives later tasks new workers. {@code afterwards} runs once the old ones have been ended. */
  synchronized void retireWorkers(Runnable afterwards) {
    retire(workers.retirePython(), afterwards);
  }

  /** The same, where the packages stay as they are, and at most the {@code modules} change. */
  synchronized void renewWorkers(Set<String> modules, Runnable afterwards) {
    retire(renewPython(modules), afterwards);
  }

  @GuardedBy("this")
  private Runnable renewPython(Set<String> modules) {
    boolean ended = isIdle() && haveEnded(cancelled) && workers.endPython(modules);
    return ended ? () -> {} : workers.retirePython();
  }

  @GuardedBy("this")
  private void retire(Runnable endPython, Runnable afterwards) {
    Runnable endR = workers.retireR();
    retired.add(
        new Retired(
            live,
            () -> {
              endPython.run();
              endR.run();
              afterwards.run();
            }));
  }

  /** Polls the tasks while there are any, since a cancel has no callback. Ends when interrupted. */
  synchronized void watch() {
    try {
      while (true) {
        wait(live.isEmpty() && cancelled.isEmpty() ? 0 : PERIOD_MILLIS);
        endUnwantedWorkers();
      }
    } catch (InterruptedException shutDown) {
      Thread.currentThread().interrupt();
    } catch (IOException e) {
      System.err.println("envspark no longer ends the workers of killed tasks: " + e);
    }
  }

  synchronized void endUnwantedWorkers() throws IOException {
    List<TaskContext> newlyCancelled =
        live.stream().filter(KilledTasks::wasCancelled).collect(toList());
    live.removeAll(newlyCancelled);
    // A task that was cancelled just now stays, so that the next call handles it.
    live.removeIf(task -> task.isCompleted() && !KilledTasks.wasCancelled(task));
    if (!newlyCancelled.isEmpty()) {
      cancelled.addAll(newlyCancelled);
      mustKillR = true;
      boolean mayGiveBack = !haveEnded(cancelled);
      if (live.isEmpty() && workers.endPython(Collections.emptySet())) {
        mustRenewPython = mayGiveBack;
      } else {
        retired.add(new Retired(live, workers.retirePython()));
      }
    }
    for (Iterator<Retired> all = retired.iterator(); all.hasNext(); ) {
      Retired old = all.next();
      if (Collections.disjoint(old.users, live)) {
        all.remove();
        old.end.run();
      }
    }
    cancelled.removeIf(TaskContext::isCompleted);
    // R workers can only be killed all at once, so this waits until no live task may have one.
    if (mustKillR && live.stream().allMatch(RunningTasks::isFromPython)) {
      workers.killR();
      // A task that was cancelled as it began may yet start an R, so repeat until it has ended.
      mustKillR = !cancelled.isEmpty();
    }
  }

  private static boolean haveEnded(Set<TaskContext> tasks) {
    return tasks.stream().allMatch(TaskContext::isCompleted);
  }

  private static boolean isFromPython(TaskContext task) {
    return Client.PYSPARK.name().equals(task.getLocalProperty(TaskProperties.CLIENT));
  }

  /** Workers that get no new tasks. */
  private static final class Retired {
    /** The tasks that may still be using them. */
    final Set<TaskContext> users;

    final Runnable end;

    Retired(Set<TaskContext> users, Runnable end) {
      this.users = new HashSet<>(users);
      this.end = end;
    }
  }
}
