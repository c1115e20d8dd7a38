package envspark.launch.cluster;

import static java.util.stream.Collectors.toList;

import envspark.launch.Remedies;
import envspark.launch.Site;
import envspark.launch.SparkHome;
import envspark.launch.SparkSettings;
import envspark.launch.driver.DriverClient;
import envspark.launch.driver.UtilityDriver;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.packer.Environments;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Sizes;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The store on HDFS, from the session's side. Only a driver JVM can reach it. */
public final class StoreClient {
  public static final String SETTING = "spark.envspark.store";

  public static final String LIMIT = "spark.envspark.store.maxSize";

  /** A container's changes have this name and a number. YARN does not unpack them. */
  static final String CHANGE = "envspark-change-";

  private static final Duration LOOKING = Duration.ofMinutes(1);
  private static final Duration PRUNING = Duration.ofSeconds(20);

  private final SparkSettings settings;
  private final long limit;
  private final String store;
  private final SparkHome spark;

  /** Whether the site has put Spark's jars on its nodes or on HDFS itself. */
  private final boolean jarsAreStaged;

  public StoreClient(SparkSettings settings, SparkHome spark) {
    this.settings = settings;
    store = settings.get(SETTING);
    limit = Sizes.parse(LIMIT, settings.get(LIMIT).isEmpty() ? "20G" : settings.get(LIMIT));
    this.spark = spark;
    jarsAreStaged =
        !(settings.get("spark.yarn.archive") + settings.get("spark.yarn.jars")).isEmpty();
  }

  private String jars() {
    return jarsAreStaged ? "" : spark.folder.resolve("jars").toString();
  }

  boolean isOff() {
    return store.equals("off");
  }

  /** Begins to publish Spark's jars, which need not wait for the environment. */
  void publishJars(DriverClient driver) {
    if (!isOff()) {
      driver.send(new ToDriver.Publish(store, jars(), "", ""));
    }
  }

  /** Whether the store has all of these archives already. */
  boolean has(DriverClient driver, List<Path> archives) throws InterruptedException {
    List<String> names = archives.stream().map(Path::toString).collect(toList());
    return !isOff()
        && driver
            .ask(new ToDriver.FindPublished(store, names), LOOKING)
            .filter(found -> found.names.equals(names))
            .isPresent();
  }

  /**
   * Points the settings at the published files, which are kept for the application with this YARN
   * {@code tag}. Returns why it could not, if so.
   */
  Optional<String> publish(DriverClient driver, Map<String, Path> archives, String tag)
      throws IOException, InterruptedException {
    String obstacle = "";
    for (Map.Entry<String, Path> archive : archives.entrySet()) {
      String met = publish(driver, archive.getValue(), archive.getKey(), tag);
      obstacle = obstacle.isEmpty() ? met : obstacle;
    }
    if (!obstacle.isEmpty()) {
      return Optional.of(
          "the environment is uploaded for this application alone, since the store cannot be used: "
              + obstacle);
    } else if (!isOff()) {
      // After its own files are claimed. A store that cannot be pruned is no reason not to start.
      driver.ask(new ToDriver.BoundStore(store, limit), PRUNING);
    }
    return Optional.empty();
  }

  private String publish(DriverClient driver, Path archive, String link, String tag)
      throws IOException, InterruptedException {
    Replies.Published published =
        isOff()
            ? new Replies.Published("", "", List.of(), "")
            : driver.call(new ToDriver.Publish(store, jars(), archive.toString(), tag));
    if (!Remedies.of(published.obstacle).isEmpty()) {
      // Spark would meet the same fault, and spark-submit would answer with a stack trace.
      throw new EnvsparkException(Remedies.after(published.obstacle));
    }
    use(
        published,
        published.archive.isEmpty() ? SparkSettings.uri(archive) : published.archive,
        link);
    return published.obstacle;
  }

  /** Publishes an archive that the application can do without, and tells whether it has it. */
  boolean tryToPublish(DriverClient driver, Path archive, String link, String tag)
      throws IOException, InterruptedException {
    Replies.Published published =
        driver.call(new ToDriver.Publish(store, "", archive.toString(), tag));
    if (!published.archive.isEmpty()) {
      use(published, published.archive, link);
    }
    return !published.archive.isEmpty();
  }

  private void use(Replies.Published published, String uri, String link) {
    // Not spark.archives, which would unpack it again on the driver and in each executor.
    settings.append(
        link.startsWith(CHANGE) ? "spark.yarn.dist.files" : "spark.yarn.dist.archives",
        uri + "#" + link);
    if (!published.jars.isEmpty()) {
      settings.put("spark.yarn.archive", published.jars);
    }
    published.tags.forEach(file -> settings.append("spark.yarn.tags", file));
  }

  /** The store, having removed what is unused since {@code before}. Empty where there is none. */
  public static Optional<Replies.StoreListing> list(
      Map<String, String> user, Map<String, String> host, Instant before, Progress progress)
      throws IOException, InterruptedException {
    Environments environments = new Environments(host);
    try (Site installed = Site.installed(host, environments.cache()).orElse(null)) {
      if (installed == null && !Site.hasHadoop(host)) {
        return Optional.empty();
      }
      try (Site site =
          Site.choose(
              Optional.ofNullable(installed), host, Optional.empty(), environments, progress)) {
        return list(site, site.settings(user), environments.cache(), before);
      }
    }
  }

  private static Optional<Replies.StoreListing> list(
      Site site, SparkSettings settings, Cache cache, Instant before)
      throws IOException, InterruptedException {
    StoreClient client = new StoreClient(settings, site.spark);
    if (client.isOff() || !(settings.isYarn() || SparkSettings.hasCluster(site.variables()))) {
      return Optional.empty();
    }
    try (UtilityDriver utility = UtilityDriver.launch(site, settings, Map.of(), cache)) {
      return Optional.of(
          utility.driver.call(new ToDriver.ListStore(client.store, before.toEpochMilli())));
    }
  }
}
