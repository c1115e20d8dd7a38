package envspark.session.diagnostics;

import envspark.launch.Remedies;
import envspark.launch.Site;
import envspark.launch.SparkSettings;
import envspark.launch.cluster.ShippedJava;
import envspark.launch.cluster.StoreClient;
import envspark.launch.driver.UtilityDriver;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.packer.Environment;
import envspark.packer.Environments;
import envspark.packer.cache.Cache;
import envspark.packer.model.Platforms;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Sizes;
import envspark.packer.tool.CondaTool;
import envspark.session.api.Host;
import envspark.session.execution.CellContext;
import envspark.session.settings.Settings;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/** Checks what a notebook needs, from the conda tool to the nodes, with a remedy for each fault. */
public final class Doctor {
  private final Host host;
  private final Settings user;
  private final CellContext context;
  private int faults;

  public Doctor(Host host, Settings user, CellContext context) {
    this.host = host;
    this.user = user;
    this.context = context;
  }

  /** Prints a line for each check, and throws at the end if any failed. */
  public void examine(Optional<Notebook> notebook) throws IOException, InterruptedException {
    Map<String, String> variables = host.variables();
    Environments environments = new Environments(variables);
    Cache cache = environments.cache();
    check(
        "cache",
        "",
        () ->
            cache.root()
                + ", "
                + Sizes.describe(Files.getFileStore(cache.root()).getUsableSpace())
                + " free");
    check("conda tool", "", () -> CondaTool.find(variables, cache).describe());
    Optional<Path> prefix = notebook.map(named -> named.environment().prefix());
    try (Site site = Site.find(variables, prefix, environments, context)) {
      check("Spark", "", () -> site.spark.version + " in " + site.spark.folder);
      site.spark.untestedNotice().ifPresent(notice -> print("note", "Spark", notice));
      check("Java", "Repair it, or set JAVA_HOME to another.", () -> java(site));
      SparkSettings settings = site.settings(user.spark());
      if (prefix.isPresent()) {
        libraries(prefix.get(), site, cache);
      }
      if (settings.isYarn()) {
        examineYarn(notebook, site, settings, cache);
      } else {
        try (UtilityDriver utility = UtilityDriver.launch(site, settings, Map.of(), cache)) {
          internals(utility);
        }
        report(
            true,
            "Hadoop",
            "not used: Spark runs on this machine only. For a cluster, set HADOOP_CONF_DIR.");
        if (notebook.isPresent()) {
          check("executors", "", () -> nodes(notebook.get()));
        }
      }
    } catch (EnvsparkException e) {
      report(false, "Spark", String.valueOf(e.getMessage()));
    }
    if (faults > 0) {
      throw new EnvsparkException("The doctor found " + Sizes.count(faults, "problem") + ".");
    }
  }

  /** Each check needs those before it to have passed. */
  private void examineYarn(
      Optional<Notebook> notebook, Site site, SparkSettings settings, Cache cache)
      throws IOException, InterruptedException {
    String remedy = "Set HADOOP_CONF_DIR to the folder with the cluster's settings.";
    if (check("Hadoop", remedy, () -> hadoop(site.variables())) && cluster(site, settings, cache)) {
      check(
          "executors",
          "",
          () -> notebook.isPresent() ? nodes(notebook.get()) : bareNodes(site, settings, cache));
    }
  }

  private void internals(UtilityDriver utility) throws IOException, InterruptedException {
    capabilities("internals", utility.driver.call(new ToDriver.ListCapabilities()).all);
  }

  private void libraries(Path prefix, Site site, Cache cache)
      throws IOException, InterruptedException {
    try {
      LibraryProbes.run(prefix, site.spark, site.variables(), cache).forEach(this::capabilities);
    } catch (EnvsparkException e) {
      report(false, "libraries", String.valueOf(e.getMessage()));
    }
  }

  /** One that is missing is no fault, since envspark has another way. */
  private void capabilities(String what, List<Replies.Capability> all) {
    long available = all.stream().filter(capability -> capability.available).count();
    print(
        available == all.size() ? "ok" : "note",
        what,
        available + " of " + all.size() + " capabilities are available");
    for (Replies.Capability capability : all) {
      if (!capability.available) {
        print("note", what, "envspark cannot " + capability.name + ": " + capability.fallback);
      }
    }
  }

  private static String java(Site site) throws IOException, InterruptedException {
    Command.Result result =
        new Command(List.of(site.java.folder + "/bin/java", "-version"), site.variables()).run();
    if (result.exit != 0) {
      throw new EnvsparkException(result.tail());
    }
    return site.java.describe();
  }

  private static String hadoop(Map<String, String> variables) {
    String folder =
        variables.getOrDefault("HADOOP_CONF_DIR", variables.getOrDefault("YARN_CONF_DIR", ""));
    if (!folder.isEmpty()
        && !Files.exists(Path.of(folder, "yarn-site.xml"))
        && !Files.exists(
            Path.of(variables.getOrDefault("YARN_CONF_DIR", folder), "yarn-site.xml"))) {
      throw new EnvsparkException(folder + " has no yarn-site.xml.");
    }
    return folder;
  }

  private boolean cluster(Site site, SparkSettings settings, Cache cache)
      throws IOException, InterruptedException {
    try (UtilityDriver utility = UtilityDriver.launch(site, settings, Map.of(), cache)) {
      internals(utility);
      String store = settings.get(StoreClient.SETTING);
      Function<ToDriver.Check.Subject, Check> ask =
          subject -> () -> utility.driver.call(new ToDriver.Check(subject, store)).text;
      if (!check(
          "credentials",
          "Check that HDFS is up, and that this machine can reach it.",
          ask.apply(ToDriver.Check.Subject.CREDENTIALS))) {
        return false;
      }
      boolean queue =
          check(
              "queue",
              "Choose one with spark.yarn.queue, or ask the cluster's admin.",
              ask.apply(ToDriver.Check.Subject.QUEUE));
      check(
          "store",
          "Fix its permissions, or name another with "
              + StoreClient.SETTING
              + ". Until then each start uploads all.",
          store.equals("off") ? () -> "off" : ask.apply(ToDriver.Check.Subject.STORE));
      return queue;
    }
  }

  /** Without an environment there is only the machines to compare. */
  private String bareNodes(Site site, SparkSettings settings, Cache cache)
      throws IOException, InterruptedException {
    context.report("Starting Spark", Progress.UNKNOWN);
    settings.put("spark.app.name", "envspark doctor");
    settings.authenticate();
    try (Closeable unused = ShippedJava.addTo(settings, site, cache, context);
        UtilityDriver utility = UtilityDriver.launchWithAll(site, settings, Map.of(), cache)) {
      utility.driver.call(
          new ToDriver.Start("envspark-" + UUID.randomUUID(), Map.of(), Map.of(), List.of(), true));
      return nodes(
          Optional.of(utility.driver.call(new ToDriver.Probe("", ""))),
          Platforms.glibc("", host.variables()),
          "");
    }
  }

  private static String nodes(Notebook notebook) throws IOException, InterruptedException {
    return nodes(
        notebook.probe(), notebook.environment().glibc(), notebook.environment().platform());
  }

  private static String nodes(Optional<Replies.Machines> machines, String glibc, String platform) {
    NodeComparison nodes =
        new NodeComparison(
            machines.orElseThrow(
                () ->
                    new EnvsparkException(
                        "No executor ran a task. Check that the queue has room.")),
            glibc,
            platform);
    if (!nodes.faults.isEmpty()) {
      throw new EnvsparkException(String.join("\n", nodes.faults));
    }
    return platform.isEmpty() && !nodes.firstPlatform.equals(Platforms.host())
        ? "have another CPU, so put platform="
            + nodes.firstPlatform
            + " on env cells: "
            + nodes.common
        : "fit the driver: " + nodes.common;
  }

  private boolean check(String what, String remedy, Check check) throws InterruptedException {
    try {
      report(true, what, check.run());
      return true;
    } catch (IOException | EnvsparkException e) {
      String cause = EnvsparkException.explain(e);
      String known = Remedies.of(cause);
      report(false, what, (cause + "\n" + (known.isEmpty() ? remedy : known)).strip());
      return false;
    }
  }

  private void report(boolean well, String what, String text) {
    faults += well ? 0 : 1;
    print(well ? "ok" : "PROBLEM", what, text);
  }

  private void print(String verdict, String what, String text) {
    context.endProgress();
    context.stream(
        "stdout",
        String.format("%-8s %-12s %s%n", verdict, what, text.replace("\n", "\n" + " ".repeat(22))));
  }

  /** A notebook that has named its environment. */
  public interface Notebook {
    Environment environment();

    /** Starts its application if need be. Empty if no executor answers. */
    Optional<Replies.Machines> probe() throws IOException, InterruptedException;
  }

  private interface Check {
    String run() throws IOException, InterruptedException;
  }
}
