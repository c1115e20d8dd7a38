package envspark.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import envspark.session.process.Child;
import envspark.session.process.Json;
import envspark.session.process.Payload;
import envspark.session.spark.Driver;
import envspark.session.spark.RSupport;
import envspark.session.spark.SparkSettings;
import envspark.session.spark.Workspace;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.IOUtils;

/** One Spark application, from the launch of its driver to its end. It starts in the background. */
final class Application implements Closeable, Child.Listener {
  private static final long REPORT_MILLIS = 200;

  /** Tells a worker whether it is still attached to this one. */
  final String key = UUID.randomUUID().toString();

  final Driver driver;
  private final Workspace workspace;
  private final Relay relay;
  private final SparkSettings settings;
  private final String uiTemplate;
  private final Cache.Scratch scratch;
  private final Future<JsonNode> started;

  private volatile String stage = "Starting Spark";
  private volatile String hopeless = "";
  private volatile String id = "";
  private volatile String ui = "";
  private volatile String lastRError = "";
  private volatile boolean ended;
  private volatile boolean inUse;

  Application(Host host, Workspace workspace, Settings user, Relay relay)
      throws IOException, InterruptedException {
    this.workspace = workspace;
    this.relay = relay;
    this.uiTemplate = user.uiUrl();
    settings = new SparkSettings(workspace.spark, user.spark(), host.variables());
    settings.putIfAbsent("spark.app.name", "envspark: " + host.name());
    // What pyspark sets when it makes the context itself.
    settings.putIfAbsent("spark.rdd.compress", "true");
    settings.putIfAbsent("spark.serializer.objectStreamReset", "100");
    settings.usePython(workspace.environment.prefix());
    if (settings.isYarn()) {
      settings.useArchive(workspace.environment.archive(relay));
    }
    // Local executors inherit these. SparkLauncher cannot unset a variable, only empty it.
    Map<String, String> variables = workspace.driverVariables(settings);
    variables.put("PYTHONHOME", "");
    Cache cache = workspace.environments.cache();
    scratch = cache.scratch();
    Files.createSymbolicLink(scratch.folder.resolve("environment"), workspace.environment.prefix());
    if (RSupport.isIn(workspace.environment.prefix())) {
      useR(scratch.folder);
    }
    driver =
        new Driver(
            workspace.spark, settings, variables, host.folder(), cache, scratch.folder, this);
    started = Tasks.start("start", () -> driver.call("start", Json.object()));
  }

  private void useR(Path folder) throws IOException {
    Path command = Payload.copy("rscript.sh", folder);
    command.toFile().setExecutable(true);
    settings.put(
        "spark.r.command", settings.isYarn() ? "./" + command.getFileName() : command.toString());
    if (settings.isYarn()) {
      settings.append("spark.yarn.dist.files", SparkSettings.uri(command));
      workspace
          .spark
          .sparkrZip()
          .ifPresent(
              zip ->
                  settings.append("spark.yarn.dist.archives", SparkSettings.uri(zip) + "#sparkr"));
    }
    Optional<Path> sparklyr = RSupport.sparklyrJar(workspace.environment.prefix(), workspace.spark);
    if (sparklyr.isPresent()) {
      settings.append("spark.jars", SparkSettings.uri(sparklyr.get()));
      settings.append("spark.plugins", "envspark.driver.RErrors");
    }
  }

  /** How a worker's {@code client} attaches: python, sparkr or sparklyr. */
  JsonNode gateway(String client) throws IOException, InterruptedException {
    return ((ObjectNode) driver.call(client, Json.object()))
        .put("application", key)
        .put("executor_python", settings.executorPython(workspace.environment.prefix()))
        .put("name", settings.get("spark.app.name"))
        .put("master", settings.get("spark.master"))
        .put("version", workspace.spark.version);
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
          "Spark did not start. " + e.getMessage() + "\nThe driver's log is " + driver.log(), e);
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
      relay.status(workspace.describe(settings, id));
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
    if (!driver.isAlive()) {
      return Optional.of(driver.obituary());
    }
    return ended ? Optional.of("The Spark application " + id + " has ended.") : Optional.empty();
  }

  List<String> status() throws IOException, InterruptedException {
    List<String> hosts = Json.strings(driver.call("executors", Json.object()).path("executors"));
    return List.of(
        "application  "
            + id
            + " on "
            + settings.get("spark.master")
            + ", Spark "
            + workspace.spark.version,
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
    IOUtils.close(driver, scratch);
  }
}
