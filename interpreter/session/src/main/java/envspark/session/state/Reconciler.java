package envspark.session.state;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import envspark.launch.application.SparkApplication;
import envspark.launch.workspace.Workspace;
import envspark.session.api.Host;
import envspark.session.engine.Engine;
import envspark.session.engine.Processes;
import envspark.session.execution.CellContext;
import envspark.session.settings.Settings;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.commons.io.IOUtils;

/**
 * Keeps the engine in line with what the notebook has asked for. It has the steps that all changes
 * share, which the package's comment lists, and it starts, restarts and stops the engine.
 */
public final class Reconciler implements Closeable {
  public final Engine engine;
  final Deferred deferred = new Deferred();
  private final Host host;
  private final Processes processes;
  private final CellContext context;
  private final Planner planner;

  /** The settings whose names have been checked. That needs a Spark, and so an environment. */
  private final Set<String> checkedNames = new HashSet<>();

  /** All the changes that have been carried out. */
  private DesiredState accepted = DesiredState.EMPTY;

  /**
   * Whether code may have written into the prefix, which must then be checked before a new start.
   */
  private boolean prefixMayBeModified;

  public Reconciler(Host host, Processes processes, CellContext context) {
    this.host = host;
    this.processes = processes;
    this.context = context;
    engine = new Engine(processes, context);
    planner = new Planner(engine);
  }

  public boolean hasEnvironment() {
    return engine.workspace.isPresent();
  }

  DesiredState accepted() {
    return accepted;
  }

  public Settings settings() {
    return accepted.over(host);
  }

  /** Why the changes that wait need a restart. Empty if none waits. */
  public String describeDeferred() {
    return deferred.describe();
  }

  /**
   * Plans the way to the {@code wanted} state, whose workspace is {@code next}. It changes nothing.
   */
  Proposal propose(DesiredState wanted, Workspace next) throws IOException, InterruptedException {
    return new Proposal(wanted, next, planner.plan(next, wanted.over(host)));
  }

  /** Whether carrying out the {@code change} would cost the user's variables. */
  boolean wouldLoseState(Proposal change) {
    return engine.hasState() && change.plan.action() == ChangePlan.Action.RESTART;
  }

  /**
   * Gives the running workers and the application the {@code change}, or restarts if it needs that.
   */
  void carryOut(Proposal change) throws IOException, InterruptedException {
    ChangePlan plan = change.plan;
    if (!engine.isRunning()) {
      return;
    } else if (plan.action() == ChangePlan.Action.RESTART) {
      boolean hadState = engine.hasState();
      restart();
      if (hadState) {
        context.status("restarted for: " + plan.describeObstacles());
      }
      return;
    } else if (plan.action() == ChangePlan.Action.NEW_APPLICATION) {
      engine.spark.drop();
    }
    Settings settings = change.wanted.over(host);
    Optional<SparkApplication> running = engine.spark.running();
    if (running.isPresent()) {
      running.get().follow(change.workspace, change.workspace.settings(settings.spark()), context);
    }
    engine.moveTo(change.workspace);
    engine.useSettings(settings);
    if (plan.outdatesResultsOfR) {
      engine.freshness.dropAllOfR();
    }
    if (!plan.describeShipment().isEmpty()) {
      context.status(
          plan.describeShipment()
              + (running.isPresent() ? ", on the driver and every executor" : ""));
    }
  }

  /** Accepts a change of packages, and writes its lock file. */
  void record(Proposal change) throws IOException {
    Workspace next = change.workspace;
    // Another environment was checked as it was opened, and no code has run in it since.
    if (prefixMayBeModified && !engine.isRunning()) {
      prefixMayBeModified = engine.workspace.get().contents().hash().equals(next.contents().hash());
    }
    accepted = accepted.withEnvironmentOf(change.wanted);
    engine.moveTo(next);
    deferred.forget(Deferred.Origin.CODE_EDIT); // A new workspace has the latest code.
    next.record().forEach(context::status);
  }

  /** Accepts a change of settings. */
  void recordSettings(UnaryOperator<DesiredState> change) {
    accepted = change.apply(accepted);
  }

  /** Points out the settings that look misspelt, since Spark would ignore them. Tells if any do. */
  @CanIgnoreReturnValue
  boolean checkNames(Set<String> settings) throws IOException {
    List<String> advice = processes.adviseOnSettings(engine.workspace.get(), settings);
    advice.forEach(context::status);
    checkedNames.addAll(settings);
    return !advice.isEmpty();
  }

  /** The engine, which is started if need be. There must be an environment. */
  @CanIgnoreReturnValue
  public Engine start() throws IOException, InterruptedException {
    if (engine.isRunning()) {
      return engine;
    }
    if (prefixMayBeModified) {
      try (Workspace clean = engine.workspace.get().reopen(context)) {
        engine.moveTo(clean);
      }
    }
    Set<String> unchecked = new HashSet<>(settings().spark().keySet());
    unchecked.removeAll(checkedNames);
    checkNames(unchecked);
    Optional<SparkApplication> kept = engine.spark.begun();
    if (kept.isEmpty() || !planner.suits(kept.get(), settings())) {
      engine.spark.drop();
    }
    engine.start(settings());
    prefixMayBeModified = true;
    return engine;
  }

  /** Starts Spark in the background, unless code has run or no environment is named. */
  public void warmUp() throws IOException, InterruptedException {
    if (hasEnvironment() && !start().hasState()) {
      engine.warmUp();
    }
  }

  /** Ends the workers and the application, and accepts the changes that were waiting for that. */
  public void stop() throws IOException, InterruptedException {
    engine.spark.finishWrites();
    try (Closeable unused = engine::stop) {
      acceptDeferred();
    }
  }

  /** As {@link #stop}, but the next {@link #start} keeps the application if it still suits. */
  public void restart() throws IOException, InterruptedException {
    engine.spark.finishWrites();
    try (Closeable unused = this::acceptDeferred) {
      engine.restart();
    }
  }

  private void acceptDeferred() throws IOException {
    try (deferred) {
      accepted = deferred.addSettingsTo(accepted).withoutSettings(DesiredState.FROM_CODE::equals);
      Optional<Proposal> packages =
          deferred.get(Deferred.Origin.ENV_CELL).or(() -> deferred.get(Deferred.Origin.INSTALL));
      if (packages.isPresent()) {
        record(packages.get());
        // It was opened some time ago, and opening it again also brings the latest code.
        prefixMayBeModified = true;
      }
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(engine, deferred);
  }
}
