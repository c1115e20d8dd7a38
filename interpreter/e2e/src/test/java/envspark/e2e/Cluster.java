package envspark.e2e;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.awaitility.Awaitility;

/** The sandbox, started so that it sees no prefix, no R and none of the host's time zones. */
final class Cluster implements AutoCloseable {
  /** Session settings for a site whose executors have no Spark of their own. */
  static final String NO_SPARK_ON_NODES = "spark.yarn.jars=\nspark.executor.extraClassPath=";

  /**
   * A lock for tests that ship Spark's jars. No store is pruned of a file that any of them uses.
   */
  static final String SPARKS_JARS = "Spark's jars";

  private static final Once<Cluster> SHARED = new Once<>();

  final Map<String, String> exports = new HashMap<>();
  final Configuration hadoop = new YarnConfiguration();
  final YarnClient yarn = YarnClient.createYarnClient();
  private final Map<String, String> own = World.variables();

  /** Other tests have applications on it too, at the same time. */
  static Cluster shared() throws Exception {
    return SHARED.get("shared", Cluster::startShared);
  }

  private static Cluster startShared() throws Exception {
    Cluster cluster =
        new Cluster(
            World.SPARK.isEmpty()
                ? World.NO_BYTECODE
                : Map.of("SPARK_HOME", World.spark(World.SPARK).toString()));
    World.closeAtEnd(cluster);
    if (!World.TIMED) {
      QuickJvms.install(Path.of(cluster.exports.get("SPARK_HOME")));
      QuickJvms.archiveClasses(cluster);
    }
    return cluster;
  }

  Cluster(Map<String, String> variables, String... options) throws Exception {
    this(List.of(), variables, options);
  }

  /** Started through a {@code wrapper} command. */
  Cluster(List<Object> wrapper, Map<String, String> variables, String... options) throws Exception {
    Path folder = Files.createTempDirectory(World.ROOT, "cluster");
    own.put("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString());
    own.putAll(variables);
    List<Object> start =
        new ArrayList<>(
            List.of(
                "bash",
                World.resource("hide.sh"),
                World.HIDDEN,
                "/usr/share/zoneinfo",
                "/usr/lib/R",
                "/usr/share/R",
                "/etc/R",
                "--",
                "bash",
                World.ENVSPARK,
                "sandbox",
                "start"));
    start.addAll(0, wrapper);
    start.addAll(List.of(options));
    for (String line : Run.of(own, start.toArray()).succeeds().out().lines().toList()) {
      exports.put(World.find("^export (\\w+)=", line), line.substring(line.indexOf('=') + 1));
    }
    hadoop.addResource(
        new org.apache.hadoop.fs.Path(exports.get("HADOOP_CONF_DIR"), "core-site.xml"));
    yarn.init(hadoop);
    yarn.start();
  }

  /** A user's variables on this cluster's edge node. */
  Map<String, String> variables() {
    Map<String, String> variables = World.withSpark(Path.of(exports.get("SPARK_HOME")));
    variables.putAll(exports);
    return variables;
  }

  ApplicationReport report(String id) throws Exception {
    return yarn.getApplicationReport(ApplicationId.fromString(id));
  }

  void awaitEnd(String id) {
    Awaitility.await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(300))
        .until(() -> !live().contains(id));
  }

  List<String> live() throws Exception {
    return live(name -> true);
  }

  /** The applications with this {@code spark.app.name} that have not ended. */
  List<String> live(String name) throws Exception {
    return live(name::equals);
  }

  private List<String> live(Predicate<String> name) throws Exception {
    return yarn
        .getApplications(EnumSet.range(YarnApplicationState.NEW, YarnApplicationState.RUNNING))
        .stream()
        .filter(report -> name.test(report.getName()))
        .map(report -> report.getApplicationId().toString())
        .toList();
  }

  @Override
  public void close() throws Exception {
    yarn.stop();
    World.envspark(own, "sandbox", "stop").succeeds();
  }
}
