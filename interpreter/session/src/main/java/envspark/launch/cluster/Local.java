package envspark.launch.cluster;

import envspark.launch.RSupport;
import envspark.launch.Site;
import envspark.launch.SparkSettings;
import envspark.launch.driver.DriverClient;
import envspark.launch.driver.DriverCommand;
import envspark.launch.workspace.Workspace;
import envspark.packer.archive.Listing;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Executors in the driver's own JVM, which use the environment where it is. */
final class Local extends Cluster {
  Local(SparkSettings settings, Site site) {
    super(settings, site);
  }

  @Override
  public boolean executorsInheritVariables() {
    return true;
  }

  @Override
  public boolean tasksUseDriversPrefix() {
    return true;
  }

  @Override
  void configure(DriverCommand command, Distribution distribution, Optional<Workspace> inherited)
      throws IOException {
    Workspace workspace = inherited.orElseThrow();
    Path prefix = workspace.environment().prefix();
    String link = distribution.link().toString();
    Map<String, String> variables = workspace.driverVariables(settings);
    // Paths lead through the link, which moves when packages are added. Spark stays where it is.
    variables.replaceAll(
        (name, value) ->
            name.matches("SPARK_HOME|PYTHONPATH") ? value : value.replace(prefix.toString(), link));
    variables.put("PYTHONPATH", distribution.codeLink() + ":" + variables.get("PYTHONPATH"));
    command.variables.putAll(variables);
    if (RSupport.sparklyrJar(prefix, site.spark).isPresent()) {
      SparklyrGuard.addTo(settings, "driver", SparklyrGuard.copyTo(distribution.folder).toString());
    }
  }

  @Override
  public Optional<String> ship(
      Workspace workspace, DriverClient driver, String tag, Progress progress) {
    return Optional.empty();
  }

  @Override
  public Optional<String> shipForJob(
      Workspace workspace, Map<String, String> user, Progress progress) {
    return Optional.empty();
  }

  @Override
  public void checkClusterMode() {
    throw new EnvsparkException(
        "Cluster mode needs a cluster. Set HADOOP_CONF_DIR, or use client mode.");
  }

  @Override
  public void shipArchives(String archives) {
    settings.put("spark.archives", archives);
  }

  @Override
  String shipFile(Path file) {
    return file.toString();
  }

  @Override
  void shipModule(Path file) {
    String key = "spark.executorEnv.PYTHONPATH";
    String own = settings.get(key);
    settings.put(key, file + (own.isEmpty() ? "" : ":" + own));
  }

  /** These executors follow the driver's link to the new prefix. */
  @Override
  Optional<Listing> packChange(
      Workspace before, Optional<Listing> shipped, Workspace next, Path draft, Progress progress) {
    return Optional.empty();
  }

  @Override
  public String recentLogs(DriverClient driver, String application, Cache cache) {
    return "";
  }

  @Override
  String name() {
    return settings.get("spark.master") + " (this machine only, no cluster)";
  }
}
