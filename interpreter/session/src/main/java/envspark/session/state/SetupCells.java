package envspark.session.state;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import envspark.session.api.Cell;
import envspark.session.api.Output;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tracks a notebook's setup cells, which are its env cells and its cells of settings. A notebook
 * outlives its interpreter, so a new session must run again those that stand above a cell. It must
 * also know which have been deleted, in order to drop their settings.
 */
public final class SetupCells {
  /** The ids of those that were there before this session and have not run in it. Null at first. */
  private @Nullable Set<String> unrun;

  /** The ids of the cells that have been deleted, or that no longer hold settings. */
  private final Set<String> gone = new HashSet<>();

  /**
   * The cells that must run before {@code cell}, so that it runs as it did in the last session: the
   * settings above it and, if it is code, the last env cell above it.
   */
  public List<Cell> toRestore(Cell cell, Output output) {
    gone.addAll(output.deletedCells());
    if (cell.kind() == Cell.Kind.SESSION) {
      gone.remove(cell.id());
    } else if (!cell.id().isEmpty()) { // It may have been a session cell once.
      gone.add(cell.id());
    }
    if (cell.isCommand() || (unrun != null && unrun.isEmpty())) {
      return List.of();
    }
    List<Cell> notebook = output.notebook().orElse(List.of());
    Set<String> present =
        notebook.stream().filter(SetupCells::isSetup).map(Cell::id).collect(toSet());
    Set<String> waiting = unrun == null ? new HashSet<>(present) : unrun;
    unrun = waiting;
    waiting.retainAll(present);
    waiting.remove(cell.id());
    int position = notebook.stream().map(Cell::id).collect(toList()).indexOf(cell.id());
    List<Cell> above = notebook.subList(0, Math.max(0, position));
    List<Cell> cells =
        above.stream().filter(other -> other.kind() == Cell.Kind.SESSION).collect(toList());
    List<Cell> environments =
        above.stream().filter(other -> other.kind() == Cell.Kind.ENV).collect(toList());
    if (cell.kind() == Cell.Kind.ENV) {
      environments.forEach(this::ran);
    } else if (cell.kind() != Cell.Kind.SESSION && !environments.isEmpty()) {
      cells.add(environments.remove(environments.size() - 1));
      environments.forEach(this::ran);
    }
    // Without update= and restart=, since the user has not asked for either just now.
    return cells.stream()
        .filter(other -> waiting.contains(other.id()))
        .map(Cell::lasting)
        .collect(toList());
  }

  private static boolean isSetup(Cell cell) {
    return cell.kind() == Cell.Kind.ENV || (cell.kind() == Cell.Kind.SESSION && !cell.isCommand());
  }

  public void ran(Cell cell) {
    if (unrun != null) {
      unrun.remove(cell.id());
    }
  }

  /** Tells, by its id, whether a cell is no longer one of the notebook's session cells. */
  public Predicate<String> deleted(Output output) {
    Optional<Set<String>> present =
        output
            .notebook()
            .map(
                cells ->
                    cells.stream()
                        .filter(cell -> cell.kind() == Cell.Kind.SESSION)
                        .map(Cell::id)
                        .collect(toSet()));
    return id -> present.map(ids -> !ids.contains(id)).orElse(gone.contains(id));
  }
}
