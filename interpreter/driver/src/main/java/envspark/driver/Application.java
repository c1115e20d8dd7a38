package envspark.driver;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.UUID;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Starts the Spark application. */
final class Application {
  private volatile @Nullable YarnWatch starting;

  /** Adds the settings that were not known when the JVM was launched, and starts. */
  ObjectNode start(JsonNode request) {
    // As system properties, so that a context that the user makes after spark.stop() has them too.
    request
        .path("settings")
        .fieldNames()
        .forEachRemaining(
            key -> System.setProperty(key, request.path("settings").path(key).asText()));
    append("spark.extraListeners", JobWatch.class.getName());
    if (Thread.currentThread().getContextClassLoader().getResource("hive-site.xml") != null) {
      System.getProperties().putIfAbsent("spark.sql.catalogImplementation", "hive");
    }
    if ("yarn".equals(System.getProperty("spark.master"))) {
      String tag = "envspark-" + UUID.randomUUID();
      append("spark.yarn.tags", tag);
      starting = new YarnWatch(tag, new SparkConf());
    }
    SparkContext context;
    try {
      context = SparkSession.builder().getOrCreate().sparkContext();
      YarnWatch watch = starting;
      starting = null;
      if (watch != null) {
        watch.stop();
      }
    } finally {
      abandonStart();
    }
    return Wire.object()
        .put("id", context.applicationId())
        .put("ui", context.uiWebUrl().isDefined() ? context.uiWebUrl().get() : "");
  }

  /** Spark has no way to withdraw an application that is still waiting in its queue. */
  void abandonStart() {
    YarnWatch watch = starting;
    if (watch != null) {
      watch.kill();
    }
  }

  private static void append(String key, String value) {
    String old = System.getProperty(key, "");
    System.setProperty(key, old.isEmpty() ? value : old + "," + value);
  }
}
