package envspark.session;

import envspark.packer.model.Platforms;
import envspark.packer.project.FolderEnvironment;
import envspark.packer.support.EnvsparkException;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.state.EnvironmentFiles;
import envspark.session.state.NeedsRestart;
import envspark.session.state.Reconciler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Names the notebook's environment, by a cell or by its folder, and applies later edits to its
 * files.
 */
final class EnvironmentFollower {
  private final Host host;
  private final Reconciler reconciler;

  /** Whether an env cell has run, even one that failed. */
  private boolean named;

  /** By cell, since a restart may put one that had to wait in place of the running one. */
  private final Map<Cell, EnvironmentFiles> seen = new HashMap<>();

  /**
   * Those whose files could not be applied. That is not tried for every cell, so that work can go
   * on.
   */
  private final Set<Cell> failed = new HashSet<>();

  /** Those of the changes that wait for a restart, which writes their lock files. */
  private final List<EnvironmentFiles> waiting = new ArrayList<>();

  EnvironmentFollower(Host host, Reconciler reconciler) {
    this.host = host;
    this.reconciler = reconciler;
  }

  /** Runs an env cell. Its status line ends with the {@code origin}. */
  void useCell(Cell next, String origin) throws IOException, InterruptedException {
    named = true;
    use(next, origin);
  }

  /**
   * Brings the environment up to date for a cell of code, and tells whether it was named only now.
   */
  boolean follow() throws IOException, InterruptedException {
    if (!reconciler.hasEnvironment()) {
      useFolder();
      return true;
    }
    Cell last = reconciler.environmentCell();
    EnvironmentFiles files = seen.get(last);
    if (files != null && !files.isEdited()) {
      return false;
    }
    EnvironmentFiles now = files(last);
    now.settle();
    try {
      // With a lock of its own, a folder's spec extends that, as an env cell's does.
      if (named || last.options().containsKey("lock")) {
        use(last, " | its file has changed");
      } else {
        useFolder();
      }
      return false;
    } catch (EnvsparkException e) {
      refuse(last, now, e);
      throw new EnvsparkException(
          "The environment's file has changed, and this cell has not run.\n"
              + e.getMessage()
              + "\nUntil the next edit or restart, cells run in the environment as it was.",
          e);
    }
  }

  /** After a restart or a stop, the files count again as they are. */
  void restarted() {
    waiting.forEach(EnvironmentFiles::settle);
    waiting.clear();
    seen.keySet().removeAll(failed);
  }

  private void use(Cell next, String origin) throws IOException, InterruptedException {
    Cell key = next.lasting().withLock("");
    EnvironmentFiles files = files(next);
    try {
      reconciler.useEnvironment(next, origin);
      failed.remove(key);
    } catch (EnvsparkException e) {
      files.settle();
      refuse(key, files, e);
      throw e;
    }
    files.settle();
    seen.put(key, files);
  }

  private void refuse(Cell cell, EnvironmentFiles files, EnvsparkException why) {
    seen.put(cell, files);
    if (why instanceof NeedsRestart) {
      waiting.add(files);
    } else if (cell.options().containsKey("file")) {
      failed.add(cell);
    }
  }

  private EnvironmentFiles files(Cell of) {
    return new EnvironmentFiles(
        of, host.folder(), named ? List.of() : List.of(host.folder().resolve("environment.yml")));
  }

  private void useFolder() throws IOException, InterruptedException {
    // Zeppelin's notes have no folder.
    boolean hasFolder = host.kind() != Host.Kind.ZEPPELIN;
    Optional<FolderEnvironment> found =
        hasFolder && !named
            ? FolderEnvironment.find(host.folder(), Platforms.host())
            : Optional.empty();
    if (found.isEmpty()) {
      throw new EnvsparkException(
          "This notebook has named no environment. Run an envspark.env cell first"
              + (hasFolder
                  ? ", or put an environment.yml beside it."
                  : ", or put one above this paragraph."));
    }
    use(
        Cell.of(Cell.Kind.ENV, found.get().options(), ""),
        " | from "
            + found.get().file.getFileName()
            + found.get().lock.map(lock -> " and " + lock.getFileName()).orElse(""));
  }
}
