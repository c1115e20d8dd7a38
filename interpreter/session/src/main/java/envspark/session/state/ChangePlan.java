package envspark.session.state;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.launch.workspace.Contents;
import envspark.packer.model.Change;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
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

  /** Why the Python and R processes would have to restart, in words for the user. */
  private final Set<String> obstacles = new LinkedHashSet<>();

  /** Why the application would have to be replaced. */
  private final Set<String> applicationObstacles = new LinkedHashSet<>();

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
      Contents before,
      Contents after,
      Set<Change> loaded,
      List<String> fixed,
      Set<Trait> application) {
    changes = before.changesTo(after);
    slimChanged = before.slim() != after.slim();
    codeEdited = !before.code().equals(after.code());
    outdatesResultsOfR =
        before.hasR() && changes.stream().anyMatch(change -> change.kind() != Change.Kind.ADD);
    comparePackages(loaded);
    if (!before.sparkVersion().equals(after.sparkVersion())) {
      endsBoth("Spark " + before.sparkVersion() + " -> " + after.sparkVersion());
    }
    compareEnvironments(before, after, application.contains(Trait.EXECUTORS_INHERIT_VARIABLES));
    applicationObstacles.addAll(fixed);
    if (application.contains(Trait.CANNOT_UPDATE_EXECUTORS) && before.needsUpdateFor(after)) {
      String what = before.hasSameFiles(after) ? "the edited code" : "the changed packages";
      applicationObstacles.add(
          what + ", which envspark cannot send to running executors on this Spark");
    }
    if (application.contains(Trait.USED)) {
      obstacles.addAll(applicationObstacles);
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
        endsBoth(change.describe());
      } else if (loaded.contains(change)) {
        named.add(change.describe());
      }
    }
    if (!named.isEmpty()) {
      obstacles.add(list(named) + ", which this notebook has already loaded");
    }
  }

  private void compareEnvironments(Contents before, Contents after, boolean inherited) {
    boolean locked = before.lock().isPresent() && after.lock().isPresent();
    if (locked
        ? !before.lock().get().variables().equals(after.lock().get().variables())
        : !before.hash().equals(after.hash())) {
      String obstacle = locked ? "the variables have changed" : "the environment has changed";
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
      applicationObstacles.add("the packages change " + names);
    }
  }

  private void endsBoth(String obstacle) {
    obstacles.add(obstacle);
    applicationObstacles.add(obstacle);
  }

  Action action() {
    if (!obstacles.isEmpty()) {
      return Action.RESTART;
    }
    return keepsApplication() ? Action.LIVE : Action.NEW_APPLICATION;
  }

  boolean keepsApplication() {
    return applicationObstacles.isEmpty();
  }

  String describeObstacles() {
    return list(obstacles);
  }

  /** The packages and the code that change, for the status line. Empty if only settings do. */
  String describeShipment() {
    List<String> parts = new ArrayList<>();
    describe(Change.Kind.ADD, "added ", Change::label).ifPresent(parts::add);
    describe(Change.Kind.MOVE, "changed ", Change::describe).ifPresent(parts::add);
    describe(Change.Kind.REMOVE, "removed ", Change::label).ifPresent(parts::add);
    if (slimChanged) {
      parts.add("changed slim");
    }
    if (codeEdited) {
      parts.add("shipped the edited code");
    }
    return String.join("; ", parts);
  }

  private Optional<String> describe(Change.Kind kind, String verb, Function<Change, String> words) {
    List<String> items =
        changes.stream().filter(change -> change.kind() == kind).map(words).collect(toList());
    return items.isEmpty() ? Optional.empty() : Optional.of(verb + list(items));
  }

  private static String list(Collection<String> items) {
    return items.stream().limit(SHOWN).collect(joining(", "))
        + (items.size() > SHOWN ? " and " + (items.size() - SHOWN) + " more" : "");
  }
}
