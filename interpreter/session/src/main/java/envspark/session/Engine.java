package envspark.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.session.process.Json;
import envspark.session.spark.SparkSettings;
import envspark.session.spark.Workspace;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/** What runs on one environment: an application and workers. Each starts when first needed. */
final class Engine implements Closeable {
  private static final Duration QUICK = Duration.ofSeconds(10);

  final Workspace workspace;
  final SparkLink spark;
  private final Host host;
  private final Relay relay;
  private final Questions questions;
  private final Map<Cell.Kind, Worker> workers = new ConcurrentHashMap<>();
  private volatile Settings settings;

  private boolean ranCode;

  Engine(Host host, Workspace workspace, Settings first, Relay relay) {
    this.host = host;
    this.workspace = workspace;
    this.settings = first;
    this.relay = relay;
    this.spark = new SparkLink(() -> new Application(host, workspace, settings, relay), relay);
    this.questions = new Questions(spark, relay);
  }

  /** Whether a restart would lose anything. */
  boolean hasState() {
    return ranCode;
  }

  boolean run(Cell cell) throws IOException, InterruptedException {
    spark.beginCell();
    if (cell.kind() == Cell.Kind.SQL) {
      try {
        new SqlCells(spark, relay).run(cell, settings, questions::sharedText);
        return true;
      } finally {
        ranCode |= spark.inUse().isPresent();
      }
    }
    cell.allowOptions(
        cell.kind() == Cell.Kind.PYSPARK
            ? Set.of("limit", "pool", "directives")
            : Set.of("limit", "directives"));
    ObjectNode request =
        Json.object()
            .put("code", cell.body())
            .put("limit", cell.limit(settings))
            .put("pool", cell.option("pool").orElse(null))
            .put("application", spark.inUse().map(application -> application.key).orElse(""));
    Worker worker = worker(cell.kind());
    ranCode = true;
    request.setAll((ObjectNode) relay.output().request());
    JsonNode reply = worker.execute("execute_request", request, spark::cancelCell);
    relay.content("execute_reply", reply);
    return reply.path("status").asText().equals("ok");
  }

  /** Hands Python a message of a widget's, and tells whether it took it. */
  boolean deliver(JsonNode message) throws IOException {
    Worker worker = workers.get(Cell.Kind.PYSPARK);
    return worker != null
        && worker.isAlive()
        && worker
            .execute("comm_request", message, spark::cancelCell)
            .path("status")
            .asText()
            .equals("ok");
  }

  /** Answers a request such as for completion, or gives a missing node. It builds nothing. */
  JsonNode ask(Cell.Kind kind, String type, JsonNode content) {
    Worker worker = workers.get(kind);
    return worker == null ? MissingNode.getInstance() : worker.ask(type, content, QUICK);
  }

  Worker worker(Cell.Kind kind) throws IOException, InterruptedException {
    Worker worker = workers.get(kind);
    if (worker != null && worker.isAlive()) {
      return worker;
    }
    if (worker != null) {
      workers.remove(kind);
      worker.unreportedDeath().ifPresent(relay::status);
      worker.close();
    }
    SparkSettings forSpark = new SparkSettings(workspace.spark, settings.spark(), workspace.host);
    worker =
        kind == Cell.Kind.PYSPARK
            ? PythonWorker.start(host, workspace, forSpark, relay, questions)
            : RWorker.start(kind, host, workspace, forSpark, relay, questions);
    workers.put(kind, worker);
    return worker;
  }

  /** Takes over the new settings, unless some need a restart: then it returns their names. */
  List<String> adopt(Settings next) throws IOException, InterruptedException {
    ObjectNode changed = Json.object();
    Map<String, String> before =
        new SparkSettings(workspace.spark, settings.spark(), workspace.host).asMap();
    Map<String, String> after =
        new SparkSettings(workspace.spark, next.spark(), workspace.host).asMap();
    Stream.concat(before.keySet().stream(), after.keySet().stream())
        .filter(key -> !Objects.equals(before.get(key), after.get(key)))
        .forEach(key -> changed.put(key, after.get(key)));
    if (!changed.isEmpty()) {
      spark.beginCell();
      Optional<Application> running = spark.inUse();
      if (running.isEmpty()) {
        spark.stop();
      } else {
        List<String> fixed =
            Json.strings(running.get().driver.call("configure", changed).path("fixed"));
        if (!fixed.isEmpty()) {
          return fixed;
        }
      }
    }
    settings = next;
    return List.of();
  }

  @Override
  public void close() throws IOException {
    spark.stop();
    IOUtils.close(
        Stream.concat(workers.values().stream(), Stream.of(spark)).toArray(Closeable[]::new));
  }
}
