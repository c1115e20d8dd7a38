package envspark.session.state;

import envspark.launch.Site;
import envspark.launch.application.SparkApplication;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.Sizes;
import envspark.session.api.Cell;
import envspark.session.engine.Engine;
import envspark.session.engine.Processes;
import envspark.session.execution.CellContext;
import envspark.session.settings.CellOptions;
import envspark.session.settings.Settings;
import envspark.session.state.Deferred.Origin;
import java.io.IOException;
import java.util.Optional;
import org.apache.commons.io.IOUtils;

/** The changes that come from an env cell, or from an edit of the project's code. */
public final class EnvironmentChanges {
  private final Reconciler reconciler;
  private final Engine engine;
  private final Deferred deferred;
  private final Processes processes;
  private final CellContext context;

  public EnvironmentChanges(Reconciler reconciler, Processes processes, CellContext context) {
    this.reconciler = reconciler;
    this.processes = processes;
    this.context = context;
    engine = reconciler.engine;
    deferred = reconciler.deferred;
  }

  /** The env cell that is in effect. */
  public Optional<Cell> cell() {
    return reconciler.accepted().environment();
  }

  /** Runs an env cell. Its status line ends with the {@code origin}. */
  public void useCell(Cell cell, String origin) throws IOException, InterruptedException {
    boolean mayRestart = CellOptions.of(cell).flag("restart");
    DesiredState asked = reconciler.accepted().withEnvironment(cell);
    Settings settings = reconciler.settings();
    Optional<Workspace> running = cell().map(named -> engine.workspace.get());
    Optional<Site> site = processes.findSite();
    Optional<SparkApplication> early = Optional.empty();
    try (Site unused = site.orElse(null)) {
      if (engine.isStopped()) { // Its JVM starts while the environment is being built.
        early = processes.launchEarly(site, settings);
      }
      try (Workspace next = processes.open(cell, asked.additions(), running, site, settings)) {
        apply(reconciler.propose(asked.withAdditionsIn(next), next), mayRestart);
        String packages = Sizes.count(next.environment().packages().size(), "package");
        context.status(next.describe() + " | " + packages + origin);
        reconciler.start();
        early.ifPresent(engine.spark::adopt);
        early = Optional.empty();
        engine.releaseEarlierPrefixes();
      }
    } finally {
      IOUtils.close(early.orElse(null));
    }
  }

  private void apply(Proposal change, boolean mayRestart) throws IOException, InterruptedException {
    deferred.forget(Origin.ENV_CELL, Origin.INSTALL);
    if (!mayRestart && reconciler.wouldLoseState(change)) {
      deferred.put(Origin.ENV_CELL, change);
      throw new NeedsRestart(change.plan, NeedsRestart.OR_OPTION);
    }
    reconciler.carryOut(change);
    reconciler.record(change);
  }

  /**
   * Gives the workers and the application the project's code, if the user has edited it. An edit
   * that needs a restart fails one cell, and not each of those that follow.
   */
  public void followCode() throws IOException, InterruptedException {
    Workspace current = reconciler.start().workspace.get();
    Workspace lastSeen = deferred.get(Origin.CODE_EDIT).map(edit -> edit.workspace).orElse(current);
    if (!lastSeen.code().isEdited()) {
      return;
    }
    try (Workspace next = current.withEditedCode(context)) {
      Proposal change = reconciler.propose(reconciler.accepted(), next);
      if (reconciler.wouldLoseState(change)) {
        deferred.put(Origin.CODE_EDIT, change);
        throw new NeedsRestart(change.plan, ". Until then, cells run with the code as it was");
      }
      deferred.forget(Origin.CODE_EDIT);
      reconciler.carryOut(change);
    }
  }

  /**
   * The lock that the env cell is to save, so that others get its versions. Installs are left out.
   */
  public Optional<String> lockToCarry() throws IOException, InterruptedException {
    Cell cell = cell().orElseThrow();
    if (cell.options().containsKey("lock")) {
      return Optional.empty();
    }
    return reconciler.accepted().additions().isEmpty()
        ? engine.workspace.get().lockToCarry()
        : Optional.of(processes.lockWithoutAdditions(cell, engine.workspace.get()));
  }
}
