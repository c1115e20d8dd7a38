package envspark.launch.cluster;

import envspark.launch.Site;
import envspark.launch.SparkHome;
import envspark.launch.SparkSettings;
import envspark.launch.driver.DriverClient;
import envspark.launch.driver.DriverCommand;
import envspark.launch.workspace.Workspace;
import envspark.packer.archive.Listing;
import envspark.packer.cache.Cache;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * Where executors run: in {@link Yarn}'s containers, or in the {@link Local} driver's own JVM.
 * Whatever has to be done differently for the two is a method here.
 */
public abstract class Cluster {
  /** The name of the project's code in a container, and of the driver's link to it. */
  static final String CODE = "envspark-code";

  final SparkSettings settings;
  final Site site;

  Cluster(SparkSettings settings, Site site) {
    this.settings = settings;
    this.site = site;
  }

  /** The cluster that the {@code settings} name. Its methods add to those settings. */
  public static Cluster of(SparkSettings settings, Site site) {
    return settings.isYarn() ? new Yarn(settings, site) : new Local(settings, site);
  }

  /** Whether executors have the driver JVM's variables, so that it needs the environment's. */
  public abstract boolean executorsInheritVariables();

  /** Whether tasks run in this machine's prefix, and not in a copy of it. */
  public abstract boolean tasksUseDriversPrefix();

  /** Packs the environment ahead of {@link #ship}, if it has to be packed. */
  public void pack(Workspace workspace, Progress progress)
      throws IOException, InterruptedException {}

  /**
   * Adjusts the command that launches a notebook's driver. The {@code workspace} can be missing
   * only where executors do not {@linkplain #executorsInheritVariables inherit its variables}.
   */
  abstract void configure(
      DriverCommand command, Distribution distribution, Optional<Workspace> workspace)
      throws IOException;

  /** Protects the ports that sparklyr opens in executors, unless {@link #configure} has done so. */
  void guardSparklyr(Path folder) throws IOException {}

  /** Lets a driver that was just launched do what need not wait for the environment. */
  public void prepare(DriverClient driver) {}

  /**
   * Points the settings at the environment, for the application with this {@code tag}. Returns a
   * note for the user, if there is one.
   */
  public abstract Optional<String> ship(
      Workspace workspace, DriverClient driver, String tag, Progress progress)
      throws IOException, InterruptedException;

  /**
   * The same for a batch job or a shell, which has no driver of ours. The {@code user}'s variables
   * say on whose behalf it runs.
   */
  public abstract Optional<String> shipForJob(
      Workspace workspace, Map<String, String> user, Progress progress)
      throws IOException, InterruptedException;

  /** Fails unless a job's driver can run on the cluster. */
  public void checkClusterMode() {}

  /** Gives executors the archives of spark-submit's {@code --archives}. */
  public abstract void shipArchives(String archives);

  /** Gives executors a file, and returns their name for it. */
  abstract String shipFile(Path file);

  /** Lets the Python of executors import the modules of a zip. */
  abstract void shipModule(Path file);

  void shipSparkR(SparkHome spark) {}

  /**
   * Writes into {@code draft} the files by which {@code next} differs from what executors have, and
   * returns the listing that they will have then. They have {@code before}, whose listing is {@code
   * shipped} if it came as a change too. Empty where executors need no files.
   */
  abstract Optional<Listing> packChange(
      Workspace before, Optional<Listing> shipped, Workspace next, Path draft, Progress progress)
      throws IOException, InterruptedException;

  /** The end of the executors' logs, where those are not part of the driver's. */
  public abstract String recentLogs(DriverClient driver, String application, Cache cache)
      throws IOException, InterruptedException;

  /** Ends the application with this {@code tag}, if it has outlived a driver that was killed. */
  public void withdraw(String tag, Workspace workspace) throws IOException, InterruptedException {}

  abstract String name();

  /** What to add to the status line, if anything. */
  String hint(Workspace workspace) throws IOException {
    return "";
  }

  /** The status line. The {@code application} may be empty. */
  public final String describe(Workspace workspace, String application) throws IOException {
    String used = workspace.spark().version;
    return workspace.describe()
        + " | "
        + name()
        + (application.isEmpty() ? "" : " | " + application)
        + " | "
        + workspace.site().describe()
        + SparkHome.versionIn(workspace.environment().prefix())
            .filter(own -> !own.equals(used))
            .map(own -> ", not the environment's pyspark " + own)
            .orElse("")
        + hint(workspace);
  }
}
