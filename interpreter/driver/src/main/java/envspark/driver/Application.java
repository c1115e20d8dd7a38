package envspark.driver;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.URI;
import java.util.UUID;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.MutableURLClassLoader;
import org.jspecify.annotations.Nullable;

/** Starts the Spark application. */
final class Application {
  private static final long ABANDON_MILLIS = 2000;

  private volatile @Nullable YarnWatch starting;

  private volatile @Nullable Thread starter;

  /** Adds the settings that were not known when the JVM was launched, and starts. */
  ObjectNode start(JsonNode request) throws IOException {
    starter = Thread.currentThread();
    // As system properties, so that a context that the user makes after spark.stop() has them too.
    JsonNode settings = request.path("settings");
    settings
        .fieldNames()
        .forEachRemaining(key -> System.setProperty(key, settings.path(key).asText()));
    JsonNode lists = request.path("lists");
    lists.fieldNames().forEachRemaining(key -> append(key, lists.path(key).asText()));
    for (JsonNode jar : request.path("jars")) {
      ((MutableURLClassLoader) Thread.currentThread().getContextClassLoader())
          .addURL(URI.create(jar.asText()).toURL());
    }
    append("spark.extraListeners", JobWatch.class.getName());
    if (Thread.currentThread().getContextClassLoader().getResource("hive-site.xml") != null) {
      System.getProperties().putIfAbsent("spark.sql.catalogImplementation", "hive");
    }
    if ("yarn".equals(System.getProperty("spark.master"))) {
      String tag = request.path("tag").asText("envspark-" + UUID.randomUUID());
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
      withdraw();
      starter = null;
    }
    Updates.linkCode();
    IdleWatch.start(context);
    return Wire.object()
        .put("id", context.applicationId())
        .put("ui", context.uiWebUrl().isDefined() ? context.uiWebUrl().get() : "");
  }

  /** Stops a start that is under way, so that nothing is submitted after the JVM's last look. */
  void abandonStart() {
    Thread thread = starter;
    if (thread != null && starting != null) {
      thread.interrupt();
      try {
        thread.join(ABANDON_MILLIS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
    withdraw();
  }

  /** Spark has no way to withdraw an application that is still waiting in its queue. */
  private synchronized void withdraw() {
    YarnWatch watch = starting;
    starting = null;
    if (watch != null) {
      watch.kill();
    }
  }

  static void append(String key, String value) {
    String old = System.getProperty(key, "");
    System.setProperty(key, old.isEmpty() ? value : old + "," + value);
  }
}
