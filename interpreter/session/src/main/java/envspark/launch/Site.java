package envspark.launch;

import envspark.packer.Environment;
import envspark.packer.Environments;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.support.Command;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What spark-submit would see on this host: Spark, its Java, Hadoop's settings and Spark's
 * defaults. Notebooks, jobs and the doctor all start from it.
 */
public final class Site implements Closeable {
  /** The Spark for those who have none. */
  private static final String PYSPARK = "pyspark=4.1";

  /** On Cloudera the first may be Spark 2. */
  private static final List<String> PROGRAMS = List.of("spark-submit", "spark3-submit");

  /** Where distributions install spark-submit. A notebook server's PATH often lacks these. */
  private static final List<String> USUAL_FOLDERS =
      List.of(
          "/usr/bin",
          "/usr/lib/spark/bin",
          "/opt/cloudera/parcels/SPARK3/bin",
          "/opt/cloudera/parcels/CDH/bin",
          "/usr/hdp/current/spark3-client/bin",
          "/usr/bigtop/current/spark-client/bin",
          "/opt/spark/bin",
          "/usr/local/spark/bin");

  private static final String USUAL_HADOOP = "/etc/hadoop/conf";

  private enum Origin {
    INSTALLED,
    /** In the cache, and named by the SPARK_HOME that the sandbox exports. */
    SANDBOX,
    /** Not installed here, but the environment's pyspark or one that envspark has fetched. */
    BROUGHT
  }

  public final SparkHome spark;
  public final JavaHome java;

  private final Origin origin;

  private final SiteScripts scripts;
  private final Closeable lease;
  private final AtomicInteger users = new AtomicInteger(1);

  private Site(
      SparkHome spark, JavaHome java, Origin origin, SiteScripts scripts, Closeable lease) {
    this.spark = spark;
    this.java = java;
    this.origin = origin;
    this.scripts = scripts;
    this.lease = lease;
  }

  /** With the installed Spark, else the pyspark in the {@code prefix}, else a cached one. */
  public static Site find(
      Map<String, String> host, Optional<Path> prefix, Environments environments, Progress progress)
      throws IOException, InterruptedException {
    try (Site installed = installed(host, environments.cache()).orElse(null)) {
      return choose(Optional.ofNullable(installed), host, prefix, environments, progress);
    }
  }

  /**
   * Empty where no Spark is installed. This runs the site's scripts, which can be slow, so callers
   * pass the result on instead of asking again.
   */
  public static Optional<Site> installed(Map<String, String> host, Cache cache)
      throws IOException, InterruptedException {
    String chosen = host.getOrDefault("SPARK_HOME", "");
    if (chosen.isEmpty()) {
      Optional<SiteScripts> found = search(host, cache);
      return found.isEmpty()
          ? Optional.empty()
          : Optional.of(of(found.get(), Origin.INSTALLED, () -> {}));
    }
    Path home = SparkHome.at(Path.of(chosen).toAbsolutePath()).folder;

    Path envs = cache.folder(CacheLayout.ENVS);
    if (home.startsWith(envs)) {
      return Optional.of(
          of(
              scriptsOf(home, host, cache),
              Origin.SANDBOX,
              cache.use(envs.resolve(envs.relativize(home).getName(0)))));
    }
    // The wrappers of this same Spark may know its Java and Hadoop.
    Optional<SiteScripts> wrapped = search(host, cache);
    return Optional.of(
        of(
            wrapped.isPresent() && Files.isSameFile(wrapped.get().home(), home)
                ? wrapped.get()
                : scriptsOf(home, host, cache),
            Origin.INSTALLED,
            () -> {}));
  }

  /**
   * As {@link #find}, for a caller that has the {@code installed} site already. It closes both that
   * and the result.
   */
  public static Site choose(
      Optional<Site> installed,
      Map<String, String> host,
      Optional<Path> prefix,
      Environments environments,
      Progress progress)
      throws IOException, InterruptedException {
    if (installed.isPresent()) {
      installed.get().users.incrementAndGet();
      return installed.get();
    }
    Map<String, String> variables = withUsualHadoop(host);
    Optional<Path> own = prefix.isPresent() ? SparkHome.pysparkIn(prefix.get()) : Optional.empty();
    if (own.isPresent()) {
      return of(scriptsOf(own.get(), variables, environments.cache()), Origin.BROUGHT, () -> {});
    }
    Environment cached = environments.tool("Spark", List.of(PYSPARK), progress);
    return of(
        scriptsOf(
            SparkHome.pysparkIn(cached.prefix()).orElseThrow(), variables, environments.cache()),
        Origin.BROUGHT,
        cached);
  }

  /** Whether a host without a Spark has a cluster all the same. */
  public static boolean hasHadoop(Map<String, String> host) {
    return SparkSettings.hasCluster(withUsualHadoop(host));
  }

  private static Map<String, String> withUsualHadoop(Map<String, String> host) {
    Map<String, String> variables = new HashMap<>(host);
    if (maySearch(host)
        && !SparkSettings.hasCluster(host)
        && Inputs.exists(Path.of(USUAL_HADOOP, "yarn-site.xml"))) {
      variables.put("HADOOP_CONF_DIR", USUAL_HADOOP);
    }
    return variables;
  }

  private static boolean maySearch(Map<String, String> host) {
    return !host.getOrDefault(EnvsparkVariables.FIND_SPARK, "").equalsIgnoreCase("false");
  }

  /** The first spark-submit that leads to a Spark that envspark can use. */
  private static Optional<SiteScripts> search(Map<String, String> host, Cache cache)
      throws IOException, InterruptedException {
    Map<String, String> variables = new HashMap<>(host);
    variables.remove("SPARK_HOME");
    Set<Path> programs = new LinkedHashSet<>();
    for (String folders :
        maySearch(host)
            ? List.of(host.getOrDefault("PATH", ""), String.join(":", USUAL_FOLDERS))
            : List.<String>of()) {
      PROGRAMS.forEach(
          name -> Command.find(name, Map.of("PATH", folders)).ifPresent(programs::add));
    }
    if (maySearch(host)) {
      USUAL_FOLDERS.forEach(
          folder -> PROGRAMS.forEach(name -> Inputs.exists(Path.of(folder, name))));
    }
    for (Path program : programs) {
      Inputs.stamp(program);
      Optional<SiteScripts> scripts = SiteScripts.run(program, variables, cache);
      if (scripts.isPresent() && SparkHome.isUsable(scripts.get().home())) {
        return scripts;
      }
    }
    return Optional.empty();
  }

  private static SiteScripts scriptsOf(Path home, Map<String, String> host, Cache cache)
      throws IOException, InterruptedException {
    Map<String, String> variables = new HashMap<>(host);
    variables.put("SPARK_HOME", home.toString());
    SiteScripts scripts =
        SiteScripts.run(home.resolve("bin/spark-submit"), variables, cache)
            .orElse(new SiteScripts(variables, Map.of()));
    scripts.variables.put("SPARK_HOME", home.toString());
    return scripts;
  }

  private static Site of(SiteScripts scripts, Origin origin, Closeable lease) throws IOException {
    try {
      SparkHome spark = SparkHome.at(scripts.home());
      JavaHome java = JavaHome.forSpark(scripts.variables, spark);
      return new Site(spark, java, origin, scripts, lease);
    } catch (IOException | RuntimeException e) {
      lease.close();
      throw e;
    }
  }

  /** This site with SparkR in its Spark, if the environment has it. Keep this one open as well. */
  public Site withSparkR(Environment environment, Cache cache, Progress progress)
      throws IOException, InterruptedException {
    Optional<Path> sparkr = RSupport.sparkrToAdd(spark, environment.prefix());
    if (sparkr.isEmpty()) {
      return new Site(spark, java, origin, scripts, () -> {});
    }
    Path mirror =
        cache
            .folder(CacheLayout.CODE)
            .resolve(
                Digests.key(
                    List.of(
                        environment.hash(), spark.version, Folders.list(spark.folder).toString())));
    Closeable held = cache.use(mirror);
    try (Closeable unused = cache.build(mirror, progress);
        Cache.Scratch scratch = cache.scratch()) {
      if (!Files.exists(mirror.resolve("R/lib/sparkr.zip"))) {
        RSupport.mirror(spark.folder, sparkr.get(), scratch.folder.resolve("spark"));
        Folders.delete(mirror);
        Folders.replace(scratch.folder.resolve("spark"), mirror);
      }
    }
    return new Site(SparkHome.at(mirror), java, origin, scripts, held);
  }

  /**
   * The variables for Spark's scripts, as a new map. They say that spark-env.sh has been read, so
   * it cannot undo what the caller changes, such as the Python.
   */
  public Map<String, String> variables() {
    Map<String, String> variables = new HashMap<>(scripts.variables);
    variables.put("SPARK_HOME", spark.folder.toString());
    variables.put("JAVA_HOME", java.folder.toString());
    return variables;
  }

  /** The {@code user}'s settings over the site's. */
  public SparkSettings settings(Map<String, String> user) throws IOException {
    String conf = scripts.variables.getOrDefault("SPARK_CONF_DIR", "");
    Path file =
        (conf.isEmpty() ? spark.folder.resolve("conf") : Path.of(conf))
            .resolve("spark-defaults.conf");
    Map<String, String> defaults =
        new HashMap<>(Files.exists(file) ? SparkSettings.load(file) : Map.of());
    defaults.putAll(scripts.settings);
    return new SparkSettings(defaults, user, scripts.variables);
  }

  /** False where the nodes were not set up with this Spark in mind. */
  public boolean hasOwnSpark() {
    return origin != Origin.BROUGHT;
  }

  /** For the status line. */
  public String describe() {
    return "Spark " + spark.version + (origin == Origin.INSTALLED ? " in " + scripts.home() : "");
  }

  @Override
  public void close() throws IOException {
    if (users.decrementAndGet() == 0) {
      lease.close();
    }
  }
}
