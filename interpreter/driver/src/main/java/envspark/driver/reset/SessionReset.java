package envspark.driver.reset;

import envspark.compat.AddedListeners;
import envspark.compat.LogSettings;
import envspark.compat.PublicApi;
import envspark.compat.SharedSqlState;
import envspark.driver.sql.Queries;
import envspark.driver.support.JvmDefaults;
import envspark.driver.support.SettingChanges;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Makes a running application look new to the workers that come after a restart. */
public final class SessionReset {
  /** Spark itself sets these after its start, and envspark raises the last to renew workers. */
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

  /** Notes the state of a context that has just started. It needs {@code RESET_SESSION}. */
  public SessionReset(SparkContext context) throws IOException {
    this.context = context;
    resources = resources();
    settings = settings();
    hadoop = new HadoopState(context.hadoopConfiguration());
    listeners = new AddedListeners(context);
  }

  /**
   * Puts the state back. If code has done something that Spark cannot take back, this changes
   * nothing and names that instead, and the session then starts a new application.
   */
  public List<String> restore() throws IOException {
    SparkSession old = SparkSession.active();
    SettingChanges changes = new SettingChanges(settings, settings());
    List<String> lasting = lastingChanges(old, changes);
    if (!lasting.isEmpty()) {
      return lasting;
    }
    SharedSqlState shared = new SharedSqlState(old);
    // The user's listeners go first, so that they hear nothing of what follows.
    listeners.remove();
    shared.stopStreams();
    context.cancelAllJobs();
    shared.clear();
    new JavaSparkContext(context).getPersistentRDDs().values().forEach(rdd -> rdd.unpersist(false));
    for (SparkConf conf : shared.settings()) {
      changes.undo(conf::set, conf::remove);
    }
    changes.keys().forEach(shared.hadoopSettings()::unset);
    hadoop.restore(shared.hadoopSettings());
    jvm.restore();
    log.restore(context);
    Queries.forgetLast();
    SparkSession.setDefaultSession(old.newSession());
    return new ArrayList<>();
  }

  private List<String> lastingChanges(SparkSession session, SettingChanges changes)
      throws IOException {
    List<String> lasting = new ArrayList<>(resources());
    lasting.removeAll(resources);
    lasting.addAll(jvm.lastingChanges());
    lasting.addAll(listeners.lastingChanges());
    if (log.wereReplaced()) {
      lasting.add("the log's new configuration");
    }
    Set<String> keys = new TreeSet<>(changes.keys());
    keys.addAll(new SettingChanges(settings, PublicApi.settingsOf(session)).setKeys());
    lasting.addAll(hadoop.lastingChanges(!context.isLocal(), keys));
    return lasting;
  }

  private Map<String, String> settings() {
    Map<String, String> values = new HashMap<>();
    for (Tuple2<String, String> setting : context.getConf().getAll()) {
      if (!NOT_THE_USERS.matcher(setting._1()).matches()) {
        values.put(setting._1(), setting._2());
      }
    }
    return values;
  }

  /**
   * Returns the names of the files that were added to the context. envspark's own do not count, and
   * neither do the jars that it has Python import from.
   */
  private Set<String> resources() {
    Set<String> names = new TreeSet<>();
    PublicApi.addedFiles(context).forEach(uri -> names.add(uri.replaceFirst(".*/", "")));
    String jars = context.getConf().get("spark.repl.local.jars", "") + ",";
    names.removeIf(name -> name.startsWith("envspark-") || jars.contains("/" + name + ","));
    return names;
  }
}
