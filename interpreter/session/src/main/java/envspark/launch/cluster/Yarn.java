package envspark.launch.cluster;

import envspark.launch.Site;
import envspark.launch.SparkHome;
import envspark.launch.SparkSettings;
import envspark.launch.driver.DriverClient;
import envspark.launch.driver.DriverCommand;
import envspark.launch.driver.Logs;
import envspark.launch.driver.UtilityDriver;
import envspark.launch.protocol.ToDriver;
import envspark.launch.workspace.Workspace;
import envspark.packer.archive.Listing;
import envspark.packer.cache.Cache;
import envspark.packer.contents.Toolchain;
import envspark.packer.model.Platforms;
import envspark.packer.support.EnvsparkVariables.Internal;
import envspark.packer.support.Progress;
import envspark.packer.support.Sizes;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;

/** Executors in YARN's containers, which get the environment as an archive. */
final class Yarn extends Cluster {
  private static final long WORTH_SLIMMING = 100_000_000;
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private static final String BASE = "envspark-base";

  private final StoreClient store;

  Yarn(SparkSettings settings, Site site) {
    super(settings, site);
    store = new StoreClient(settings, site.spark);
  }

  @Override
  public boolean executorsInheritVariables() {
    return false;
  }

  @Override
  public boolean tasksUseDriversPrefix() {
    return false;
  }

  @Override
  void configure(DriverCommand command, Distribution distribution, Optional<Workspace> workspace)
      throws IOException {
    command.workInOwnFolder();
    // Spark hands this variable on to the containers, so it must name no folder of this machine.
    command.variables.put("PYTHONPATH", CODE);
  }

  @Override
  void guardSparklyr(Path folder) throws IOException {
    SparklyrGuard.addTo(settings, "executor", shipFile(SparklyrGuard.copyTo(folder)));
  }

  @Override
  public void pack(Workspace workspace, Progress progress)
      throws IOException, InterruptedException {
    archives(workspace, progress);
  }

  /** The archives that executors need, by the name that each has in a container. */
  private Map<String, Path> archives(Workspace workspace, Progress progress)
      throws IOException, InterruptedException {
    List<Path> parts = workspace.environment().forNodes().archives(progress);
    // With changes, container.sh makes ./environment, so no task can run on the base by mistake.
    Map<String, Path> archives =
        new TreeMap<>(Map.of(parts.size() == 1 ? "environment" : BASE, parts.get(0)));
    for (int number = 1; number < parts.size(); number++) {
      archives.put(StoreClient.CHANGE + number, parts.get(number));
    }
    // This machine's Java is of no use to another CPU.
    if (ShippedJava.isWanted(settings, workspace.site())
        && workspace.environment().platform().equals(Platforms.host())) {
      archives.put(
          ShippedJava.LINK,
          ShippedJava.pack(
              workspace.site(), workspace.environments().cache(), workspace::hold, progress));
    }
    return archives;
  }

  @Override
  public void prepare(DriverClient driver) {
    store.publishJars(driver);
  }

  @Override
  public Optional<String> ship(
      Workspace workspace, DriverClient driver, String tag, Progress progress)
      throws IOException, InterruptedException {
    List<Path> parts = workspace.environment().forNodes().archives(progress);
    // Another environment is never published for this one's sake: others may read this store.
    if (parts.size() > 1 && !store.has(driver, parts.subList(0, parts.size() - 1))) {
      workspace.environment().forNodes().standAlone(progress);
    }
    Map<String, Path> archives = archives(workspace, progress);
    if (archives.containsKey(ShippedJava.LINK)) {
      ShippedJava.use(settings);
    }
    shipClasses(workspace, driver, tag);
    // The only hook that runs before a container's JVM, whose PATH cannot be changed later.
    for (String side :
        isClusterMode() ? List.of("executorEnv", "yarn.appMasterEnv") : List.of("executorEnv")) {
      String variable = "spark." + side + ".BASH_ENV";
      if (!settings.get(variable).isEmpty()) {
        settings.put("spark." + side + "." + Internal.BASH_ENV, settings.get(variable));
      }
      settings.put(
          variable,
          "./"
              + (archives.containsKey(BASE) ? BASE : "environment")
              + "/etc/envspark/container.sh");
    }
    if (!workspace.code().isEmpty()) {
      settings.append(
          "spark.yarn.dist.archives", SparkSettings.uri(workspace.code().pack()) + "#" + CODE);
    }
    progress.report("Publishing", Progress.UNKNOWN);
    return store.publish(driver, archives, tag);
  }

  /** Only through the store: to upload them for one application would take more than it saves. */
  private void shipClasses(Workspace workspace, DriverClient driver, String tag)
      throws IOException, InterruptedException {
    if (store.isOff()
        || !NodeClasses.isWanted(settings)
        || !workspace.environment().platform().equals(Platforms.host())) {
      return;
    }
    NodeClasses classes =
        new NodeClasses(
            site.java.folder, site.spark.folder.resolve("jars"), workspace.environments().cache());
    Optional<Path> archive = classes.find(workspace::hold);
    if (archive.isEmpty()) {
      driver.whenClassesAreListed(classes::make);
    } else if (store.tryToPublish(driver, archive.get(), NodeClasses.LINK, tag)) {
      NodeClasses.use(settings);
    }
  }

  private boolean isClusterMode() {
    return settings.get("spark.submit.deployMode").equals("cluster");
  }

  @Override
  public Optional<String> shipForJob(
      Workspace workspace, Map<String, String> user, Progress progress)
      throws IOException, InterruptedException {
    if (!isClusterMode()) { // Without it a start can fail, as in a notebook.
      settings.append("spark.extraListeners", "envspark.driver.yarn.UiFilterWait");
    }
    try (UtilityDriver utility =
        UtilityDriver.launch(site, settings, user, workspace.environments().cache())) {
      String tag = "envspark-" + UUID.randomUUID();
      settings.append("spark.yarn.tags", tag);
      return ship(workspace, utility.driver, tag, progress);
    }
  }

  @Override
  public void shipArchives(String archives) {
    settings.append("spark.yarn.dist.archives", archives);
  }

  @Override
  String shipFile(Path file) {
    settings.append("spark.yarn.dist.files", SparkSettings.uri(file));
    return "./" + file.getFileName();
  }

  @Override
  void shipModule(Path file) {
    settings.append("spark.yarn.dist.pyFiles", SparkSettings.uri(file));
  }

  @Override
  void shipSparkR(SparkHome spark) {
    spark
        .sparkrZip()
        .ifPresent(
            zip -> settings.append("spark.yarn.dist.archives", SparkSettings.uri(zip) + "#sparkr"));
  }

  @Override
  Optional<Listing> packChange(
      Workspace before, Optional<Listing> shipped, Workspace next, Path draft, Progress progress)
      throws IOException, InterruptedException {
    Listing present =
        shipped.isPresent() ? shipped.get() : before.environment().forNodes().listing();
    return Optional.of(next.environment().forNodes().packChange(present, draft, progress));
  }

  @Override
  public String recentLogs(DriverClient driver, String application, Cache cache)
      throws IOException, InterruptedException {
    return Logs.recentOfContainers(driver, application, cache)
        + "For all of it, run: envspark logs "
        + application
        + "\n";
  }

  /** It may still be waiting in the queue, where nothing else would end it. */
  @Override
  public void withdraw(String tag, Workspace workspace) throws IOException, InterruptedException {
    try (UtilityDriver utility =
        UtilityDriver.launch(
            workspace.site(), settings, Map.of(), workspace.environments().cache())) {
      utility.driver.ask(new ToDriver.Withdraw(tag), PATIENCE);
    }
  }

  @Override
  String name() {
    return "yarn";
  }

  @Override
  String hint(Workspace workspace) throws IOException {
    long bytes =
        workspace.environment().isSlim() ? 0 : Toolchain.size(workspace.environment().prefix());
    return bytes < WORTH_SLIMMING
        ? ""
        : " | slim=true would spare each node " + Sizes.describe(bytes) + " of compilers";
  }
}
