package envspark.session.engine;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.launch.application.SparkApplication;
import envspark.launch.cluster.Cluster;
import envspark.launch.protocol.ToWorker;
import envspark.launch.workspace.Workspace;
import envspark.session.api.Cell;
import envspark.session.execution.CellContext;
import envspark.session.settings.CellOptions;
import envspark.session.settings.Settings;
import envspark.session.sql.SqlRunner;
import envspark.session.sql.SqlVariables;
import envspark.session.worker.Worker;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * What runs a notebook's code: a Spark application, and a worker for each language. It does what it
 * is told, and {@code session.state} decides when it moves to another workspace or restarts.
 */
public final class Engine implements Closeable {
  private enum Phase {
    /** There are no workers and no application. */
    STOPPED,
    /** There are no workers. The application waits to see whether it suits what comes next. */
    RESTARTING,
    RUNNING
  }

  public final CurrentWorkspace workspace = new CurrentWorkspace();
  public final ApplicationHolder spark;
  public final Workers workers;
  public final Freshness freshness;
  public final HiddenCode hidden;
  private final Processes processes;
  private final CellContext context;
  private final WrittenFiles written = new WrittenFiles();
  private Phase phase = Phase.STOPPED;
  private boolean ranCode;

  /** The prefix in which it started after the last stop. */
  private @Nullable Path firstPrefix;

  public Engine(Processes processes, CellContext context) {
    this.processes = processes;
    this.context = context;
    spark = new ApplicationHolder(processes, workspace, context);
    workers = new Workers(processes, workspace, spark, context);
    freshness = new Freshness(spark, context);
    hidden = new HiddenCode(this, context);
  }

  public boolean isStopped() {
    return phase == Phase.STOPPED;
  }

  /** False from a stop or a restart until the next {@link #start}. */
  public boolean isRunning() {
    return phase == Phase.RUNNING;
  }

  /** Whether a restart would lose anything. */
  public boolean hasState() {
    return ranCode;
  }

  /** Makes it ready for cells. Workers and the application start only when they are needed. */
  public void start(Settings settings) throws IOException {
    workspace.useSettings(settings);
    if (isStopped()) {
      firstPrefix = workspace.get().environment().prefix();
    }
    phase = Phase.RUNNING;
  }

  /** Starts Spark and Python in the background, so that the next cell need not wait for as long. */
  public void warmUp() throws IOException, InterruptedException {
    boolean python = processes.isForPython(workspace.get());
    if (python || workspace.get().contents().hasR()) {
      spark.launch();
    }
    if (python) {
      workers.get(Cell.Kind.PYSPARK);
    }
  }

  /** From here on, cells and new applications get this workspace. */
  public void moveTo(Workspace next) throws IOException {
    workspace.moveTo(next);
    written.watch(next.environment());
    if (!isRunning()) {
      workspace.earlier.close();
    }
  }

  /** From here on, cells and new applications get these settings. */
  public void useSettings(Settings settings) throws IOException {
    workspace.useSettings(settings);
  }

  /** Gives back the disk that earlier packages take, as far as nothing needs it. */
  public void releaseEarlierPrefixes() throws IOException, InterruptedException {
    if (!Cluster.of(workspace.sparkSettings(), workspace.get().site()).tasksUseDriversPrefix()) {
      workspace.earlier.release(requireNonNull(firstPrefix), workspace.get());
    }
  }

  /**
   * Has Python deal with the changes that it has not seen, before a {@code cell} of another
   * language. In its own cells it does so anyway. Tells whether that succeeded.
   */
  public boolean letPythonFollow(Cell cell, Worker.Requests requests)
      throws IOException, InterruptedException {
    ToWorker.Environment environment = workspace.get().forWorkers();
    boolean behind = freshness.isPythonBehind(environment);
    if (workers.ifAlive(Cell.Kind.PYSPARK).isEmpty()) {
      if (behind) {
        freshness.dropAllOfPython(environment);
      }
      return true;
    } else if (cell.kind() == Cell.Kind.PYSPARK || !(behind || freshness.hasViewsFromCode())) {
      return true;
    }
    return isOk(
        execute(
            Cell.Kind.PYSPARK,
            false,
            requests,
            number -> new ToWorker.Follow(number, cell.body(), applicationKey(), environment)));
  }

  /** Runs a Python or R cell, and tells whether it succeeded. */
  public boolean run(Cell cell, Worker.Requests requests) throws IOException, InterruptedException {
    CellOptions options = CellOptions.of(cell);
    int limit = options.limit(workspace.settings());
    boolean needsModules =
        cell.kind() == Cell.Kind.PYSPARK && workspace.sparkSettings().bringsPython();
    long start = System.nanoTime();
    prepare(cell.kind(), requests);
    JsonNode reply =
        execute(
            cell.kind(),
            options.flag("profile"),
            requests,
            number ->
                new ToWorker.Execute(
                    number,
                    cell.body(),
                    limit,
                    options.get("pool").orElse(null),
                    applicationKey(),
                    needsModules ? spark.launch().key() : "",
                    workspace.get().forWorkers(),
                    context.output().request(),
                    context.tableFile()));
    written
        .afterCell(Duration.ofNanos(System.nanoTime() - start), !isOk(reply))
        .ifPresent(context::status);
    context.content("execute_reply", reply);
    return isOk(reply);
  }

  /** Runs a shell cell on this machine, in the activated environment. */
  public void runShell(Cell cell) throws IOException, InterruptedException {
    long start = System.nanoTime();
    context.endProgress();
    ShellScript.run(
        cell.body(),
        processes.folder(),
        workspace.get().variablesWithCode(workspace.sparkSettings()),
        context::stream);
    written
        .afterCell(Duration.ofNanos(System.nanoTime() - start), false)
        .ifPresent(context::status);
  }

  /** Sets a language's variables, and tells whether it could. If not, it has shown why. */
  public boolean receive(
      Cell.Kind kind, Map<String, ToWorker.Shared> values, Worker.Requests requests)
      throws IOException, InterruptedException {
    ToWorker.Environment environment = workspace.get().forWorkers();
    prepare(kind, requests);
    return isOk(
        execute(
            kind,
            false,
            requests,
            number -> new ToWorker.Receive(number, values, applicationKey(), environment)));
  }

  /**
   * Hands Python a widget's message, whose callback runs as a cell does. Tells whether it took it.
   */
  public boolean deliver(JsonNode message, Worker.Requests requests)
      throws IOException, InterruptedException {
    return workers.ifAlive(Cell.Kind.PYSPARK).isPresent()
        // Jupyter's page sends comm messages by itself, so they leave nothing to lose.
        && isOk(send(Cell.Kind.PYSPARK, requests, number -> new ToWorker.Comm(number, message)));
  }

  private void prepare(Cell.Kind kind, Worker.Requests requests)
      throws IOException, InterruptedException {
    if (kind == Cell.Kind.PYSPARK) {
      hidden.beforeUsersPython(requests);
    }
  }

  /** From here on, a restart would lose something. */
  void noteState() {
    ranCode = true;
  }

  /** Sends a request that is the user's. */
  private JsonNode execute(
      Cell.Kind kind, boolean profile, Worker.Requests requests, RequestForCell request)
      throws IOException, InterruptedException {
    return send(
        kind,
        profile,
        requests,
        number -> {
          ToWorker.CellRequest numbered = request.make(number);
          noteState();
          return numbered;
        });
  }

  /** Has a worker run a request that the driver counts as one cell, and returns its reply. */
  JsonNode send(Cell.Kind kind, Worker.Requests requests, RequestForCell request)
      throws IOException, InterruptedException {
    return send(kind, false, requests, request);
  }

  private JsonNode send(
      Cell.Kind kind, boolean profile, Worker.Requests requests, RequestForCell request)
      throws IOException, InterruptedException {
    try (SparkCell cell = spark.beginCell(profile)) {
      Worker worker = workers.get(kind);
      JsonNode reply = worker.execute(request.make(cell.number), requests);
      freshness.takeFrom(reply);
      if (isOk(reply)) {
        cell.markSucceeded();
      }
      return reply;
    }
  }

  static boolean isOk(JsonNode reply) {
    return reply.path("status").asText().equals("ok");
  }

  String applicationKey() {
    return spark.used().map(SparkApplication::key).orElse("");
  }

  public void runSql(Cell cell, SqlVariables variables) throws IOException, InterruptedException {
    try (SparkCell running = spark.beginCell(CellOptions.of(cell).flag("profile"))) {
      try {
        runSqlWithin(cell, true, variables);
        running.markSucceeded();
      } catch (InterruptedException e) {
        running.cancel(() -> {});
        throw e;
      } finally {
        ranCode |= spark.used().isPresent();
      }
    }
  }

  /** Runs SQL as part of the cell that is running, as for {@code %sql} in Python. */
  public void runSqlWithin(Cell cell, boolean show, SqlVariables variables)
      throws IOException, InterruptedException {
    new SqlRunner(cell, show, workspace.settings(), context)
        .run(new SparkForSql(spark, workspace.get()), spark::explain, variables);
  }

  /** Ends the workers, and clears what they have left in the application. */
  public void restart() throws IOException, InterruptedException {
    if (!isStopped()) {
      try {
        endWorkers(Phase.RESTARTING);
      } finally {
        spark.clear();
      }
    }
  }

  /** Ends the workers and the application. */
  public void stop() throws IOException {
    spark.drop(); // It stops in the background while the workers end.
    IOUtils.close(() -> endWorkers(Phase.STOPPED), spark);
  }

  private void endWorkers(Phase next) throws IOException {
    phase = next;
    ranCode = false;
    freshness.forget();
    IOUtils.close(workers, workspace.earlier);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(this::stop, workspace);
  }

  interface RequestForCell {
    ToWorker.CellRequest make(long number) throws IOException, InterruptedException;
  }
}
