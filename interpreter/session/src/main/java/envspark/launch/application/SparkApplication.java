package envspark.launch.application;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import envspark.launch.Remedies;
import envspark.launch.SparkSettings;
import envspark.launch.cluster.Cluster;
import envspark.launch.cluster.Distribution;
import envspark.launch.driver.DriverClient;
import envspark.launch.driver.Logs;
import envspark.launch.protocol.Client;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.launch.protocol.ToWorker;
import envspark.launch.workspace.Contents;
import envspark.launch.workspace.Workspace;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * One Spark application, from the launch of its driver to its end. One thread at a time uses it.
 * The start has a thread of its own, which has the settings and the distribution to itself until
 * the state leaves {@link State#STARTING}.
 */
public final class SparkApplication implements Closeable {
  private static final Duration PROBE = Duration.ofMinutes(1);
  private static final Duration RENEWAL = Duration.ofSeconds(30);
  private static final Duration RESET = Duration.ofSeconds(20);

  private final String key = UUID.randomUUID().toString();

  /** Finds it among YARN's applications before it has an id. */
  private final String tag = "envspark-" + key;

  private final DriverClient driver;
  private final ApplicationStatus status;
  private final SparkSettings settings;
  private final Cluster cluster;
  private final Distribution distribution;
  private final String uiTemplate;
  private final Closeable files;
  private final boolean hasCells;

  /** The workspace that it started with. It stays open, since Spark itself may lie in it. */
  private @Nullable Workspace first;

  /** What executors were last sent. The notebook may have moved on while Spark was starting. */
  private @Nullable Workspace shipped;

  /** The notebook's settings as Spark was started with them, and as they are now. */
  private Map<String, String> atStart = Map.of();

  private Map<String, String> applied = Map.of();

  private Future<Optional<String>> start = new CompletableFuture<>();

  SparkApplication(
      DriverClient driver,
      ApplicationStatus status,
      SparkSettings settings,
      Cluster cluster,
      Distribution distribution,
      String uiTemplate,
      Closeable files,
      boolean hasCells) {
    this.hasCells = hasCells;
    this.driver = driver;
    this.status = status;
    this.settings = settings;
    this.cluster = cluster;
    this.distribution = distribution;
    this.uiTemplate = uiTemplate;
    this.files = files;
  }

  /** Tells a worker whether it is still attached to this one. */
  public String key() {
    return key;
  }

  public DriverClient driver() {
    return driver;
  }

  public State state() {
    // A start that is under way meets the JVM's end itself.
    if (status.state() != State.STARTING && !status.state().isFinal() && !driver.isAlive()) {
      status.over(driver.describeEnd());
    }
    return status.state();
  }

  /** Why it is in a final state, with a remedy if one is known. */
  public String cause() {
    String lack = driver.lackOfMemory();
    return lack.isEmpty() ? Remedies.after(status.cause()) : lack;
  }

  /**
   * Starts Spark on this workspace in the background, unless it has begun already. The {@code
   * given} settings are the notebook's, with which later changes are compared.
   */
  public void begin(Workspace workspace, SparkSettings given) {
    if (first == null) {
      first = workspace.retain();
      shipped = workspace.retain();
      atStart = given.asMap();
      applied = atStart;
      status.starting("Starting Spark");
      start = Tasks.start("start", () -> start(workspace));
    }
  }

  private Optional<String> start(Workspace workspace) throws IOException, InterruptedException {
    try {
      Map<String, String> atLaunch = settings.asMap();
      List<String> jars = distribution.first(workspace);
      Optional<String> note = cluster.ship(workspace, driver, tag, status);
      status.starting("Starting Spark");
      Replies.Started started = driver.call(startRequest(atLaunch, jars));
      status.running(
          uiTemplate.isEmpty()
              ? started
              : new Replies.Started(
                  started.id,
                  uiTemplate.replace("{{applicationId}}", started.id),
                  started.capabilities));
      return note;
    } catch (IOException | InterruptedException | RuntimeException e) {
      status.over(EnvsparkException.explain(e));
      throw e;
    }
  }

  private ToDriver.Start startRequest(Map<String, String> atLaunch, List<String> jars) {
    ToDriver.Start request =
        new ToDriver.Start(tag, new HashMap<>(), new HashMap<>(), jars, hasCells);
    settings
        .asMap()
        .forEach(
            (name, value) -> {
              String old = atLaunch.getOrDefault(name, "");
              // spark-submit has dropped the settings whose names are not Spark's.
              if (value.equals(old) && name.startsWith("spark.")) {
                return;
              }
              // spark-submit has resolved the paths in these lists, so they are only added to.
              if (name.matches("spark\\.(jars|files|yarn\\.dist\\..*)")) {
                request.lists.put(name, value.substring(old.isBlank() ? 0 : old.length() + 1));
              } else {
                request.settings.put(name, value);
              }
            });
    return request;
  }

  /** Waits until it has started, or throws why it could not. */
  public void await() throws IOException, InterruptedException {
    status.awaitStart();
    if (status.state() == State.FAILED) {
      throw new EnvsparkException(
          "Spark did not start. " + cause() + "\nThe driver's log is " + driver.log());
    }
  }

  /** The status lines that tell the user that it has started. */
  public List<String> announcement() throws IOException, InterruptedException {
    List<String> lines = new ArrayList<>();
    lines.add(cluster.describe(requireNonNull(shipped), status.started().id));
    Tasks.await(start).ifPresent(lines::add);
    lines.addAll(status.fallbacks());
    return lines;
  }

  /** True unless the driver has said, as Spark started, that this Spark lacks the capability. */
  public boolean has(String capability) {
    return status.has(capability);
  }

  /** The address of the Spark UI. Empty if that is off. */
  public String ui() {
    return status.started().ui;
  }

  /** False once the cache has been deleted under it. */
  public boolean hasItsFiles() {
    return distribution.hasItsFiles()
        && (shipped == null || Files.exists(shipped.environment().prefix()));
  }

  /** The packages and the code that its executors have. It must have begun. */
  public Contents contents() {
    return requireNonNull(shipped).contents();
  }

  /** The notebook's settings that it has now. */
  public Map<String, String> settings() {
    return applied;
  }

  /**
   * Gives a running application these packages, this code and those of the settings that it can
   * change.
   */
  public void follow(Workspace next, SparkSettings wanted, Progress progress)
      throws IOException, InterruptedException {
    Map<String, String> values = wanted.asMap();
    if (!values.equals(applied)) {
      Map<String, String> set = new TreeMap<>(values);
      set.entrySet().removeAll(applied.entrySet());
      List<String> unset =
          applied.keySet().stream().filter(name -> !values.containsKey(name)).collect(toList());
      driver.callToTheEnd(new ToDriver.Configure(set, unset));
      applied = values;
    }
    Workspace before = requireNonNull(shipped);
    if (!before.equals(next)) {
      distribution.update(driver, before, next, progress);
      shipped = next.retain();
      before.close();
    }
  }

  /**
   * Has the driver try again to renew its Kerberos tokens, if it has failed to. Returns the problem
   * that remains, if any. Without Kerberos this asks nothing.
   */
  public Optional<Replies.Tokens> renewTokens() throws InterruptedException {
    if (!status.tokensExpiring.getAndSet(false)) {
      return Optional.empty();
    }
    Replies.Tokens tokens =
        new Replies.Tokens(
            "the application's Kerberos tokens could not be renewed. Run kinit, and then 'restart' in a session cell.",
            true);
    try {
      tokens = driver.ask(new ToDriver.RenewTokens(), RENEWAL).orElse(tokens);
      return tokens.problem.isEmpty() ? Optional.empty() : Optional.of(tokens);
    } finally {
      if (!tokens.problem.isEmpty()) {
        status.tokensExpiring.set(true);
      }
    }
  }

  /** Clears what code has left in a running application. Returns why that cannot be done, if so. */
  public Optional<String> reset() throws IOException, InterruptedException {
    Optional<List<String>> files =
        driver.ask(new ToDriver.Reset(), RESET).map(reply -> reply.names);
    if (files.isEmpty()) {
      return Optional.of("it could not be cleared");
    } else if (!files.get().isEmpty()) {
      return Optional.of("Spark cannot take back " + String.join(", ", files.get()));
    }
    applied = atStart;
    distribution.renewWorkers(driver);
    return Optional.empty();
  }

  /** A program may attach to the JVM before Spark has begun in it. The version is then empty. */
  public ToWorker.Attachment attach(Client client) throws IOException, InterruptedException {
    Replies.Gateway gateway = driver.call(new ToDriver.OpenGateway(client));
    return new ToWorker.Attachment(
        gateway.port,
        gateway.secret,
        key,
        settings.get("spark.pyspark.python"),
        settings.get("spark.app.name"),
        settings.get("spark.master"),
        first == null ? "" : first.spark().version);
  }

  /** How many lines of tasks' output were not shown since the last call. More may be shown now. */
  public long takeUnshownLines() {
    return status.endCell();
  }

  /** The end of the driver's log, and of each executor's, without Spark's routine messages. */
  public String recentLogs(Cache cache) throws IOException, InterruptedException {
    String id = status.started().id;
    return "driver, from "
        + driver.log()
        + "\n"
        + Logs.recent(driver.log())
        + (id.isEmpty() ? "" : cluster.recentLogs(driver, id, cache));
  }

  /** The error and call stack of the last R function that failed in this cell. */
  public String lastRError() {
    return status.lastRError();
  }

  /** Facts about the driver's and the executors' machines. Empty if no executor answers. */
  public Optional<Replies.Machines> probe() throws InterruptedException {
    Path link = distribution.link();
    return driver.ask(new ToDriver.Probe(link.toString(), settings.executorPrefix(link)), PROBE);
  }

  public List<String> details() throws IOException, InterruptedException {
    List<String> lines = new ArrayList<>();
    lines.add(
        "application  "
            + status.started().id
            + " on "
            + settings.get("spark.master")
            + ", Spark "
            + requireNonNull(first).spark().version);
    lines.addAll(driver.call(new ToDriver.Describe()).names);
    lines.add("Spark UI     " + (ui().isEmpty() ? "off" : ui()));
    lines.add("driver log   " + driver.log());
    return lines;
  }

  @Override
  public void close() throws IOException {
    Workspace workspace = first;
    if (workspace == null) { // It has submitted nothing, so there is nothing to end in order.
      driver.kill();
    }
    boolean killed = driver.wasKilled();
    start.cancel(true);
    try (Closeable unused = () -> IOUtils.close(shipped, workspace)) {
      IOUtils.close(driver, files);
      if (workspace != null && killed) {
        cluster.withdraw(tag, workspace);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
