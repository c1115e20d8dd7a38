package envspark.session;

import envspark.packer.model.Platforms;
import envspark.packer.project.FolderEnvironment;
import envspark.packer.support.EnvsparkException;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.state.EnvironmentChanges;
import envspark.session.state.EnvironmentFiles;
import envspark.session.state.NeedsRestart;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Decides which environment the notebook has: that of its last env cell, or else that of the files
 * in its folder. When the user edits the environment's files, it applies them before the next cell.
 */
final class EnvironmentFollower {
  private final Host host;
  private final EnvironmentChanges changes;

  /** Whether an env cell has run, even one that failed. */
  private boolean named;

  /**
   * The files of each env cell. A restart may make a deferred cell the current one, so all are
   * kept.
   */
  private final Map<Cell, EnvironmentFiles> seen = new HashMap<>();

  /** The cells whose edited files could not be applied. They are tried again after a restart. */
  private final Set<Cell> failed = new HashSet<>();

  /** The files of deferred changes. The restart writes their lock files, and that is no edit. */
  private final List<EnvironmentFiles> waiting = new ArrayList<>();

  EnvironmentFollower(Host host, EnvironmentChanges changes) {
    this.host = host;
    this.changes = changes;
  }

  /** Runs an env cell. Its status line ends with the {@code origin}. */
  void useCell(Cell next, String origin) throws IOException, InterruptedException {
    named = true;
    use(next, origin);
  }

  /**
   * Brings the environment up to date before a cell of code. Tells whether it has only now been
   * found, in the folder.
   */
  boolean follow() throws IOException, InterruptedException {
    if (changes.cell().isEmpty()) {
      useFolder();
      return true;
    }
    Cell last = changes.cell().orElseThrow();
    EnvironmentFiles files = seen.get(last);
    if (files != null && !files.isEdited()) {
      return false;
    }
    EnvironmentFiles now = files(last);
    now.noteLockFile();
    try {
      // The folder is not searched again if it had a lock, so that the edit extends that lock.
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

  /** After a restart or a stop, an edit that failed is tried again. */
  void restarted() {
    waiting.forEach(EnvironmentFiles::noteLockFile);
    waiting.clear();
    seen.keySet().removeAll(failed);
  }

  private void use(Cell next, String origin) throws IOException, InterruptedException {
    Cell key = next.lasting().withLock("");
    EnvironmentFiles files = files(next);
    try {
      changes.useCell(next, origin);
      failed.remove(key);
    } catch (EnvsparkException e) {
      files.noteLockFile();
      refuse(key, files, e);
      throw e;
    }
    files.noteLockFile();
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
