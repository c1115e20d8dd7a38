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
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Launches the driver JVMs of notebooks, and of programs under {@code envspark exec}. */
public final class Launcher {
  private final String name;
  private final Path folder;
  private final Map<String, String> user;
  private final String uiUrl;
  private final ApplicationListener listener;

  /**
   * @param name the notebook's name
   * @param folder where the user's relative paths start
   * @param user the user's {@code spark.*} settings
   * @param uiUrl where users reach the Spark UI, with {@code {{applicationId}}} in it; or nothing
   */
  public Launcher(
      String name,
      Path folder,
      Map<String, String> user,
      String uiUrl,
      ApplicationListener listener) {
    this.name = name;
    this.folder = folder;
    this.user = user;
    this.uiUrl = uiUrl;
    this.listener = listener;
  }

  public SparkApplication launch(Workspace workspace) throws IOException, InterruptedException {
    return launch(workspace, true);
  }

  /** A program has no cells to cancel or restart, so its driver follows none. */
  public SparkApplication launchForProgram(Workspace workspace)
      throws IOException, InterruptedException {
    return launch(workspace, false);
  }

  private SparkApplication launch(Workspace workspace, boolean hasCells)
      throws IOException, InterruptedException {
    return launch(
        workspace.environments().cache(),
        workspace.site(),
        workspace.settings(user),
        Optional.of(workspace),
        hasCells);
  }

  /** Launches while the environment is being built, unless the JVM needs that one's variables. */
  public Optional<SparkApplication> launchEarly(Site site, Cache cache)
      throws IOException, InterruptedException {
    SparkSettings settings = site.settings(user);
    return Cluster.of(settings, site).executorsInheritVariables()
        ? Optional.empty()
        : Optional.of(launch(cache, site, settings, Optional.empty(), true));
  }

  private SparkApplication launch(
      Cache cache,
      Site site,
      SparkSettings settings,
      Optional<Workspace> workspace,
      boolean hasCells)
      throws IOException, InterruptedException {
    SparkDefaults.forNotebook(settings, name);
    settings.put("spark.submit.deployMode", "client");
    Cluster cluster = Cluster.of(settings, site);
    Cache.Scratch scratch = cache.scratch();
    try {
      Distribution distribution = new Distribution(scratch.folder, cluster);
      DriverCommand command = new DriverCommand(site, settings, folder, scratch);
      distribution.configure(command, workspace);
      ApplicationStatus status = new ApplicationStatus(listener);
      DriverClient driver = DriverClient.launch(command, cache, status);
      cluster.prepare(driver);
      return new SparkApplication(
          driver, status, settings, cluster, distribution, uiUrl, scratch, hasCells);
    } catch (IOException | InterruptedException | RuntimeException e) {
      scratch.close();
      throw e;
    }
  }
}
