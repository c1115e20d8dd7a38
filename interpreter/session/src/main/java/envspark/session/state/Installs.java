package envspark.session.state;

import envspark.launch.protocol.FromWorker;
import envspark.launch.protocol.ToWorker;
import envspark.launch.workspace.Workspace;
import envspark.packer.Environment;
import envspark.packer.model.Additions;
import envspark.packer.model.PipPackage;
import envspark.packer.support.EnvsparkException;
import envspark.session.api.Cell;
import envspark.session.engine.Processes;
import envspark.session.execution.CellContext;
import envspark.session.state.Deferred.Origin;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** Adds and removes packages for {@code %pip install} and its like, in the middle of a cell. */
public final class Installs {
  private final Reconciler reconciler;
  private final Processes processes;
  private final CellContext context;

  public Installs(Reconciler reconciler, Processes processes, CellContext context) {
    this.reconciler = reconciler;
    this.processes = processes;
    this.context = context;
  }

  /** Returns the environment to which the worker that asked is to move. */
  public ToWorker.Environment run(FromWorker.Install request)
      throws IOException, InterruptedException {
    Additions asked =
        request.remove
            ? InstallArguments.parseRemoval(request.words)
            : InstallArguments.parse(request.tool, request.words, Path.of(request.folder));
    DesiredState accepted = reconciler.accepted();
    DesiredState wanted = accepted.withAdditions(accepted.additions().plus(asked));
    Cell cell = wanted.environment().orElseThrow();
    Optional<Proposal> waiting = reconciler.deferred.get(Origin.INSTALL);
    Workspace before = reconciler.engine.workspace.get();
    try (Workspace next = open(wanted)) {
      checkRemovals(asked, before.environment(), next.environment());
      Proposal change = reconciler.propose(wanted.withAdditionsIn(next), next);
      if (change.plan.action() == ChangePlan.Action.RESTART) {
        throw waiting.isPresent() ? deferBoth(waiting.get(), asked) : defer(change);
      }
      if (waiting.isPresent()) {
        context.status(
            "an earlier install no longer waits for a restart. Run it again if you still want it.");
      }
      reconciler.deferred.forget(Origin.INSTALL);
      reconciler.carryOut(change);
      reconciler.record(change);
      boolean isProject = !cell.options().getOrDefault("file", ".yml").matches(".*\\.ya?ml");
      context.status(InstallArguments.advice(asked, next.contents().lock(), isProject));
      reconciler.engine.releaseEarlierPrefixes();
      return next.forWorkers();
    }
  }

  private Workspace open(DesiredState wanted) throws IOException, InterruptedException {
    Workspace running = reconciler.engine.workspace.get();
    return processes.open(
        wanted.environment().orElseThrow(),
        wanted.additions(),
        Optional.of(running),
        running.installedSite(),
        reconciler.settings());
  }

  private static void checkRemovals(Additions asked, Environment before, Environment after)
      throws IOException {
    // An editable project is removed from the code, and was never among the packages.
    boolean removesProject = !after.codeSources().containsAll(before.codeSources());
    for (String name : asked.removed()) {
      if (!removesProject && !has(before, name)) {
        throw new EnvsparkException(
            name + " is not installed. Check its name with %pip list or %conda list.");
      } else if (has(after, name)) {
        throw new EnvsparkException(
            name + " cannot be removed, since other packages need it. Remove those too.");
      }
    }
  }

  private static boolean has(Environment environment, String name) throws IOException {
    return environment.packages().keySet().stream()
        .map(PipPackage::normalize)
        .anyMatch(name::equals);
  }

  /** The user has been told that a restart applies the earlier install, so it must apply both. */
  private NeedsRestart deferBoth(Proposal earlier, Additions asked)
      throws IOException, InterruptedException {
    DesiredState both = reconciler.accepted().withAdditions(earlier.wanted.additions().plus(asked));
    try (Workspace next = open(both)) {
      return defer(reconciler.propose(both.withAdditionsIn(next), next));
    }
  }

  /** An install builds on the running env cell, so it cannot wait together with an edited one. */
  private NeedsRestart defer(Proposal change) throws IOException {
    if (reconciler.deferred.get(Origin.ENV_CELL).isPresent()) {
      return new NeedsRestart(
          change.plan, ", which applies the edited environment, and then install again");
    }
    reconciler.deferred.put(Origin.INSTALL, change);
    return new NeedsRestart(change.plan, "");
  }
}
