package envspark.session.engine;

import envspark.launch.PythonSupport;
import envspark.launch.RSupport;
import envspark.launch.application.LaunchRequest;
import envspark.launch.application.Launcher;
import envspark.launch.application.SparkApplication;
import envspark.launch.cluster.Cluster;
import envspark.launch.workspace.EnvironmentChoice;
import envspark.launch.workspace.Workspace;
import envspark.packer.Source;
import envspark.packer.model.Additions;
import envspark.packer.prefix.Python;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.execution.CellContext;
import envspark.session.settings.CellOptions;
import envspark.session.settings.Settings;
import envspark.session.worker.Language;
import envspark.session.worker.Worker;
import java.io.IOException;
import java.util.Optional;

/**
 * Builds environments and starts processes for one notebook: all in a session that is slow or
 * leaves this JVM.
 */
public final class Processes {
  private final Host host;
  private final CellContext context;
  private final Runnable onUnattended;

  /** {@code onUnattended} is called when a worker asks something while no cell of its runs. */
  public Processes(Host host, CellContext context, Runnable onUnattended) {
    this.host = host;
    this.context = context;
    this.onUnattended = onUnattended;
  }

  /** What an env {@code cell} names, with the versions of the {@code running} one held. */
  public Workspace open(
      Cell cell, Additions additions, Optional<Workspace> running, Settings settings)
      throws IOException, InterruptedException {
    Workspace workspace =
        Workspace.open(
            choice(cell, additions, running), true, settings.spark(), host.variables(), context);
    try {
      if (isForPython(workspace)) {
        PythonSupport.require(workspace.environment().prefix(), workspace.spark());
      }
      if (running.isEmpty()) { // Here its progress shows, and the driver is starting meanwhile.
        Cluster.of(workspace.settings(settings.spark()), workspace.site()).pack(workspace, context);
      }
      return workspace;
    } catch (IOException | InterruptedException | RuntimeException e) {
      workspace.close();
      throw e;
    }
  }

  /**
   * The {@code running} versions of what the env {@code cell} itself asks for, as a notebook keeps
   * them.
   */
  public Optional<String> lockWithoutAdditions(Cell cell, Workspace running)
      throws IOException, InterruptedException {
    Source source =
        choice(cell, Additions.NONE, Optional.of(running))
            .source(running.download(), PythonSupport.range(Optional.of(running.site())))
            .build();
    return Optional.of(running.environments().resolve(source, context).toCarriedText());
  }

  private EnvironmentChoice choice(Cell cell, Additions additions, Optional<Workspace> running) {
    return new EnvironmentChoice(
            CellOptions.of(cell).withFlagsThatAreOn(), cell.body(), host.folder())
        .adjusted(
            source ->
                source
                    .carriedLock(cell.lock())
                    .additions(additions)
                    .extendsLock(host.kind() != Host.Kind.TERMINAL)
                    .running(running.map(Workspace::environment)));
  }

  /** R packages can bring in a Python that the user never meant to use. */
  public boolean isForPython(Workspace workspace) throws IOException {
    return Python.in(workspace.environment().prefix()).isPresent() && !isForR(workspace);
  }

  public boolean isForR(Workspace workspace) {
    return RSupport.isIn(workspace.environment().prefix());
  }

  /** A driver for an environment that is yet to be built, where that can be done. */
  public Optional<SparkApplication> launchEarly(Settings settings)
      throws IOException, InterruptedException {
    return launcher(settings).launchEarly();
  }

  public SparkApplication launch(Workspace workspace, Settings settings)
      throws IOException, InterruptedException {
    return launcher(settings).launch(workspace);
  }

  private Launcher launcher(Settings settings) {
    return new Launcher(
        LaunchRequest.of(
            host.name(), host.folder(), host.variables(), settings.spark(), settings.uiUrl()),
        context);
  }

  public Worker start(Cell.Kind kind, Workspace workspace, Settings settings)
      throws IOException, InterruptedException {
    return Language.of(kind)
        .start(host, workspace, workspace.settings(settings.spark()), context, onUnattended);
  }
}
