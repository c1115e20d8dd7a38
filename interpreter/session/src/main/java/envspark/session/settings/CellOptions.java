package envspark.session.settings;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import envspark.launch.workspace.EnvironmentChoice;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.NearMatch;
import envspark.session.api.Cell;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The options on a cell's first line. */
public final class CellOptions {
  private final Map<String, String> options;

  private CellOptions(Map<String, String> options) {
    this.options = options;
  }

  /** Refuses any that a cell of this kind does not take. */
  public static CellOptions of(Cell cell) {
    CellOptions options = new CellOptions(cell.options());
    options.allow(known(cell.kind()));
    return options;
  }

  private static Set<String> known(Cell.Kind kind) {
    switch (kind) {
      case ENV:
        return Stream.concat(EnvironmentChoice.OPTIONS.stream(), Stream.of("restart"))
            .collect(toSet());
      case SESSION:
        return Set.of("restart");
      case SQL:
        return Set.of("limit", "pool", "trace", "template", "profile");
      case SH:
        return Set.of("directives");
      case PYSPARK:
      case SCALA:
        return Set.of("limit", "pool", "directives", "profile");
      default:
        return Set.of("limit", "directives", "profile");
    }
  }

  /** Refuses options other than the {@code known} ones, all at once. */
  private void allow(Set<String> known) {
    String unknown =
        options.keySet().stream()
            .filter(name -> !known.contains(name))
            .sorted()
            .map(
                name ->
                    "'"
                        + name
                        + "' is not an option of this cell. "
                        + NearMatch.advice(name, known))
            .collect(joining("\n"));
    if (!unknown.isEmpty()) {
      throw new EnvsparkException(unknown);
    }
  }

  public Optional<String> get(String name) {
    return Optional.ofNullable(options.get(name));
  }

  public boolean flag(String name) {
    return EnvironmentChoice.isOn(options, name);
  }

  /** An env cell's, of whose flags only those that are on remain. */
  public Map<String, String> withFlagsThatAreOn() {
    Map<String, String> kept = new HashMap<>(options);
    kept.keySet().removeIf(name -> name.matches("update|slim") && !flag(name));
    return kept;
  }

  /** The most rows that a table shows. */
  public int limit(Settings settings) {
    String limit = get("limit").orElse(Integer.toString(settings.rows()));
    if (!limit.matches(Settings.ROW_COUNT)) {
      throw new EnvsparkException(
          "limit=" + limit + " is not understood. Give a number of rows below a million.");
    }
    return Integer.parseInt(limit);
  }
}
