package envspark.executor;

import static java.util.stream.Collectors.toList;

import envspark.compat.Capability;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Applies each {@link UpdateFile} once, on one executor. Only one thread may use it at a time.
 *
 * <p>Spark copies a task's files in no particular order. So a task of an older job, which starts
 * meanwhile, can find a later update before an earlier one has come.
 */
final class UpdateInstaller {
  private final NodeEnvironment environment;
  private final RunningTasks tasks;
  private final Runnable resetJvm;
  private final Set<File> applied = new HashSet<>();
  private final Map<String, Long> latestAppliedByKind = new HashMap<>();

  UpdateInstaller(NodeEnvironment environment, RunningTasks tasks, Runnable resetJvm) {
    this.environment = environment;
    this.tasks = tasks;
    this.resetJvm = resetJvm;
  }

  /** If this fails, the environment may be half changed, and no task may run on it. */
  void installNew(File sparkFiles) throws IOException {
    List<UpdateFile> updates = UpdateFile.arrivedIn(sparkFiles);
    updates.removeIf(update -> applied.contains(update.file));
    if (updates.isEmpty()) {
      return;
    }
    // The driver sends updates only if its own Spark can take them, but a node's may differ.
    Capability.UPDATE_EXECUTORS.require();
    List<Runnable> removals = new ArrayList<>();

    Set<String> modules = new HashSet<>();
    List<UpdateFile> code = ofKind(UpdateFile.CODE, updates);
    if (!code.isEmpty() && !isLate(code.get(code.size() - 1))) {
      modules.addAll(environment.modulesOfCode());
      removals.add(environment.replaceCode(code.get(code.size() - 1).file));
      modules.addAll(environment.modulesOfCode());
    }
    List<UpdateFile> packages = ofKind(UpdateFile.PACKAGES, updates);
    if (!packages.isEmpty()) {
      if (isLate(packages.get(0))) {
        throw new IOException("a change of packages has arrived after a later one");
      }
      List<File> changes = packages.stream().map(update -> update.file).collect(toList());
      removals.add(environment.changePackages(changes, tasks.isIdle()));
    }
    if (!ofKind(UpdateFile.RESET, updates).isEmpty()) {
      resetJvm.run();
    }

    Runnable remove = () -> removals.forEach(Runnable::run);
    if (updates.stream().allMatch(UpdateFile::keepsPackages)) {
      tasks.renewWorkers(modules, remove);
    } else {
      tasks.retireWorkers(remove);
    }
    for (UpdateFile update : updates) {
      applied.add(update.file);
      latestAppliedByKind.merge(update.kind, update.number, Math::max);
    }
  }

  private boolean isLate(UpdateFile update) {
    return update.number < latestAppliedByKind.getOrDefault(update.kind, 0L);
  }

  private static List<UpdateFile> ofKind(String kind, List<UpdateFile> updates) {
    return updates.stream().filter(update -> update.kind.equals(kind)).collect(toList());
  }
}
