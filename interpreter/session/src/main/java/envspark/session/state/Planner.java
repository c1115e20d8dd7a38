package envspark.session.state;

import static java.util.stream.Collectors.toList;

import envspark.launch.SparkSettings;
import envspark.launch.application.SparkApplication;
import envspark.launch.cluster.Cluster;
import envspark.launch.protocol.Replies.Capability;
import envspark.launch.protocol.ToDriver;
import envspark.launch.workspace.Contents;
import envspark.launch.workspace.Workspace;
import envspark.session.engine.Engine;
import envspark.session.settings.Settings;
import envspark.session.state.ChangePlan.Trait;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Asks the workers and the application what a {@link ChangePlan} needs to know of them. */
final class Planner {
  private final Engine engine;

  Planner(Engine engine) {
    this.engine = engine;
  }

  /** What it takes to bring the engine to the {@code next} workspace and these {@code settings}. */
  ChangePlan plan(Workspace next, Settings settings) throws IOException, InterruptedException {
    if (!engine.isRunning()) {
      return ChangePlan.withNothingRunning(next.contents());
    }
    engine.spark.dropIfOver();
    Contents before = engine.workspace.get().contents();
    SparkSettings now = engine.workspace.sparkSettings();
    return new ChangePlan(
        before,
        next.contents(),
        engine.workers.loadedAmong(before.changesTo(next.contents()), next),
        fixedSettings(now.asMap(), next.settings(settings.spark())),
        traits(now));
  }

  /** Whether the application that a restart has {@code kept} can serve the current workspace. */
  boolean suits(SparkApplication kept, Settings settings) throws IOException, InterruptedException {
    Workspace next = engine.workspace.get();
    SparkSettings wanted = next.settings(settings.spark());
    return new ChangePlan(
            kept.contents(),
            next.contents(),
            Set.of(),
            fixedSettings(kept.settings(), wanted),
            traits(wanted))
        .keepsApplication();
  }

  /**
   * The settings that differ and that the application cannot change. While it starts, that is all.
   */
  private List<String> fixedSettings(Map<String, String> before, SparkSettings wanted)
      throws IOException, InterruptedException {
    Map<String, String> after = wanted.asMap();
    List<String> keys =
        Stream.concat(before.keySet().stream(), after.keySet().stream())
            .distinct()
            .sorted()
            .filter(key -> !Objects.equals(before.get(key), after.get(key)))
            .collect(toList());
    Optional<SparkApplication> running = engine.spark.running();
    if (running.isPresent() && !keys.isEmpty()) {
      keys.removeAll(running.get().driver().call(new ToDriver.FindModifiable(keys)).names);
    }
    return keys;
  }

  private Set<Trait> traits(SparkSettings settings) {
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    if (engine.spark.used().isPresent()) {
      traits.add(Trait.USED);
    }
    if (Cluster.of(settings, engine.workspace.get().site()).executorsInheritVariables()) {
      traits.add(Trait.EXECUTORS_INHERIT_VARIABLES);
    }
    if (engine
        .spark
        .running()
        .filter(spark -> !spark.has(Capability.UPDATE_EXECUTORS))
        .isPresent()) {
      traits.add(Trait.CANNOT_UPDATE_EXECUTORS);
    }
    return traits;
  }
}
