package envspark.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.EnvsparkException;
import envspark.session.process.Json;
import envspark.session.spark.Driver;
import envspark.session.spark.SparkSettings;
import envspark.session.spark.Workspace;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** What runs on one environment with one set of settings. Each part starts when first needed. */
final class Engine implements Closeable {
  private final Host host;
  private final Workspace workspace;
  private final Settings settings;
  private final Relay relay;
  private @Nullable Application application;
  private @Nullable Worker python;

  Engine(Host host, Workspace workspace, Settings settings, Relay relay) {
    this.host = host;
    this.workspace = workspace;
    this.settings = settings;
    this.relay = relay;
  }

  boolean python(Cell cell) throws IOException, InterruptedException {
    buryApplication();
    if (python != null && !python.isAlive()) {
      python.close();
      python = null;
    }
    if (python == null) {
      python =
          PythonWorker.start(
              host,
              workspace,
              new SparkSettings(workspace.spark, settings.spark(), workspace.host),
              relay,
              this::answer);
    }
    ObjectNode request =
        Json.object().put("code", cell.body()).put("application", applicationKey());
    return python.execute(request, this::cancelJobs).path("status").asText().equals("ok");
  }

  private JsonNode answer(JsonNode question) throws IOException, InterruptedException {
    Application running = application();
    ObjectNode gateway = (ObjectNode) awaitStart(running).call("python", Json.object());
    return gateway.put("application", running.key).put("executor_python", running.executorPython());
  }

  private synchronized Application application() throws IOException, InterruptedException {
    if (application == null) {
      application = new Application(host, workspace, settings, relay);
    }
    return application;
  }

  /**
   * A start that fails or is cancelled leaves nothing behind, and the next paragraph tries anew.
   */
  private Driver awaitStart(Application starting) throws IOException, InterruptedException {
    try {
      return starting.await();
    } catch (EnvsparkException | InterruptedException e) {
      stopApplication();
      throw e;
    }
  }

  private synchronized String applicationKey() {
    return application == null ? "" : application.key;
  }

  private synchronized void cancelJobs() {
    if (application != null) {
      application.cancelJobs();
    }
  }

  private synchronized void buryApplication() throws IOException {
    Optional<String> end = application == null ? Optional.empty() : application.end();
    if (end.isPresent()) {
      relay.status(end.get() + " A new one starts when it is needed.");
      stopApplication();
    }
  }

  private synchronized void stopApplication() throws IOException {
    Application old = application;
    application = null;
    IOUtils.close(old);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(python, this::stopApplication);
  }
}
