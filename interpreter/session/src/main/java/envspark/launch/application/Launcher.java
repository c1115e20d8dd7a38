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
      distribution.usePython();
      ApplicationStatus status = new ApplicationStatus(listener);
      DriverCommand command = new DriverCommand(site, settings, request.folder(), scratch);
      Map<String, String> variables = command.variables;
      Path link = distribution.link();
      // SparkLauncher cannot unset a variable, only empty it.
      variables.put("PYTHONPATH", "");
      if (cluster.executorsInheritVariables()) {
        variables.putAll(throughLink(workspace.orElseThrow(), settings, link));
      }
      variables.put("PYTHONHOME", "");
      variables.put("PYSPARK_PYTHON", settings.executorPython(link));
      variables.put("PYSPARK_DRIVER_PYTHON", link + "/bin/python");
      cluster.configure(command, distribution.codeLink());
      DriverClient driver = DriverClient.launch(command, cache, status);
      cluster.prepare(driver);
      return new SparkApplication(
          driver, status, settings, cluster, distribution, request.uiUrl(), scratch);
    } catch (IOException | InterruptedException | RuntimeException e) {
      scratch.close();
      throw e;
    }
  }

  /**
   * The environment's variables, with their paths leading through the {@code link}, which moves when
   * packages are added. Spark itself stays where it is.
   */
  private static Map<String, String> throughLink(
      Workspace workspace, SparkSettings settings, Path link) throws IOException {
    String prefix = workspace.environment().prefix().toString();
    Map<String, String> variables = workspace.driverVariables(settings);
    variables.replaceAll(
        (name, value) ->
            name.matches("SPARK_HOME|PYTHONPATH") ? value : value.replace(prefix, link.toString()));
    return variables;
  }
}
