package envspark.launch.cluster;

import static java.util.stream.Collectors.toList;

import envspark.launch.RSupport;
import envspark.launch.SparkSettings;
import envspark.launch.driver.DriverClient;
import envspark.launch.driver.DriverCommand;
import envspark.launch.process.Payload;
import envspark.launch.protocol.ToDriver;
import envspark.launch.workspace.Workspace;
import envspark.packer.archive.Listing;
import envspark.packer.support.EnvsparkVariables.Internal;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What one application's executors get: the environment at its start, and updates to it later. */
public final class Distribution {
  final Path folder;
  private final SparkSettings settings;
  private final Cluster cluster;
  private int updates;

  /** The files that executors have, once those are no longer the first environment's. */
  private Optional<Listing> shipped = Optional.empty();

  /** The {@code folder} is the driver's, and its link {@code environment} leads to the prefix. */
  public Distribution(Path folder, Cluster cluster) {
    this.cluster = cluster;
    this.folder = folder;
    this.settings = cluster.settings;
  }

  public Path link() {
    return folder.resolve("environment");
  }

  /** Spark 4 starts some Python workers on the driver, and they find the project's code here. */
  Path codeLink() {
    return folder.resolve(Cluster.CODE);
  }

  /** Adds what must be known at the launch of the driver, when there may be no workspace yet. */
  public void configure(DriverCommand command, Optional<Workspace> workspace) throws IOException {
    usePython();
    cluster.configure(command, this, workspace);
    command.variables.put("PYTHONHOME", ""); // SparkLauncher cannot unset a variable.
    command.variables.put("PYSPARK_PYTHON", settings.executorPython(link()));
    command.variables.put("PYSPARK_DRIVER_PYTHON", link() + "/bin/python");
  }

  /** Has Spark start the environment's Python, with task.py in place of its own first module. */
  private void usePython() throws IOException {
    settings.usePython(link());
    String role =
        settings.get("spark.python.use.daemon").equalsIgnoreCase("false") ? "worker" : "daemon";
    String key = "spark.python." + role + ".module";
    settings.putIfAbsent(key, "pyspark." + role);
    settings.put("spark.executorEnv." + Internal.PYTHON_MODULE, settings.get(key));
    settings.put(key, TaskModules.MAIN);
    cluster.shipModule(TaskModules.write(folder));
  }

  /** False once the cache has been deleted under the application. */
  public boolean hasItsFiles() {
    return Files.exists(folder.resolve(TaskModules.ZIP));
  }

  /** Adds all but the archive to the settings. Returns the jars that the driver must load too. */
  public List<String> first(Workspace workspace) throws IOException, InterruptedException {
    pointLinksAt(workspace);
    for (String plugin : List.of("Updates", "TaskOutput", "DeathWatch", "SqlWarmUp")) {
      settings.append("spark.plugins", "envspark.executor." + plugin);
    }
    Optional<Path> pyspark = workspace.compiledPyspark(workspace::hold);
    if (pyspark.isPresent()) { // For task.py.
      cluster.shipFile(Files.copy(pyspark.get(), folder.resolve("envspark-pyspark.zip")));
    }
    Path prefix = workspace.environment().prefix();
    if (!RSupport.isIn(prefix)) {
      return List.of();
    }
    Path rscript = Payload.copy("envspark-rscript.sh", folder);
    rscript.toFile().setExecutable(true);
    settings.put("spark.r.command", cluster.shipFile(rscript));
    cluster.shipFile(Payload.copy("r/task.R", folder, "envspark-task.R"));
    cluster.shipSparkR(workspace.spark());
    List<String> jars =
        RSupport.sparklyrJar(prefix, workspace.spark()).stream()
            .map(SparkSettings::uri)
            .collect(toList());
    for (String jar : jars) {
      settings.append("spark.jars", jar);
      cluster.guardSparklyr(folder);
    }
    return jars;
  }

  /** Sends how {@code next} differs from {@code before}, which is what executors have. */
  public void update(DriverClient driver, Workspace before, Workspace next, Progress progress)
      throws IOException, InterruptedException {
    List<String> files = new ArrayList<>();
    Optional<Listing> listing = shipped;
    if (!next.contents().hasSameFiles(before.contents())) {
      listing = cluster.packChange(before, shipped, next, draft(), progress);
      // Spark would unpack a name that ends in .tar.gz into the container, over the user's files.
      files.add(listing.isPresent() ? numbered(draft(), "packages") : newWorkers());
    }
    if (!next.contents().code().equals(before.contents().code())) {
      files.add(
          cluster.tasksUseDriversPrefix()
              ? newWorkers()
              : numbered(next.code().pack(draft()), "code"));
    }
    // First, since local executors follow the link as soon as they hear of the update.
    pointLinksAt(next);
    if (!files.isEmpty()) {
      // A cancel must not come between the driver's getting these and the session's knowing so.
      driver.callToTheEnd(new ToDriver.Update(files));
    }
    shipped = listing;
  }

  /** Gives later tasks new workers, with nothing imported or cached. */
  public void renewWorkers(DriverClient driver) throws IOException {
    String reset = numbered(Files.writeString(draft(), ""), "reset");
    driver.callToTheEnd(new ToDriver.Update(List.of(reset)));
  }

  /** An update with no files, after which tasks get new workers. */
  private String newWorkers() throws IOException {
    return numbered(Files.writeString(draft(), ""), "restart");
  }

  private Path draft() {
    return folder.resolve("envspark-draft");
  }

  private String numbered(Path draft, String kind) throws IOException {
    Path file =
        folder.resolve(
            String.format(Locale.ROOT, "envspark-%06d-%d-%s", ++updates, Files.size(draft), kind));
    Folders.replace(draft, file);
    return SparkSettings.uri(file);
  }

  private void pointLinksAt(Workspace workspace) throws IOException {
    Folders.link(link(), workspace.environment().prefix());
    Folders.link(codeLink(), workspace.code().folder);
  }
}
