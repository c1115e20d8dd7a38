package envspark.compat;

import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.protocol.Replies;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;

/** Something that envspark does through Spark's internals, and what happens where it cannot. */
@SuppressWarnings("ImmutableEnumChecker") // Each remembers the result of its probe.
public enum Capability {
  HADOOP_SETTINGS(
      "read Hadoop's settings as Spark does",
      "they are read from Hadoop's files and spark.hadoop.*",
      "SparkHadoop"),
  CONSOLE_LOG(
      "keep Spark's log out of cells", "a log that goes to stdout shows in cells", "ConsoleLog"),
  WAIT_FOR_UI_FILTER(
      "wait for YARN's filter on the Spark UI", "the start waits one more second", "YarnUiFilter"),
  OWN_LISTENER_QUEUE(
      "follow jobs on a queue of their own",
      "a cancel may miss a job while Spark is very busy",
      "ListenerQueue"),
  CHECK_SQL(
      "check the variables in SQL",
      "spark.sql() takes an unset ${name} for empty text, as plain Spark does",
      "ParserHook"),
  WATCH_WRITES(
      "let overwrites finish",
      "a cancel or a restart stops an overwrite halfway, as in plain Spark",
      "WriteHooks",
      "ParserHook"),
  RESET_SESSION(
      Replies.Capability.RESET_SESSION,
      "a restart starts a new application",
      "SharedSqlState",
      "AddedListeners",
      "HadoopInternals",
      "LogSettings"),
  UPDATE_EXECUTORS(
      Replies.Capability.UPDATE_EXECUTORS,
      "an install or an edit needs a restart, which starts a new application",
      "PythonWorkers",
      "RDaemon",
      "KilledTasks"),
  KEEP_DAEMONS(
      "keep Python's daemons on executors",
      "the first task after an edit, a cancel or a restart takes longer",
      "PythonDaemons"),
  FIND_STALE_RESULTS(
      "find the cached data that a change affects",
      "an install or an edit clears all cached data",
      "CachedResults"),
  DROP_FRAME_VIEWS(
      "drop the views behind :name", "their frames are kept until a restart", "TempViews"),
  KNOW_SETTINGS(
      "tell which settings are read at the start",
      "only Spark's SQL settings change without a restart",
      "SettingKinds"),
  SAVE_TABLES(
      "keep saved tables without Hive",
      "their names are forgotten when the application ends, as in plain Spark",
      "catalog.CatalogExtension"),
  CONVERT_TIMES(
      "convert dates and times as Spark does",
      "saveAs refuses those inside arrays, maps and structs",
      "SparkTimes"),
  COLLECT_COLUMNS(
      "send a result to pandas or sparklyr by column",
      "toPandas() and sparklyr's collect() are as slow as in plain Spark",
      "CollectedColumns",
      "SparklyrColumns"),
  RENEW_TOKENS(
      "renew Kerberos tokens from a ticket",
      "an application whose tokens have expired needs a restart",
      "DelegationTokens"),
  SITE_TRUST_STORE(
      "use ssl-client.xml for YARN's pages",
      "logs are fetched with Java's own trust store",
      "SiteTrustStore"),
  WARM_UP_SQL("get SQL ready while idle", "the first query takes longer", "SqlRehearsal"),
  SERVE_SPARKR(Replies.Capability.SERVE_SPARKR, "SparkR cannot be used", "SparkrBackend"),
  SERVE_SPARKLYR(Replies.Capability.SERVE_SPARKLYR, "sparklyr cannot be used", "DriverClassPath"),
  RUN_SCALA("run Scala", "Scala cannot be used", "ScalaCompiler", "Checkpoints", "DriverClassPath");

  /** A system property that lists capabilities to go without, or "all". It tests the fallbacks. */
  private static final String WITHOUT = "envspark.without";

  private final String title;
  private final String fallback;

  /** The classes of this package that it calls. The probe finds those that they call in turn. */
  final List<String> classes;

  @GuardedBy("this")
  private boolean probed;

  @GuardedBy("this")
  private Optional<String> missing = Optional.empty();

  Capability(String title, String fallback, String... classes) {
    this.title = title;
    this.fallback = fallback;
    this.classes = Arrays.asList(classes);
  }

  /** The first call runs the probe, which needs no running Spark. */
  public synchronized boolean isAvailable() {
    if (!probed) {
      missing = probe();
      probed = true;
      missing.ifPresent(what -> System.err.println("envspark cannot " + title + ": " + what));
    }
    return !missing.isPresent();
  }

  /** For a feature that has no other way. Throws with the cause and the remedy. */
  public synchronized void require() {
    if (!isAvailable()) {
      throw new UnsupportedOperationException(
          "With this Spark, "
              + fallback
              + " ("
              + missing.get()
              + "). Use another Spark, or a newer envspark.");
    }
  }

  /** Runs the probes that have not run yet. */
  public static List<Replies.Capability> describeAll() {
    return describe(EnumSet.allOf(Capability.class));
  }

  /** Leaves out Scala, whose probe loads its compiler. Other notebooks are not to pay for that. */
  public static List<Replies.Capability> describeAtStart() {
    return describe(EnumSet.complementOf(EnumSet.of(RUN_SCALA)));
  }

  private static List<Replies.Capability> describe(EnumSet<Capability> capabilities) {
    return capabilities.stream()
        .map(each -> new Replies.Capability(each.title, each.isAvailable(), each.fallback))
        .collect(toList());
  }

  private Optional<String> probe() {
    List<String> without = Arrays.asList(System.getProperty(WITHOUT, "").split(",", -1));
    if (without.contains("all") || without.contains(name())) {
      return Optional.of("it is turned off by " + WITHOUT);
    }
    Linkage linkage = new Linkage("envspark.compat.");
    try {
      for (String name : classes) {
        linkage.check("envspark.compat." + name);
      }
      return Optional.empty();
    } catch (ReflectiveOperationException | LinkageError | RuntimeException e) {
      return Optional.of(
          String.valueOf(e instanceof ExceptionInInitializerError ? e.getCause() : e));
    }
  }
}
