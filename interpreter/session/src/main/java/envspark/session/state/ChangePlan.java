package envspark.session.state;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.launch.workspace.Contents;
import envspark.packer.model.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What it takes to go from what runs to what is wanted. Working it out changes and asks nothing.
 */
final class ChangePlan {
  /** From the least to the most that is lost. */
  enum Action {
    /** Workers and the application are given the packages, the code and the settings. */
    LIVE,
    /** An application that nothing has used is replaced. Workers stay. */
    NEW_APPLICATION,
    /** Workers are replaced, and variables are lost. The application stays if it can. */
    RESTART
  }

  /** Spark must be told of these as it starts, and keeps the files of the last two. */
  private static final Set<String> NEEDED_AT_START = Set.of("r-base", "r-sparkr", "r-sparklyr");

  private static final int SHOWN = 10;

  /** To keeping the workers. */
  final List<Obstacle> obstacles = new ArrayList<>();

  /** To keeping the application. */
  final List<Obstacle> applicationObstacles = new ArrayList<>();

  private final List<Change> changes;
  private final boolean slimChanged;
  private final boolean codeEdited;

  /**
   * @param loaded the changes to packages that a worker has loaded
   * @param fixed the settings that differ, and that the application cannot change
   * @param sparkUsed whether a new application would lose anything
   */
  ChangePlan(
      Contents before,
      Contents after,
      Set<Change> loaded,
      List<String> fixed,
      boolean yarn,
      boolean sparkUsed) {
    changes = changes(before, after);
    slimChanged = before.slim() != after.slim();
    codeEdited = !before.code().equals(after.code());
    comparePackages(loaded);
    if (!before.sparkVersion().equals(after.sparkVersion())) {
      endsBoth(
          Obstacle.of(Obstacle.Kind.SPARK, before.sparkVersion() + " -> " + after.sparkVersion()));
    }

    compareEnvironments(before, after, yarn);
    fixed.forEach(key -> applicationObstacles.add(Obstacle.of(Obstacle.Kind.SETTING, key)));
    if (sparkUsed) {
      applicationObstacles.stream()
          .filter(obstacle -> !obstacles.contains(obstacle))
          .collect(toList())
          .forEach(obstacles::add);
    }
  }

  /** None where one of the two has no lock. */
  static List<Change> changes(Contents before, Contents after) {
    return before.lock().isPresent() && after.lock().isPresent()
        ? Change.between(before.lock().get(), after.lock().get())
        : List.of();
  }

  static List<String> changedKeys(Map<String, String> before, Map<String, String> after) {
    return Stream.concat(before.keySet().stream(), after.keySet().stream())
        .distinct()
        .sorted()
        .filter(key -> !Objects.equals(before.get(key), after.get(key)))
        .collect(toList());
  }

  private void comparePackages(Set<Change> loaded) {
    List<String> named = new ArrayList<>();
    for (Change change : changes) {
      if (NEEDED_AT_START.contains(change.name())
          && change.kind() != Change.Kind.REMOVE
          && (change.kind() == Change.Kind.ADD || !change.name().equals("r-base"))) {
        endsBoth(Obstacle.of(Obstacle.Kind.PART_OF_SPARK, change.describe()));
      } else if (loaded.contains(change)) {
        named.add(change.describe());
      }
    }
    if (!named.isEmpty()) {
      obstacles.add(Obstacle.of(Obstacle.Kind.LOADED, list(named)));
    }
  }

  private void compareEnvironments(Contents before, Contents after, boolean yarn) {
    boolean locked = before.lock().isPresent() && after.lock().isPresent();
    if (locked
        ? !before.lock().get().variables().equals(after.lock().get().variables())
        : !before.hash().equals(after.hash())) {
      Obstacle obstacle =
          Obstacle.of(locked ? Obstacle.Kind.VARIABLES : Obstacle.Kind.OTHER_ENVIRONMENT, "");
      obstacles.add(obstacle);
      // Without locks it is not known whether R has come.
      if (!yarn || (!locked && after.hasR())) {
        applicationObstacles.add(obstacle);
      }
    } else if (!yarn && !before.variables().equals(after.variables())) {
      // Local executors have their variables from the driver, which cannot change its own.
      String names =
          Stream.concat(before.variables().stream(), after.variables().stream())
              .filter(name -> before.variables().contains(name) != after.variables().contains(name))
              .sorted()
              .collect(joining(" and "));
      applicationObstacles.add(Obstacle.of(Obstacle.Kind.ACTIVATION, names));
    }
  }

  private void endsBoth(Obstacle obstacle) {
    obstacles.add(obstacle);
    applicationObstacles.add(obstacle);
  }

  Action action() {
    return !obstacles.isEmpty()
        ? Action.RESTART
        : applicationObstacles.isEmpty() ? Action.LIVE : Action.NEW_APPLICATION;
  }

  String describeObstacles() {
    return list(obstacles.stream().map(Obstacle::describe).collect(toList()));
  }

  /** Empty where only settings change. */
  String describeShipment() {
    List<String> parts = new ArrayList<>();
    for (Change.Kind kind : List.of(Change.Kind.ADD, Change.Kind.MOVE, Change.Kind.REMOVE)) {
      List<String> items =
          changes.stream()
              .filter(change -> change.kind() == kind)
              .map(kind == Change.Kind.MOVE ? Change::describe : Change::label)
              .collect(toList());
      if (!items.isEmpty()) {
        parts.add(
            (kind == Change.Kind.ADD
                    ? "added "
                    : kind == Change.Kind.MOVE ? "changed " : "removed ")
                + list(items));
      }
    }
    if (slimChanged) {
      parts.add("changed slim");
    }
    if (codeEdited) {
      parts.add("shipped the edited code");
    }
    return String.join("; ", parts);
  }

  private static String list(List<String> items) {
    return items.stream().limit(SHOWN).collect(joining(", "))
        + (items.size() > SHOWN ? " and " + (items.size() - SHOWN) + " more" : "");
  }
}
