package envspark.driver.reset;

import envspark.compat.PrivateFields;
import envspark.compat.ScalaLists;
import envspark.driver.sql.Queries;
import envspark.driver.support.JvmDefaults;
import envspark.driver.support.SettingChanges;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SharedState;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** Makes a running application look new to the workers that come after a restart. */
public final class SessionReset {
  /** Spark sets these after its start, and {@link PythonWorkers} counts with the last. */
  private static final Pattern NOT_THE_USERS =
      Pattern.compile(
          "spark\\.(sql\\.warehouse\\.dir|ui\\.filters|.*AmIpFilter.*|python\\.authenticate\\.socketTimeout)");

  private final SparkContext context;
  private final Set<String> resources;
  private final Map<String, String> settings;
  private final JvmDefaults jvm = new JvmDefaults();
  private final LogSettings log = new LogSettings();
  private final HadoopState hadoop;
  private final AddedListeners listeners;

  private SessionReset(SparkContext context) throws IOException, ReflectiveOperationException {
    this.context = context;
    resources = resources();
    settings = settings();
    hadoop = new HadoopState(context.hadoopConfiguration());
    listeners = new AddedListeners(context.listenerBus());
  }

  /** For a {@code context} that has just started. Null if this Spark's state cannot be read. */
  public static @Nullable SessionReset of(SparkContext context) throws IOException {
    try {
      return new SessionReset(context);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      System.err.println("With this Spark, a restart will take a new application: " + e);
      return null;
    }
  }

  /** Names what code has done that Spark cannot take back, if anything. Then this does nothing. */
  public List<String> restore() throws ReflectiveOperationException, IOException {
    SparkSession old = SparkSession.active();
    SettingChanges changes = new SettingChanges(settings, settings());
    List<String> lasting = lastingChanges(old, changes);
    if (!lasting.isEmpty()) {
      return lasting;
    }
    SharedState shared = old.sharedState();
    // First, so that they hear nothing of what follows.
    listeners.remove();
    stopStreams(shared);
    context.cancelAllJobs();
    shared.cacheManager().clearCache();
    new JavaSparkContext(context).getPersistentRDDs().values().forEach(rdd -> rdd.unpersist(false));
    context.checkpointDir_$eq(scala.Option.empty());
    clearGlobalViews(shared);
    // SQL copies the settings when it is first used, which may have been after code changed them.
    for (SparkConf conf : Arrays.asList(context.conf(), shared.conf())) {
      changes.undo(conf::set, conf::remove);
    }
    changes.keys().forEach(shared.hadoopConf()::unset);
    hadoop.restore(shared.hadoopConf());
    jvm.restore();
    log.restore(context);
    Queries.forgetLast();
    SparkSession.setDefaultSession(old.newSession());
    return new ArrayList<>();
  }

  private List<String> lastingChanges(SparkSession session, SettingChanges changes)
      throws IOException, ReflectiveOperationException {
    List<String> lasting = new ArrayList<>(resources());
    lasting.removeAll(resources);
    lasting.addAll(jvm.lastingChanges());
    lasting.addAll(listeners.lastingChanges());
    if (log.wereReplaced()) {
      lasting.add("the log's new configuration");
    }
    Set<String> keys = new TreeSet<>(changes.keys());
    for (Tuple2<?, ?> setting : ScalaLists.returnedBy(session.conf(), "getAll", Tuple2.class)) {
      if (!setting._2().equals(settings.get((String) setting._1()))) {
        keys.add((String) setting._1());
      }
    }
    lasting.addAll(hadoop.lastingChanges(!context.isLocal(), keys));
    return lasting;
  }

  private Map<String, String> settings() {
    Map<String, String> values = new HashMap<>();
    for (Tuple2<String, String> setting : context.conf().getAll()) {
      if (!NOT_THE_USERS.matcher(setting._1()).matches()) {
        values.put(setting._1(), setting._2());
      }
    }
    return values;
  }

  /**
   * By name. Those of envspark's own, and the jars that it has Python import from, do not count.
   */
  private Set<String> resources() {
    Set<String> names = new TreeSet<>();
    for (String list : Arrays.asList("listFiles", "listJars", "listArchives")) {
      ScalaLists.returnedBy(context, list, String.class)
          .forEach(uri -> names.add(uri.replaceFirst(".*/", "")));
    }
    String jars = context.getConf().get("spark.repl.local.jars", "") + ",";
    names.removeIf(name -> name.startsWith("envspark-") || jars.contains("/" + name + ","));
    return names;
  }

  private static void stopStreams(SharedState shared)
      throws IOException, ReflectiveOperationException {
    for (Object query : new ArrayList<Object>(shared.activeStreamingQueries().values())) {
      try {
        ((StreamingQuery) query).stop();
      } catch (TimeoutException e) {
        throw new IOException(e);
      }
    }
    Class<?> dstreams = Class.forName("org.apache.spark.streaming.StreamingContext");
    scala.Option<?> active = (scala.Option<?>) dstreams.getMethod("getActive").invoke(null);
    if (active.isDefined()) {
      dstreams.getMethod("stop", boolean.class).invoke(active.get(), false);
    }
  }

  private static void clearGlobalViews(SharedState shared) throws ReflectiveOperationException {
    // Through its field, since asking for it would connect to the metastore.
    if (PrivateFields.find(shared, "globalTempViewManager") != null) {
      shared.globalTempViewManager().clear();
    }
  }
}
