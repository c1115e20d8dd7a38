package envspark.session.state;

import static java.util.stream.Collectors.joining;

import java.io.Closeable;
import java.io.IOException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The changes that were refused because they need a restart. The next restart applies them, and
 * until then the notebook goes on as if they had not been asked for.
 */
final class Deferred implements Closeable {
  /** What asked for a new workspace. Only the latest request of each kind waits. */
  enum Origin {
    ENV_CELL,
    INSTALL,
    CODE_EDIT
  }

  private final Map<Origin, Proposal> workspaces = new EnumMap<>(Origin.class);

  /** The settings that wait, and their plans, by the id of their cell. */
  private final Map<String, Map<String, String>> settings = new LinkedHashMap<>();

  private final Map<String, ChangePlan> plans = new LinkedHashMap<>();

  Optional<Proposal> get(Origin origin) {
    return Optional.ofNullable(workspaces.get(origin));
  }

  void put(Origin origin, Proposal change) throws IOException {
    forget(origin);
    change.workspace.retain();
    workspaces.put(origin, change);
  }

  void forget(Origin... origins) throws IOException {
    for (Origin origin : origins) {
      Proposal old = workspaces.remove(origin);
      if (old != null) {
        old.workspace.close();
      }
    }
  }

  void putSettings(String cell, Map<String, String> values, ChangePlan plan) {
    forgetSettings(cell, values.keySet());
    settings.put(cell, new HashMap<>(values));
    plans.put(cell, plan);
  }

  /**
   * Forgets what waits from this {@code cell}, and what any cell has asked for these {@code keys}.
   */
  void forgetSettings(String cell, Set<String> keys) {
    settings.remove(cell);
    plans.remove(cell);
    settings.values().forEach(values -> values.keySet().removeAll(keys));
  }

  /** The {@code state} with the waiting settings added. */
  DesiredState addSettingsTo(DesiredState state) {
    DesiredState result = state;
    for (Map.Entry<String, Map<String, String>> cell : settings.entrySet()) {
      result = result.withSettings(cell.getKey(), cell.getValue());
    }
    return result;
  }

  /** Why the changes need a restart. Empty if none waits. */
  String describe() {
    return Stream.concat(
            workspaces.values().stream().map(change -> change.plan), plans.values().stream())
        .map(ChangePlan::describeObstacles)
        .distinct()
        .collect(joining(", "));
  }

  /** Forgets them all. */
  @Override
  public void close() throws IOException {
    settings.clear();
    plans.clear();
    forget(Origin.values());
  }
}
