package envspark.session;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import envspark.session.process.Child;
import envspark.session.process.Json;
import envspark.session.spark.Driver;
import envspark.session.spark.SparkSettings;
import envspark.session.spark.Workspace;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.IOUtils;

/** One Spark application, from the launch of its driver to its end. It starts in the background. */
final class Application implements Closeable, Child.Listener {
  private static final long REPORT_MILLIS = 200;

  final String key = UUID.randomUUID().toString();
  private final Workspace workspace;
  private final Relay relay;
  private final SparkSettings settings;
  private final Cache.Scratch scratch;
  private final Driver driver;
  private final Future<JsonNode> started;

  private volatile String stage = "Starting Spark";
  private volatile String id = "";
  private volatile boolean ended;
  private boolean announced;

  Application(Host host, Workspace workspace, Settings user, Relay relay)
      throws IOException, InterruptedException {
    this.workspace = workspace;
    this.relay = relay;

    Path prefix = workspace.environment.prefix();
    settings = new SparkSettings(workspace.spark, user.spark(), host.variables());
    settings.putIfAbsent("spark.app.name", "envspark: " + host.name());
    // What pyspark sets when it makes the context itself.
    settings.putIfAbsent("spark.rdd.compress", "true");
    settings.putIfAbsent("spark.serializer.objectStreamReset", "100");
    settings.usePython(prefix);
    if (settings.isYarn()) {
      settings.useArchive(workspace.environment.archive(relay));
    }
    // Local executors inherit these. SparkLauncher cannot unset a variable, only empty it.
    Map<String, String> variables = workspace.driverVariables(settings);
    variables.put("PYTHONHOME", "");
    scratch = workspace.environments.cache().scratch();
    driver =
        new Driver(
            workspace.spark,
            settings,
            variables,
            host.folder(),
            workspace.environments.cache(),
            scratch.folder,
            this);
    started = Tasks.start("start", () -> driver.call("start", Json.object()));
  }

  /** Waits until the application runs, and the first time says so. */
  Driver await() throws IOException, InterruptedException {
    while (!started.isDone()) {
      relay.report(stage, Progress.UNKNOWN);
      try {
        started.get(REPORT_MILLIS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException | ExecutionException stillOrFailed) {
        // A failure is thrown below.
      }
    }
    try {
      announce(Tasks.await(started));
    } catch (EnvsparkException e) {
      throw new EnvsparkException(
          "Spark did not start. " + e.getMessage() + "\nThe driver's log is " + driver.log(), e);
    }
    return driver;
  }

  private synchronized void announce(JsonNode application) throws IOException {
    if (announced) {
      return;
    }
    announced = true;
    relay.status(workspace.describe(settings, application.path("id").asText()));
  }

  String executorPython() {
    return settings.executorPython(workspace.environment.prefix());
  }

  /** Why the application is over, if it is. */
  Optional<String> end() {
    if (!driver.isAlive()) {
      return Optional.of(driver.obituary());
    }
    return ended ? Optional.of("The Spark application " + id + " has ended.") : Optional.empty();
  }

  void cancelJobs() {
    driver.send("cancel", Json.object());
  }

  @Override
  public void text(String stream, String text) {
    relay.stream(stream, text);
  }

  @Override
  public void event(String type, JsonNode message) {
    JsonNode content = message.path("content");
    if (type.equals("yarn")) {
      stage =
          "Waiting for YARN: "
              + content.path("id").asText()
              + " is "
              + content.path("state").asText()
              + " in queue "
              + content.path("queue").asText();
    } else if (type.equals("started")) {
      id = content.path("id").asText();
      ended = false;
    } else if (type.equals("ended")) {
      ended = true;
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(driver, scratch);
  }
}
