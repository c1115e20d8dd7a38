package envspark.session;

import envspark.packer.Environment;
import envspark.packer.support.EnvsparkException;
import envspark.session.spark.EnvironmentChoice;
import envspark.session.spark.SparkSettings;
import envspark.session.spark.Workspace;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** Runs one notebook's cells, one at a time. */
public final class Session implements Closeable {
  private final Host host;
  private final Relay relay = new Relay();
  private final Turns turns = new Turns();
  private Settings settings;
  private @Nullable Workspace workspace;
  private @Nullable Engine engine;

  /** Starts nothing: that happens in {@link #run}, where it can be seen and cancelled. */
  public Session(Host host) {
    this.host = host;
    this.settings = new Settings(host.settings());
  }

  /** Runs a cell and tells whether it succeeded. If not, the cause has gone to the output. */
  public boolean run(Cell cell, Output output) {
    try (Turns.Turn unused = turns.take(output)) {
      relay.switchTo(output);
      try {
        return dispatch(cell);
      } catch (InterruptedException | InterruptedIOException | ClosedByInterruptException e) {
        relay.error("Cancelled", "Cancelled.");
      } catch (IOException | RuntimeException e) {
        relay.error("EnvsparkError", EnvsparkException.explain(e));
      } finally {
        relay.switchTo(Output.NONE);
      }
    } catch (InterruptedException cancelledWhileQueued) {
      output.status("Cancelled before it ran.");
    }
    return false;
  }

  /** Cancels the cell that runs, or waits to, with this output. */
  public void cancel(Output output) {
    turns.interrupt(output);
  }

  private boolean dispatch(Cell cell) throws IOException, InterruptedException {
    switch (cell.kind()) {
      case ENV:
        useEnvironment(cell);
        return true;
      case SESSION:
        cell.allowOptions(Set.of());
        settings = new Settings(host.settings()).with(cell.body());
        stopEngine();
        return true;
      case PYSPARK:
        return engine().python(cell);
    }
    throw new AssertionError(cell.kind());
  }

  private void useEnvironment(Cell cell) throws IOException, InterruptedException {
    cell.allowOptions(EnvironmentChoice.OPTIONS);
    Map<String, String> options = new HashMap<>(cell.options());
    if (!cell.flag("update")) {
      options.remove("update");
    }
    Workspace next =
        new Workspace(
            new EnvironmentChoice(options, cell.body(), host.folder()), host.variables(), relay);
    Environment environment = next.environment;
    next.notes().forEach(relay::status);
    if (new SparkSettings(next.spark, settings.spark(), host.variables()).isYarn()) {
      environment.archive(relay);
    }
    stopEngine();
    IOUtils.close(workspace);
    workspace = next;
    relay.status(next.describe() + " | " + environment.packages().size() + " packages");
  }

  private Engine engine() {
    if (workspace == null) {
      throw new EnvsparkException(
          "This notebook has named no environment. Run an envspark.env paragraph first.");
    }
    if (engine == null) {
      engine = new Engine(host, workspace, settings, relay);
    }
    return engine;
  }

  private void stopEngine() throws IOException {
    Engine old = engine;
    engine = null;
    IOUtils.close(old);
  }

  /** Ends the application and every process of the session, also in the middle of a cell. */
  @Override
  public void close() throws IOException {
    try (Turns.Turn unused = turns.takeLast()) {
      IOUtils.close(this::stopEngine, workspace);
    }
  }
}
