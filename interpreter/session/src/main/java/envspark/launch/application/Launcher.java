package envspark.launch.application;

import envspark.launch.Site;
import envspark.launch.SparkDefaults;
import envspark.launch.SparkSettings;
import envspark.launch.cluster.Cluster;
import envspark.launch.cluster.Distribution;
import envspark.launch.driver.DriverClient;
import envspark.launch.driver.DriverCommand;
import envspark.launch.workspace.Workspace;
import envspark.packer.cache.Cache;
import java.io.IOException;
import java.util.Optional;

/** Launches the driver JVMs of notebooks. */
public final class Launcher {
  private final LaunchRequest request;
  private final ApplicationListener listener;

  public Launcher(LaunchRequest request, ApplicationListener listener) {
    this.request = request;
    this.listener = listener;
  }

  public SparkApplication launch(Workspace workspace) throws IOException, InterruptedException {
    return launch(
        workspace.environments().cache(),
        workspace.site(),
        workspace.settings(request.settings()),
        Optional.of(workspace));
  }

  /** Launches while the environment is being built, unless the JVM needs that one's variables. */
  public Optional<SparkApplication> launchEarly(Site site) throws IOException, InterruptedException {
    SparkSettings settings = site.settings(request.settings());
    return Cluster.of(settings, site).executorsInheritVariables()
        ? Optional.empty()
        : Optional.of(launch(Cache.open(request.variables()), site, settings, Optional.empty()));
  }

  private SparkApplication launch(
      Cache cache, Site site, SparkSettings settings, Optional<Workspace> workspace)
      throws IOException, InterruptedException {
    SparkDefaults.forNotebook(settings, request.name());
    settings.put("spark.submit.deployMode", "client");
    Cluster cluster = Cluster.of(settings, site);
    Cache.Scratch scratch = cache.scratch();
    try {
      Distribution distribution = new Distribution(scratch.folder, cluster);
      DriverCommand command = new DriverCommand(site, settings, request.folder(), scratch);
      distribution.configure(command, workspace);
      ApplicationStatus status = new ApplicationStatus(listener);
      DriverClient driver = DriverClient.launch(command, cache, status);
      cluster.prepare(driver);
      return new SparkApplication(
          driver, status, settings, cluster, distribution, request.uiUrl(), scratch);
    } catch (IOException | InterruptedException | RuntimeException e) {
      scratch.close();
      throw e;
    }
  }
}
