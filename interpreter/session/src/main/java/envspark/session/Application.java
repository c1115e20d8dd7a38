package envspark.session;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.Environments;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import envspark.session.process.Child;
import envspark.session.process.Json;
import envspark.session.spark.Driver;
import envspark.session.spark.Errand;
import envspark.session.spark.SparkHome;
import envspark.session.spark.SparkSettings;
import envspark.session.spark.StoreClient;
import envspark.session.spark.Workspace;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** One Spark application, from the launch of its driver to its end. It starts in the background. */
final class Application implements Closeable, Child.Listener {
  private static final long REPORT_MILLIS = 200;

  private static final Duration PROBE = Duration.ofMinutes(1);

  /** Tells a worker whether it is still attached to this one. */
  final String key = UUID.randomUUID().toString();

  final Driver driver;
  private final Map<String, String> hostVariables;
  private final Cache cache;
  private final SparkHome spark;
  private final Relay relay;
  private final SparkSettings settings;
  private final String uiTemplate;
  private final Cache.Scratch scratch;
  private final Shipment shipment;
  private final StoreClient store;

  private volatile @Nullable Workspace workspace;
  private volatile Future<JsonNode> started = new CompletableFuture<>();
  private volatile String storeNote = "";
  private volatile String stage = "Starting Spark";
  private volatile String hopeless = "";
  private volatile String id = "";
  private volatile String ui = "";
  private volatile String lastRError = "";
  private volatile String idleAfter = "";
  private volatile boolean ended;
  private volatile boolean inUse;

  /**
   * Launches the JVM. Local executors inherit its variables, so they need the {@code local}
   * environment's.
   */
  private Application(
      Host host,
      Cache cache,
      SparkHome spark,
      Settings user,
      Optional<Workspace> local,
      Relay relay)
      throws IOException, InterruptedException {
    this.hostVariables = host.variables();
    this.cache = cache;
    this.spark = spark;
    this.relay = relay;
    this.uiTemplate = user.uiUrl();
    settings = new SparkSettings(spark, user.spark(), host.variables());
    settings.putIfAbsent("spark.app.name", "envspark: " + host.name());
    // What pyspark sets when it makes the context itself.
    settings.putIfAbsent("spark.rdd.compress", "true");
    settings.putIfAbsent("spark.serializer.objectStreamReset", "100");
    settings.startQuickly();
    scratch = cache.scratch();
    shipment = new Shipment(scratch.folder, settings);
    Path link = shipment.link();
    settings.usePython(link);
    Map<String, String> variables = spark.launchVariables(host.variables());
    if (!settings.isYarn()) {
      String prefix = local.orElseThrow().environment.prefix().toString();
      local
          .get()
          .driverVariables(settings)
          .forEach(
              (name, value) ->
                  variables.put(
                      name,
                      name.matches("SPARK_HOME|PYTHONPATH")
                          ? value
                          : value.replace(prefix, link.toString())));
    } else {
      variables.put("PYTHONPATH", "");
    }
    // SparkLauncher cannot unset a variable, only empty it.
    variables.putAll(
        Map.of(
            "PYTHONHOME",
            "",
            "PYSPARK_PYTHON",
            settings.executorPython(link),
            "PYSPARK_DRIVER_PYTHON",
            link + "/bin/python"));
    driver = new Driver(spark, settings, variables, host.folder(), cache, scratch.folder, this);
    store = new StoreClient(settings, spark);
    if (settings.isYarn()) {
      store.publishJars(driver);
    }
  }

  static Application launch(Host host, Workspace workspace, Settings user, Relay relay)
      throws IOException, InterruptedException {
    return new Application(
        host, workspace.environments.cache(), workspace.spark, user, Optional.of(workspace), relay);
  }

  /** Launches before there is an environment, where the JVM does not depend on which it will be. */
  static Optional<Application> launchEarly(Host host, Settings user, Relay relay)
      throws IOException, InterruptedException {
    if (host.variables().getOrDefault("SPARK_HOME", "").isEmpty()) {
      return Optional.empty();
    }
    Environments environments = new Environments(host.variables());
    try (SparkHome spark =
        SparkHome.find(host.variables(), Optional.empty(), environments, relay)) {
      boolean yarn = new SparkSettings(spark, user.spark(), host.variables()).isYarn();
      return yarn
          ? Optional.of(
              new Application(host, environments.cache(), spark, user, Optional.empty(), relay))
          : Optional.empty();
    }
  }

  /** Starts Spark on this environment, in the background, unless it has begun already. */
  void begin(Workspace first) {
    if (workspace == null) {
      workspace = first;
      started = Tasks.start("start", () -> start(first));
    }
  }

  private JsonNode start(Workspace first) throws IOException, InterruptedException {
    Map<String, String> atLaunch = settings.asMap();
    ObjectNode request =
        Json.object().put("tag", "envspark-" + key).set("jars", Json.of(shipment.first(first)));
    try (Closeable unused = StoreClient.hold(cache)) {
      if (settings.isYarn()) {
        Path archive =
            first.environment.archive((step, fraction) -> stage = Output.describe(step, fraction));
        stage = "Starting Spark";
        storeNote = store.publish(driver, archive);
      }
      // spark-submit has resolved the paths in the lists that it got, so those are only added to.
      settings
          .asMap()
          .forEach(
              (name, value) -> {
                String old = atLaunch.getOrDefault(name, "");
                boolean list = !old.isEmpty() && value.startsWith(old + ",");
                if (!value.equals(old)) {
                  request
                      .withObjectProperty(
                          list || name.matches("spark\\.(jars|files|yarn\\.dist\\..*)")
                              ? "lists"
                              : "settings")
                      .put(name, list ? value.substring(old.length() + 1) : value);
                }
              });
      return driver.call("start", request);
    }
  }

  void update(Workspace before, Workspace next) throws IOException, InterruptedException {
    shipment.update(driver, before, next, relay);
  }

  /** Whether it failed or ended before any cell used it. */
  boolean isStillborn() {
    try {
      return !inUse
          && started.isDone()
          && (Tasks.await(started).isMissingNode() || end().isPresent());
    } catch (IOException | InterruptedException | EnvsparkException failed) {
      return true;
    }
  }

  boolean hasStarted() {
    return started.isDone();
  }

  /** Ends a JVM that was launched for an environment that could not be built. */
  void abort() {
    driver.kill();
    IOUtils.closeQuietly(this);
  }

  /** How a worker's {@code client} attaches: python, sparkr or sparklyr. */
  JsonNode gateway(String client) throws IOException, InterruptedException {
    return ((ObjectNode) driver.call(client, Json.object()))
        .put("application", key)
        .put("executor_python", settings.executorPython(shipment.link()))
        .put("name", settings.get("spark.app.name"))
        .put("master", settings.get("spark.master"))
        .put("version", spark.version);
  }

  /** Waits until the application runs, and the first time says so. */
  void await() throws IOException, InterruptedException {
    try {
      while (!started.isDone()) {
        if (!hopeless.isEmpty()) {
          throw new EnvsparkException(hopeless);
        }
        relay.report(stage, Progress.UNKNOWN);
        try {
          started.get(REPORT_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException | ExecutionException stillOrFailed) {
          // A failure is thrown below.
        }
      }
      announce(Tasks.await(started));
    } catch (EnvsparkException e) {
      throw new EnvsparkException(
          "Spark did not start. "
              + (e.getMessage() + "\n" + Diagnosis.remedy(String.valueOf(e.getMessage()))).strip()
              + "\nThe driver's log is "
              + driver.log(),
          e);
    }
  }

  private synchronized void announce(JsonNode application) throws IOException {
    if (!inUse) {
      id = application.path("id").asText();
      ui =
          uiTemplate.isEmpty()
              ? application.path("ui").asText()
              : uiTemplate.replace("{{applicationId}}", id);
      inUse = true;
      relay.status(requireNonNull(workspace).describe(settings, id));
      if (!storeNote.isEmpty()) {
        relay.status(storeNote);
      }
      relay.link(Output.Link.APPLICATION, ui);
    }
  }

  boolean isInUse() {
    return inUse;
  }

  /** The end of the output of the last sparklyr UDF that failed. */
  String lastRError() {
    return lastRError;
  }

  /** Why the application is over, if it is. */
  Optional<String> end() {
    if (!idleAfter.isEmpty()) {
      return Optional.of(
          "The Spark application "
              + id
              + " was idle for "
              + idleAfter
              + ", so its containers were given back.");
    }
    if (!driver.isAlive()) {
      return Optional.of(driver.obituary());
    }
    return ended || !driver.yarnsVerdict().isEmpty()
        ? Optional.of(
            ("The Spark application " + id + " has ended. " + driver.yarnsVerdict()).strip())
        : Optional.empty();
  }

  /** The facts that {@link Nodes} compares, or a missing node if executors do not answer. */
  JsonNode probe() {
    return driver.ask(
        "probe",
        Json.object()
            .put("driver", shipment.link().toString())
            .put(
                "executors",
                settings.isYarn() ? SparkSettings.ON_NODES : shipment.link().toString()),
        PROBE);
  }

  List<String> status() throws IOException, InterruptedException {
    List<String> hosts = Json.strings(driver.call("executors", Json.object()).path("executors"));
    return List.of(
        "application  " + id + " on " + settings.get("spark.master") + ", Spark " + spark.version,
        "executors    "
            + hosts.size()
            + (hosts.isEmpty() ? "" : " on " + String.join(", ", new TreeSet<>(hosts))),
        "Spark UI     " + (ui.isEmpty() ? "off" : ui),
        "driver log   " + driver.log());
  }

  @Override
  public void text(String stream, String text) {
    // sparklyr logs each step of a task on the stdout of its JVM, which in local mode is this one.
    String shown = text.replaceAll("(?m)^[\\d/]+ [\\d:]+ [A-Z]+ sparklyr: .*\\n?", "");
    if (!shown.isBlank()) {
      relay.stream(stream, shown);
    }
  }

  @Override
  public void event(String type, JsonNode message) {
    JsonNode content = message.path("content");
    switch (type) {
      case "yarn":
        String why =
            content
                .path("diagnostics")
                .asText()
                .replaceFirst("^\\[.*?]\\s*", "")
                .replaceFirst("(?s)\\s*Details :.*", "");
        stage =
            "Waiting for YARN: "
                + content.path("id").asText()
                + " is "
                + content.path("state").asText()
                + " in queue "
                + content.path("queue").asText()
                + (why.isEmpty() ? "" : " (" + why + ")");
        if (content.path("nodeless").asBoolean()) {
          hopeless = "YARN has no running node. Ask the cluster's admin. YARN says: " + why;
        }
        break;
      case "started":
        id = content.path("id").asText();
        ended = false;
        break;
      case "ended":
        ended = true;
        break;
      case "job":
        relay.link(
            Output.Link.JOB,
            ui.isEmpty()
                ? ""
                : ui.replaceFirst("/$", "") + "/jobs/job/?id=" + content.path("id").asInt());
        break;
      case "idle":
        idleAfter = content.path("after").asText();
        break;
      case "r_error":
        lastRError = content.path("log").asText();
        break;
      case "tasks":
        relay.tasks(
            content.path("done").asLong(),
            content.path("total").asLong(),
            content.path("jobs").asInt() > 0);
        break;
      default:
        throw new IllegalArgumentException("Unknown event " + type);
    }
  }

  @Override
  public void close() throws IOException {
    boolean orphaned = settings.isYarn() && workspace != null && !driver.isAlive() && !ended;
    started.cancel(true);
    IOUtils.close(driver, scratch);
    if (orphaned) {
      withdraw();
    }
  }

  /** A driver that was killed may have left its application waiting in the queue. */
  private void withdraw() throws IOException {
    try (Errand errand = new Errand(spark, settings, hostVariables, cache)) {
      errand.driver.ask("withdraw", Json.object().put("tag", "envspark-" + key), PROBE);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
