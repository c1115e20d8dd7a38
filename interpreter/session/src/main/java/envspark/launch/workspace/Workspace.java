package envspark.launch.workspace;

import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import envspark.launch.CompiledPyspark;
import envspark.launch.PythonSupport;
import envspark.launch.RSupport;
import envspark.launch.Site;
import envspark.launch.SparkHome;
import envspark.launch.SparkSettings;
import envspark.launch.protocol.ToWorker;
import envspark.packer.Environment;
import envspark.packer.Environments;
import envspark.packer.Source;
import envspark.packer.cache.Cache;
import envspark.packer.model.Additions;
import envspark.packer.model.Platforms;
import envspark.packer.model.PythonRange;
import envspark.packer.prefix.Activation;
import envspark.packer.solve.Resolution;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.commons.io.IOUtils;

/**
 * What a job or a notebook starts from: one environment, its project's code, and a Spark. It never
 * changes, and it keeps its files in the cache until its last user has closed it.
 */
public final class Workspace implements Closeable {
  private final Environments environments;
  private final Environment environment;
  private final Map<String, String> host;

  /** The local copy of the file that names the environment, if that file is on HDFS. */
  private final Optional<Path> download;

  /** The site as it was found, and the same with the environment's SparkR added to its Spark. */
  private final Site found;

  private final Site site;
  private final Code code;

  /** The site's variables with the environment activated. */
  private final Map<String, String> activated;

  private final ToWorker.Environment forWorkers;

  /**
   * The workspace that holds the environment and the site open. After a code edit it is another.
   */
  private final Workspace base;

  private final Deque<Closeable> held = new ConcurrentLinkedDeque<>();
  private final AtomicInteger users = new AtomicInteger(1);

  /** Takes over the {@code environment}, and closes it on failure too. */
  private Workspace(
      Environments environments,
      Environment environment,
      Optional<Site> installed,
      Optional<Path> download,
      Map<String, String> host,
      Progress progress)
      throws IOException, InterruptedException {
    this.environments = environments;
    this.environment = hold(environment);
    this.download = download;
    this.host = host;
    base = this;
    try {
      Cache cache = environments.cache();
      if (download.isPresent()) {
        hold(cache.use(Folders.parent(download.get())));
      }
      Path prefix = environment.prefix();
      found = hold(Site.choose(installed, host, Optional.of(prefix), environments, progress));
      site = hold(found.withSparkR(environment, cache, progress));
      code = hold(Code.of(environment, site.spark, cache, progress));
      Map<String, String> clean = site.variables();
      clean.keySet().removeAll(List.of("PYTHONHOME", "PYTHONPATH", "PYTHONSTARTUP"));
      clean.put("PYTHONNOUSERSITE", "1");
      activated = Activation.variables(prefix, clean);
      forWorkers = describeForWorkers();
    } catch (IOException | InterruptedException | RuntimeException e) {
      close();
      throw e;
    }
  }

  private Workspace(Workspace base, Code edited) {
    this.base = hold(base.retain());
    code = hold(edited);
    environments = base.environments;
    environment = base.environment;
    download = base.download;
    host = base.host;
    found = base.found;
    site = base.site;
    activated = base.activated;
    forWorkers = describeForWorkers();
  }

  /**
   * Builds what is not cached, and writes no lock file until {@link #record}. The user's Spark
   * {@code settings} give the credentials for a file on HDFS. If it is {@code forPython}, a Python
   * that the installed Spark cannot run is refused before it is installed.
   */
  public static Workspace open(
      EnvironmentChoice choice,
      boolean forPython,
      Map<String, String> settings,
      Map<String, String> host,
      Progress progress)
      throws IOException, InterruptedException {
    try (Site installed = Site.installed(host, Cache.open(host)).orElse(null)) {
      return open(choice, forPython, Optional.ofNullable(installed), settings, host, progress);
    }
  }

  /** The same, for a caller that has looked for the {@code installed} Spark already. */
  public static Workspace open(
      EnvironmentChoice choice,
      boolean forPython,
      Optional<Site> installed,
      Map<String, String> settings,
      Map<String, String> host,
      Progress progress)
      throws IOException, InterruptedException {
    Environments environments = new Environments(host);
    Optional<String> uri = choice.remote();
    try (RemoteFile remote =
        uri.isPresent()
            ? RemoteFile.fetch(uri.get(), installed, environments, settings, host, progress)
            : null) {
      Optional<Path> download = Optional.ofNullable(remote).map(fetched -> fetched.file);
      PythonRange pythons = PythonSupport.range(installed);
      Source source =
          choice
              .source(download, forPython ? pythons : pythons.preferred())
              .withDriver(true)
              .build();
      return new Workspace(
          environments,
          environments.prepare(source, progress),
          installed,
          download,
          host,
          progress);
    }
  }

  /**
   * The same packages as they were installed, whatever has happened to the cache since, with the
   * code and the site as they are now.
   */
  public Workspace reopen(Progress progress) throws IOException, InterruptedException {
    try (Site installed = Site.installed(host, environments.cache()).orElse(null)) {
      return new Workspace(
          environments,
          environment.reopen(progress),
          Optional.ofNullable(installed),
          download,
          host,
          progress);
    }
  }

  /** This workspace with the project's code as it is now. */
  public Workspace withEditedCode(Progress progress) throws IOException, InterruptedException {
    return new Workspace(base, Code.of(environment, site.spark, environments.cache(), progress));
  }

  /** Closes the {@code lease} along with this. */
  @CanIgnoreReturnValue
  public <T extends Closeable> T hold(T lease) {
    held.push(lease);
    return lease;
  }

  /** Keeps it open until one more {@link #close}. */
  public Workspace retain() {
    users.incrementAndGet();
    return this;
  }

  public Environments environments() {
    return environments;
  }

  public Environment environment() {
    return environment;
  }

  public Optional<Path> download() {
    return download;
  }

  public Site site() {
    return site;
  }

  /** The installed Spark as it was found for this workspace, if there is one. */
  public Optional<Site> installedSite() {
    return found.hasOwnSpark() ? Optional.of(found) : Optional.empty();
  }

  public SparkHome spark() {
    return site.spark;
  }

  public Code code() {
    return code;
  }

  /** The process variables of the host, before the site's scripts and activation. */
  public Map<String, String> host() {
    return host;
  }

  public Contents contents() {
    return Contents.of(
        environment.hash(),
        environment.resolution().map(resolution -> resolution.lock),
        environment.isSlim(),
        RSupport.isIn(environment.prefix()),
        site.spark.version,
        code.names,
        activated.keySet());
  }

  /** The settings that its Spark would start with. */
  public SparkSettings settings(Map<String, String> user) throws IOException {
    SparkSettings settings = site.settings(user);
    if (!environment.platform().equals(Platforms.host())) {
      // As a setting, a change of it takes a new application.
      settings.put("spark.envspark.platform", environment.platform());
    }
    return settings;
  }

  /** Writes the lock file if it has changed, and returns what the user should hear of the solve. */
  public List<String> record() throws IOException {
    environment.record();
    return environment.takeNotes();
  }

  /**
   * What a notebook keeps, so that others get these versions. Empty unless it was solved from a
   * spec.
   */
  public Optional<String> lockToCarry() {
    return environment
        .forNodes()
        .resolution()
        .filter(Resolution::isSolved)
        .map(Resolution::toCarriedText);
  }

  /**
   * The installs that the solve has kept, since an edited spec overrules some. Empty without a
   * lock.
   */
  public Optional<Additions> additions() {
    return environment.forNodes().resolution().map(Resolution::additions);
  }

  /** What a running worker needs in order to move to this workspace. */
  public ToWorker.Environment forWorkers() {
    return forWorkers;
  }

  private ToWorker.Environment describeForWorkers() {
    Map<String, String> variables = new HashMap<>(activated);
    variables.entrySet().removeAll(site.variables().entrySet());
    return new ToWorker.Environment(
        environment.prefix().toString(), code.folder.toString(), variables);
  }

  /** See {@link CompiledPyspark#find}. */
  public Optional<Path> compiledPyspark(Consumer<Closeable> holder)
      throws IOException, InterruptedException {
    return CompiledPyspark.find(site.spark, environment.prefix(), environments.cache(), holder);
  }

  /** The start of every status line. */
  public String describe() {
    return "environment "
        + environment.hash().substring(0, 12)
        + (environment.wasBuilt() ? " (built)" : " (cached)");
  }

  /** The variables of a process that runs the user's code on this machine. */
  public Map<String, String> driverVariables(SparkSettings settings) throws IOException {
    Map<String, String> variables = new HashMap<>(activated);
    // An environment may bring a Java of its own, which the cluster's settings are not made for.
    Map<String, String> launch = site.variables();
    launch.keySet().retainAll(List.of("JAVA_HOME", "SPARK_HOME"));
    variables.putAll(launch);
    if (environment.isCached()) { // Keeps a pip that a cell starts from changing the cache.
      variables.put("PIP_REQUIRE_VIRTUALENV", "1");
    }
    variables.put("PYSPARK_PYTHON", settings.executorPython(environment.prefix()));
    variables.put("PYSPARK_DRIVER_PYTHON", environment.prefix() + "/bin/python");
    // As spark-submit does. pyspark refuses to find a key's partition without it.
    variables.put("PYTHONHASHSEED", "0");
    List<String> path = site.spark.pythonPath().stream().map(Path::toString).collect(toList());
    Optional.ofNullable(activated.get("PYTHONPATH")).ifPresent(path::add);
    variables.put("PYTHONPATH", String.join(":", path));
    if (!settings.isYarn()) {
      variables.putIfAbsent("SPARK_LOCAL_IP", "127.0.0.1");
    }
    return variables;
  }

  /** The same, for a program that ends before the next edit, and so can import this code. */
  public Map<String, String> variablesWithCode(SparkSettings settings) throws IOException {
    Map<String, String> variables = driverVariables(settings);
    variables.merge("PYTHONPATH", code.folder.toString(), (rest, first) -> first + ":" + rest);
    return variables;
  }

  @Override
  public void close() throws IOException {
    if (users.decrementAndGet() == 0) {
      IOUtils.close(held.toArray(new Closeable[0]));
    }
  }
}
