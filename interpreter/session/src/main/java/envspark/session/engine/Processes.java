package envspark.session.engine;

import envspark.launch.PythonSupport;
import envspark.launch.SettingNames;
import envspark.launch.Site;
import envspark.launch.application.Launcher;
import envspark.launch.application.SparkApplication;
import envspark.launch.cluster.Cluster;
import envspark.launch.protocol.Client;
import envspark.launch.workspace.EnvironmentChoice;
import envspark.launch.workspace.Workspace;
import envspark.packer.Source;
import envspark.packer.cache.Cache;
import envspark.packer.model.Additions;
import envspark.packer.prefix.Python;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.execution.CellContext;
import envspark.session.settings.Settings;
import envspark.session.worker.Language;
import envspark.session.worker.ScalaInDriver;
import envspark.session.worker.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Builds environments and starts processes for one notebook. Everything slow that a session does
 * outside this JVM begins here, so tests replace only this class.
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

  /** The notebook's folder, in which its workers run. */
  public Path folder() {
    return host.folder();
  }

  /** The Spark that is installed on this machine, if any. The caller closes it. */
  public Optional<Site> findSite() throws IOException, InterruptedException {
    return Site.installed(host.variables(), Cache.open(host.variables()));
  }

  /**
   * Builds what an env {@code cell} names, with the versions of the {@code running} workspace held.
   */
  public Workspace open(
      Cell cell,
      Additions additions,
      Optional<Workspace> running,
      Optional<Site> site,
      Settings settings)
      throws IOException, InterruptedException {
    Workspace workspace =
        Workspace.open(
            choice(cell, additions, running),
            true,
            site,
            settings.spark(),
            host.variables(),
            context);
    try {
      if (isForPython(workspace)) {
        PythonSupport.require(workspace.environment().prefix(), workspace.spark());
      }
      if (running.isEmpty()) {
        // Packing it now shows its progress in this cell, while the driver JVM starts.
        Cluster.of(workspace.settings(settings.spark()), workspace.site()).pack(workspace, context);
      }
      return workspace;
    } catch (IOException | InterruptedException | RuntimeException e) {
      workspace.close();
      throw e;
    }
  }

  /** A lock of what the env {@code cell} itself asks for, at the {@code running} versions. */
  public String lockWithoutAdditions(Cell cell, Workspace running)
      throws IOException, InterruptedException {
    Source source =
        choice(cell, Additions.NONE, Optional.of(running))
            .source(running.download(), PythonSupport.range(Optional.of(running.site())))
            .build();
    return running.environments().resolve(source, context).toCarriedText();
  }

  private EnvironmentChoice choice(Cell cell, Additions additions, Optional<Workspace> running) {
    return new EnvironmentChoice(cell.options(), cell.body(), host.folder())
        .adjusted(
            source ->
                source
                    .carriedLock(cell.lock())
                    .additions(additions)
                    .extendsLock(host.kind() != Host.Kind.TERMINAL)
                    .running(running.map(Workspace::environment)));
  }

  /**
   * False where there is R, since R packages can bring in a Python that the user never meant to
   * use.
   */
  public boolean isForPython(Workspace workspace) throws IOException {
    return Python.in(workspace.environment().prefix()).isPresent() && !workspace.contents().hasR();
  }

  /**
   * A status line for each of these keys that looks like a misspelt setting of the workspace's
   * Spark.
   */
  public List<String> adviseOnSettings(Workspace workspace, Set<String> keys) throws IOException {
    return SettingNames.advice(workspace.spark(), keys);
  }

  /** A driver for an environment that is yet to be built, where that can be done. */
  public Optional<SparkApplication> launchEarly(Optional<Site> site, Settings settings)
      throws IOException, InterruptedException {
    return site.isPresent()
        ? launcher(settings).launchEarly(site.get(), Cache.open(host.variables()))
        : Optional.empty();
  }

  public SparkApplication launch(Workspace workspace, Settings settings)
      throws IOException, InterruptedException {
    return launcher(settings).launch(workspace);
  }

  private Launcher launcher(Settings settings) {
    return new Launcher(host.name(), host.folder(), settings.spark(), settings.uiUrl(), context);
  }

  public Worker startScala(SparkApplication application) throws IOException, InterruptedException {
    return ScalaInDriver.connect(application.attach(Client.SCALA), context, onUnattended);
  }

  public Worker start(Cell.Kind kind, Workspace workspace, Settings settings)
      throws IOException, InterruptedException {
    return Language.of(kind)
        .start(host, workspace, workspace.settings(settings.spark()), context, onUnattended);
  }
}
