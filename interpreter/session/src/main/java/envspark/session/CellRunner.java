package envspark.session;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.launch.application.SparkApplication;
import envspark.launch.protocol.Request;
import envspark.launch.protocol.value.Column;
import envspark.launch.protocol.value.Value;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import envspark.session.api.Hidden;
import envspark.session.api.Host;
import envspark.session.engine.Engine;
import envspark.session.engine.Processes;
import envspark.session.execution.CellContext;
import envspark.session.settings.CellOptions;
import envspark.session.settings.Settings;
import envspark.session.sql.SqlCompletion;
import envspark.session.state.EnvironmentChanges;
import envspark.session.state.Installs;
import envspark.session.state.NeedsRestart;
import envspark.session.state.Reconciler;
import envspark.session.state.SettingChanges;
import envspark.session.state.SetupCells;
import envspark.session.worker.Worker;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.IOUtils;

/**
 * Sends each cell where its kind belongs. It is the root of the state that {@link CellQueue}
 * guards.
 */
final class CellRunner implements Closeable {
  private final CellContext context;
  private final Reconciler reconciler;
  private final Engine engine;
  private final EnvironmentChanges changes;
  private final SettingChanges settings;
  private final SessionCommands commands;
  private final WorkerRequests inCell;
  private final WorkerRequests betweenCells;
  private final SharedValues shared;
  private final EnvironmentFollower environment;
  private final EnvCells envCells;
  private final SetupCells setupCells = new SetupCells();

  CellRunner(Host host, Processes processes, CellContext context) {
    this.context = context;
    reconciler = new Reconciler(host, processes, context);
    engine = reconciler.engine;
    changes = new EnvironmentChanges(reconciler, processes, context);
    settings = new SettingChanges(reconciler, context);
    shared = new SharedValues(host, context);
    environment = new EnvironmentFollower(host, changes);
    envCells = new EnvCells(environment, changes, context);
    commands = new SessionCommands(host, reconciler, this::afterRestart, context);
    Installs installs = new Installs(reconciler, processes, context);
    inCell = new WorkerRequests(engine, settings, installs, shared, context, true);
    betweenCells = new WorkerRequests(engine, settings, installs, shared, context, false);
  }

  /** Returns false if the cell has failed and has shown why. Any other failure is thrown. */
  boolean run(Cell cell) throws IOException, InterruptedException {
    context.showUnseen();
    // Refuses a mistyped option before anything is built.
    CellOptions unused = CellOptions.of(cell);
    boolean restored = restoreAbove(cell);
    if (cell.kind() == Cell.Kind.ENV) {
      envCells.run(cell);
      reconciler.warmUp();
    } else if (cell.isCommand()) {
      commands.run(cell.body().strip());
    } else if (cell.kind() == Cell.Kind.SESSION) {
      settings.useCell(cell);
      if (engine.isRunning() || cell.options().containsKey("restart")) {
        reconciler.warmUp();
      }
    } else {
      if (restored) {
        reconciler.warmUp();
      }
      return runCode(cell);
    }
    return true;
  }

  boolean runHidden(Cell cell, Hidden purpose) throws IOException, InterruptedException {
    // Python itself refuses, since it can tell hidden code from the user's threads.
    boolean python = cell.kind() == Cell.Kind.PYSPARK;
    return engine.hidden.run(cell, purpose, python ? betweenCells : betweenCells.withoutSpark());
  }

  /** Forgets what lasts only until a restart or a stop. */
  private void afterRestart() throws IOException {
    shared.clear();
    settings.dropCells(setupCells.deleted(context.output()));
    environment.restarted();
  }

  /** Runs a cell, and keeps the table that it shows under a {@code name}, with its types. */
  boolean runAndSave(Cell cell, String name) throws IOException, InterruptedException {
    Path file = shared.newFile();
    context.saveTableTo(file.toString());
    boolean succeeded = false;
    try {
      succeeded = run(cell);
      return succeeded;
    } finally {
      context.saveTableTo("");
      shared.saveTable(name, file, succeeded);
    }
  }

  void keepParameters(Cell.Kind kind, Set<String> names) throws IOException, InterruptedException {
    shared.parameters.putAll(shared.export(engine, kind, names));
    // A value that cannot go to SQL, such as a path, leaves the form with the text that -p gave.
    shared.parameters.values().removeIf(value -> !value.refusal.isEmpty());
  }

  private boolean restoreAbove(Cell cell) throws IOException, InterruptedException {
    List<Cell> cells = setupCells.toRestore(cell, context.output());
    for (Cell above : cells) {
      boolean isEnvironment = above.kind() == Cell.Kind.ENV;
      try {
        if (isEnvironment) {
          envCells.restore(above);
        } else {
          settings.useCell(above);
          context.status(
              "restored from a session paragraph above: "
                  + String.join(", ", Settings.parse(above.body()).keySet()));
        }
        setupCells.ran(above);
      } catch (EnvsparkException e) {
        if (e instanceof NeedsRestart) { // The restart applies it.
          setupCells.ran(above);
        }
        throw new EnvsparkException(
            (isEnvironment ? "The env" : "A session")
                + " paragraph above has not run since the interpreter started, and cannot be restored.\n"
                + e.getMessage(),
            e);
      }
    }
    return !cells.isEmpty();
  }

  private boolean runCode(Cell cell) throws IOException, InterruptedException {
    CellVariables variables = new CellVariables(cell);
    if (environment.follow()) {
      reconciler.warmUp();
    }
    changes.followCode();
    reconciler.start(); // An edit may have restarted an engine that had nothing to lose.
    if (cell.kind() == Cell.Kind.SH) {
      engine.runShell(cell);
      return true;
    }
    engine.spark.checkHealth();
    if (!engine.letPythonFollow(cell, inCell)) {
      return false;
    } else if (cell.kind() == Cell.Kind.SQL) {
      engine.runSql(cell, new SqlSources(engine, shared));
      return true;
    }
    return variables.run(engine, shared, inCell);
  }

  boolean deliver(JsonNode message) throws IOException, InterruptedException {
    return engine.deliver(message, inCell);
  }

  boolean finishWrites() throws IOException, InterruptedException {
    return engine.spark.finishWrites();
  }

  void share(String name, String value) throws IOException, InterruptedException {
    shared.put(name, Json.of(value), shared.write(Value.scalar(Column.Type.TEXT, value)));
  }

  void answerWaiting() throws IOException {
    engine.workers.answerWaiting(betweenCells);
  }

  /** Answers a request such as for completion, if that worker runs. It starts nothing. */
  Optional<JsonNode> ask(Cell.Kind kind, Request<JsonNode> request) throws InterruptedException {
    Optional<Worker> worker = engine.workers.ifAlive(kind);
    return worker.isPresent() ? worker.get().ask(request) : Optional.empty();
  }

  /** Names to complete in SQL. Empty unless the application runs, since this never starts one. */
  Optional<List<String>> sqlNames(String code) throws InterruptedException {
    Optional<SparkApplication> application = engine.spark.used();
    return application.isPresent()
        ? Optional.of(SqlCompletion.names(code, application.get().driver()))
        : Optional.empty();
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(reconciler, shared);
  }
}
