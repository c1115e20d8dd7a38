package envspark.driver;

import envspark.driver.cells.JobWatch;
import envspark.driver.reset.SessionReset;
import envspark.driver.sql.Warehouse;
import envspark.driver.yarn.UiFilterWait;
import envspark.driver.yarn.YarnWatch;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.net.URI;
import java.util.Collections;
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
  private volatile @Nullable SessionReset slate;

  /** Adds the settings that were not known when the JVM was launched, and starts. */
  Replies.Started start(ToDriver.Start request) throws IOException, ReflectiveOperationException {
    starter = Thread.currentThread();
    request.settings.forEach(System::setProperty);
    request.lists.forEach(Application::append);
    for (String jar : request.jars) {
      ((MutableURLClassLoader) Thread.currentThread().getContextClassLoader())
          .addURL(URI.create(jar).toURL());
    }
    append("spark.extraListeners", JobWatch.class.getName());
    append("spark.extraListeners", Warehouse.class.getName());
    // First, so that the user's own wrap it.
    System.getProperties()
        .merge(
            "spark.sql.extensions",
            Extensions.class.getName(),
            (own, ours) -> own.toString().trim().isEmpty() ? ours : ours + "," + own);
    if (Warehouse.siteHasHive()) {
      System.getProperties().putIfAbsent("spark.sql.catalogImplementation", "hive");
    }
    if ("yarn".equals(System.getProperty("spark.master"))) {
      append("spark.yarn.tags", request.tag);
      append("spark.extraListeners", UiFilterWait.class.getName());
      starting = new YarnWatch(request.tag, new SparkConf());
    }
    SparkContext context;
    String ui;
    try {
      context = SparkSession.builder().getOrCreate().sparkContext();
      YarnWatch watch = starting;
      starting = null;
      if (watch != null) {
        watch.stop();
      }
      ui =
          context.uiWebUrl().isEmpty()
              ? ""
              : watch == null ? context.uiWebUrl().get() : watch.trackingUrl();
    } finally {
      withdraw();
      starter = null;
    }
    slate = SessionReset.of(context);
    Ending.watch(context);

    IdleWatch.start(context);
    return new Replies.Started(context.applicationId(), ui);
  }

  Replies.Names reset() throws IOException, ReflectiveOperationException {
    SessionReset first = slate;
    return new Replies.Names(
        first == null ? Collections.singletonList("what code may have set") : first.restore());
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

  private static void append(String key, String value) {
    String old = System.getProperty(key, "");
    System.setProperty(key, old.isEmpty() ? value : old + "," + value);
  }
}
