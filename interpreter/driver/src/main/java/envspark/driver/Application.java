package envspark.driver;

import static java.util.Objects.requireNonNull;

import envspark.compat.Capability;
import envspark.compat.DriverClassPath;
import envspark.driver.cells.Cells;
import envspark.driver.kerberos.TokenRenewal;
import envspark.driver.reset.SessionReset;
import envspark.driver.sql.Warehouse;
import envspark.driver.status.Executors;
import envspark.driver.support.Threads;
import envspark.driver.yarn.UiFilterWait;
import envspark.driver.yarn.YarnWatch;
import envspark.executor.SqlWarmUp;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Starts the Spark application. */
final class Application {
  private static final long ABANDON_MILLIS = 2000;

  private final Findings findings;

  /** These two are set only while the application is starting. */
  private volatile @Nullable YarnWatch starting;

  private volatile @Nullable Thread starter;
  private volatile @Nullable SessionReset reset;

  Application(Findings findings) {
    this.findings = findings;
  }

  /** Adds the settings that were not known when the JVM was launched, and starts. */
  Replies.Started start(ToDriver.Start request) throws IOException {
    starter = Thread.currentThread();
    request.settings.forEach(
        (key, value) -> {
          if (key.startsWith("spark.")) {
            System.setProperty(key, value);
          }
        });
    request.lists.forEach(Application::append);
    // The probes run while Spark starts, and Spark waits only for those that it needs.
    Threads.daemon(Capability::describeAtStart);
    for (String jar : request.jars) {
      if (Capability.SERVE_SPARKLYR.isAvailable()) {
        DriverClassPath.add(URI.create(jar).toURL());
      }
    }
    append("spark.extraListeners", Warehouse.class.getName());
    if (request.hasCells) { // Executors may register before the start returns.
      append("spark.extraListeners", Executors.class.getName());
    }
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
      context = request.hasCells ? startSession() : startContext(request.settings);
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
    if (request.hasCells) {
      Cells.follow(context);
      reset = Capability.RESET_SESSION.isAvailable() ? new SessionReset(context) : null;
      IdleWatch.start(context);
      findings.follow(context);
      SqlWarmUp.startOnDriver(context.getConf(), Cells.OF_THIS_JVM.idle);
    }
    Ending.watch(context);
    TokenRenewal.start(context);
    return new Replies.Started(context.applicationId(), ui, Capability.describeAtStart());
  }

  private static SparkContext startSession() {
    // Ours comes first, so that a parser of the user's gets SQL before our check does.
    System.getProperties()
        .merge(
            "spark.sql.extensions",
            Extensions.class.getName(),
            (own, ours) -> own.toString().trim().isEmpty() ? ours : ours + "," + own);
    return SparkSession.builder().getOrCreate().sparkContext();
  }

  /** Spark reads no system property whose name lacks "spark.", such as hive.metastore.uris. */
  private static SparkContext startContext(Map<String, String> settings) {
    SparkConf conf = new SparkConf();
    settings.forEach(conf::setIfMissing);
    return SparkContext.getOrCreate(conf);
  }

  /** Names what keeps the application from being reset, if anything does. */
  Replies.Names reset() throws IOException {
    Capability.RESET_SESSION.require();
    return new Replies.Names(requireNonNull(reset).restore());
  }

  /**
   * Stops a start that is under way as the JVM ends. It waits for the starting thread, which could
   * otherwise submit the application after the search for it in YARN.
   */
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

  /** Kills an application that is still waiting in its queue, which Spark has no way to do. */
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
