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
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** What runs on one environment: an application and workers. Each starts when first needed. */
final class Engine implements Closeable {
  private static final Duration QUICK = Duration.ofSeconds(10);

  final Workspace workspace;
  final SparkLink spark;
  private final Host host;
  private final Relay relay;
  private final Questions questions;
  private volatile Settings settings;
  private volatile @Nullable Worker python;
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
    cell.allowOptions(Set.of("limit", "pool", "directives"));
    ObjectNode request =
        Json.object()
            .put("code", cell.body())
            .put("limit", cell.limit(settings))
            .put("pool", cell.option("pool").orElse(null))
            .put("application", spark.inUse().map(application -> application.key).orElse(""));
    Worker worker = python();
    ranCode = true;
    return worker.execute(request, spark::cancelCell).path("status").asText().equals("ok");
  }

  /** Answers a request such as for completion, or gives a missing node. It builds nothing. */
  JsonNode ask(Cell.Kind kind, String type, JsonNode content) {
    Worker worker = python;
    return worker == null || kind != Cell.Kind.PYSPARK
        ? MissingNode.getInstance()
        : worker.ask(type, content, QUICK);
  }

  Worker python() throws IOException, InterruptedException {
    Worker worker = python;
    if (worker != null && !worker.isAlive()) {
      worker.unreportedDeath().ifPresent(relay::status);
      worker.close();
      worker = null;
    }
    if (worker == null) {
      python = null;
      worker =
          PythonWorker.start(
              host,
              workspace,
              new SparkSettings(workspace.spark, settings.spark(), workspace.host),
              relay,
              questions);
      python = worker;
    }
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
    IOUtils.close(python, spark);
  }
}
