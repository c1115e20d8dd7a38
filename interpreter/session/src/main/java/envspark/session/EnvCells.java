package envspark.session;

import static java.util.stream.Collectors.toSet;

import envspark.session.api.Cell;
import envspark.session.execution.CellContext;
import envspark.session.state.EnvironmentChanges;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;

/** Runs env cells with the versions that they have saved, and has them save those that they get. */
final class EnvCells {
  private final EnvironmentFollower environment;
  private final EnvironmentChanges changes;
  private final CellContext context;

  /** The lock and the id of the last env cell that succeeded. */
  private String lastLock = "";

  private String lastId = "";

  EnvCells(EnvironmentFollower environment, EnvironmentChanges changes, CellContext context) {
    this.environment = environment;
    this.changes = changes;
    this.context = context;
  }

  void run(Cell cell) throws IOException, InterruptedException {
    // The lock that this cell saved last is in effect already, and a restart may since have applied
    // an update on top of it. Giving it to the solve again would undo that update.
    boolean inEffect =
        changes.cell().filter(current -> current.id().equals(cell.id())).isPresent()
            && lastId.equals(cell.id())
            && lastLock.equals(cell.lock());
    environment.useCell(inEffect ? cell.withLock("") : cell, "");
    lastId = cell.id();
    lastLock = changes.lockToCarry().orElse("");
    context.output().keepLock(lastLock);
  }

  /** Runs an env paragraph {@code above} the running one, which has not run in this session. */
  void restore(Cell above) throws IOException, InterruptedException {
    String saved = context.output().savedLock(above);
    environment.useCell(above.withLock(saved), "");
    lastId = above.id();
    lastLock = saved;
    // Empty where the paragraph names exact versions itself, as with a lock file.
    Optional<String> used = changes.lockToCarry();
    if (used.isEmpty() || packagesIn(used.get()).equals(packagesIn(saved))) {
      context.status("restored from the env paragraph above");
    } else {
      context.status(
          "solved from the env paragraph above, "
              + (saved.isEmpty()
                  ? "which has saved nothing yet"
                  : "with other packages than at its last run")
              + ". Run that paragraph to keep these versions with the note.");
    }
  }

  /** A lock's lines without the key of its spec, which an edit changes even if no version moves. */
  private static Set<String> packagesIn(String lock) {
    return lock.lines().filter(line -> !line.startsWith("# spec ")).collect(toSet());
  }
}
