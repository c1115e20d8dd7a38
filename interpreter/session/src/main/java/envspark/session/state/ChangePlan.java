package envspark.session.state;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.launch.workspace.Contents;
import envspark.packer.model.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What it takes to go from what runs to what is wanted. It is worked out from plain values, which
 * the {@link Planner} gathers, and working it out changes nothing.
 */
final class ChangePlan {
  /** The ways to carry out a change, from the one that loses least to the one that loses most. */
  enum Action {
    /** Workers and the application are given the packages, the code and the settings. */
    LIVE,
    /** An application that nothing has used is replaced. Workers stay. */
    NEW_APPLICATION,
    /** Workers are replaced, and variables are lost. The application stays if it can. */
    RESTART
  }

  /** What matters to a plan about the application. */
  enum Trait {
    /** The user's code has used it, so replacing it takes a restart of the workers too. */
    USED,
    /** Its executors have the process variables of the driver, which cannot change its own. */
    EXECUTORS_INHERIT_VARIABLES,
    /** This Spark lacks what sending packages or code to running executors needs. */
    CANNOT_UPDATE_EXECUTORS
  }

  /**
   * Spark is set up for these packages as it starts, so adding one takes a new application. So does
   * another version of SparkR or sparklyr, since Spark keeps their files.
   */
  private static final Set<String> NEEDED_AT_START = Set.of("r-base", "r-sparkr", "r-sparklyr");

  private static final int SHOWN = 10;

  /** Why the Python and R processes would have to restart. */
  final List<Obstacle> obstacles = new ArrayList<>();

  /** Why the application would have to be replaced. */
  final List<Obstacle> applicationObstacles = new ArrayList<>();

  /** Whether cached data that R functions have computed could now come out differently. */
  final boolean outdatesResultsOfR;

  private final List<Change> changes;
  private final boolean slimChanged;
  private final boolean codeEdited;

  /**
   * @param loaded the changes to packages that a worker has loaded
   * @param fixed the settings that differ, and that the application cannot change
   */
  ChangePlan(
      Contents before, Contents after, Set<Change> loaded, List<String> fixed, Set<Trait> application) {
    changes = before.changesTo(after);
    slimChanged = before.slim() != after.slim();
    codeEdited = !before.code().equals(after.code());
    outdatesResultsOfR =
        before.hasR() && changes.stream().anyMatch(change -> change.kind() != Change.Kind.ADD);
    comparePackages(loaded);
    if (!before.sparkVersion().equals(after.sparkVersion())) {
      endsBoth(
          Obstacle.of(Obstacle.Kind.SPARK, before.sparkVersion() + " -> " + after.sparkVersion()));
    }
    compareEnvironments(before, after, application.contains(Trait.EXECUTORS_INHERIT_VARIABLES));
    fixed.forEach(key -> applicationObstacles.add(Obstacle.of(Obstacle.Kind.SETTING, key)));
    if (application.contains(Trait.CANNOT_UPDATE_EXECUTORS) && before.needsUpdateFor(after)) {
      String what = before.hasSameFiles(after) ? "the edited code" : "the changed packages";
      applicationObstacles.add(Obstacle.of(Obstacle.Kind.NO_UPDATES, what));
    }
    if (application.contains(Trait.USED)) {
      applicationObstacles.stream()
          .filter(obstacle -> !obstacles.contains(obstacle))
          .collect(toList())
          .forEach(obstacles::add);
    }
  }

  /** With no workers, nothing stands in the way and nothing has to be sent. */
  static ChangePlan withNothingRunning(Contents wanted) {
    return new ChangePlan(wanted, wanted, Set.of(), List.of(), Set.of());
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

  private void compareEnvironments(Contents before, Contents after, boolean inherited) {
    boolean locked = before.lock().isPresent() && after.lock().isPresent();
    if (locked
        ? !before.lock().get().variables().equals(after.lock().get().variables())
        : !before.hash().equals(after.hash())) {
      Obstacle obstacle =
          Obstacle.of(locked ? Obstacle.Kind.VARIABLES : Obstacle.Kind.OTHER_ENVIRONMENT, "");
      obstacles.add(obstacle);
      // Without locks it is not known whether R is new, and Spark would not be set up for it.
      if (inherited || (!locked && after.hasR())) {
        applicationObstacles.add(obstacle);
      }
    } else if (inherited && !before.variables().equals(after.variables())) {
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

  /** The packages and the code that change, for the status line. Empty if only settings do. */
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
