package envspark.launch;

import envspark.packer.support.Locales;
import java.util.Arrays;
import java.util.List;

/**
 * The settings that envspark chooses where neither the site nor the user has. Each gives way to
 * every setting and variable that speaks of the same matter.
 *
 * <p>None is a setting of Hadoop's. A {@code spark.hadoop.*} would overrule the site's XML files,
 * and would apply to all that the user reads and writes.
 */
public final class SparkDefaults {
  /** A notebook's JVMs would spend much of their start optimising code that runs just then. */
  private static final String[] COMPILE_LATER = {
    "-XX:Tier4InvocationThreshold=50000",
    "-XX:Tier4MinInvocationThreshold=6000",
    "-XX:Tier4CompileThreshold=150000",
    "-XX:Tier4BackEdgeThreshold=400000"
  };

  private SparkDefaults() {}

  static void forEveryApplication(SparkSettings settings) {
    if (settings.isYarn()) {
      for (String side : List.of("spark.executorEnv.", "spark.yarn.appMasterEnv.")) {
        // Containers often have no locale, and then Java and R mangle all text beyond ASCII.
        if (!hasAny(settings, side + "LANG", side + "LC_ALL")) {
          settings.putIfAbsent(side + "LC_CTYPE", Locales.portableUtf8());
        }
      }
    } else if (!hasAny(settings, "spark.driver.host", "spark.driver.bindAddress")
        && (settings.variable("SPARK_LOCAL_IP") + settings.variable("SPARK_LOCAL_HOSTNAME"))
            .matches("(127\\.0\\.0\\.1)?")) {
      settings.put("spark.driver.host", "127.0.0.1");
      settings.put("spark.driver.bindAddress", "127.0.0.1");
    }
    // Otherwise a Python UDF in SQL starts in a subfolder, where ./environment is not.
    settings.putIfAbsent("spark.sql.artifact.isolation.enabled", "false");
    if (JavaOptions.decides(javaOptions(settings, "driver"), "-Xshare:auto")) {
      settings.putIfAbsent("spark.envspark.shareClasses", "false");
    }
  }

  /** Shortens the start of an application in client mode, whose master only asks for executors. */
  public static void forClient(SparkSettings settings) {
    addJavaOptions(settings, "yarn.am", "extraJavaOptions", "-XX:TieredStopAtLevel=1");
    settings.putIfAbsent("spark.yarn.scheduler.initial-allocation.interval", "50ms");
    settings.putIfAbsent("spark.yarn.clientLaunchMonitorInterval", "100ms");
    if (hasAny(settings, "spark.default.parallelism")) {
      doNotWaitForExecutors(settings);
    }
  }

  /** A notebook's settings are all known at its start, whereas a job's own code may add more. */
  public static void forNotebook(SparkSettings settings, String name) {
    forClient(settings);
    settings.putIfAbsent("spark.app.name", "envspark: " + name);
    // What pyspark sets when it makes the context itself.
    settings.putIfAbsent("spark.rdd.compress", "true");
    settings.putIfAbsent("spark.serializer.objectStreamReset", "100");
    settings.authenticate();
    addJavaOptions(settings, "driver", "defaultJavaOptions", COMPILE_LATER);
    addJavaOptions(settings, "executor", "defaultJavaOptions", COMPILE_LATER);
    // Spark splits a job in at least two, however few cores it has.
    if (!settings.get("spark.dynamicAllocation.enabled").equalsIgnoreCase("true")
        && settings.get("spark.executor.instances").matches("[12]?")
        && settings.get("spark.executor.cores").matches("1?")
        && settings.variable("SPARK_EXECUTOR_INSTANCES").matches("[12]?")
        && settings.variable("SPARK_EXECUTOR_CORES").matches("1?")) {
      doNotWaitForExecutors(settings);
    }
  }

  /**
   * Spark waits for them because their cores decide how the first job is split, and so how many
   * files it writes. This is for where they do not.
   */
  private static void doNotWaitForExecutors(SparkSettings settings) {
    if (!hasAny(settings, "spark.scheduler.maxRegisteredResourcesWaitingTime")) {
      settings.putIfAbsent("spark.scheduler.minRegisteredResourcesRatio", "0");
    }
  }

  private static void addJavaOptions(
      SparkSettings settings, String side, String name, String... options) {
    String key = "spark." + side + "." + name;
    String line = JavaOptions.before(settings.get(key), javaOptions(settings, side), options);
    if (!line.isEmpty()) {
      settings.put(key, line);
    }
  }

  /** All the options that the JVM of the "driver", an "executor" or the "yarn.am" gets. */
  private static String javaOptions(SparkSettings settings, String side) {
    String container = side.equals("executor") ? "spark.executorEnv." : "spark.yarn.appMasterEnv.";
    return String.join(
        " ",
        settings.get("spark." + side + ".defaultJavaOptions"),
        settings.get("spark." + side + ".extraJavaOptions"),
        side.equals("driver")
            ? settings.variable("SPARK_SUBMIT_OPTS")
                + " "
                + JavaOptions.inVariables(settings::variable)
            : JavaOptions.inVariables(name -> settings.get(container + name)));
  }

  private static boolean hasAny(SparkSettings settings, String... keys) {
    return Arrays.stream(keys).anyMatch(key -> !settings.get(key).isEmpty());
  }
}
