package envspark.launch;

import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** spark-submit's arguments, split into those that envspark adds to and those that it passes on. */
public final class SubmitArguments {
  /** Every other option of spark-submit takes a value. */
  private static final Set<String> SWITCHES =
      Set.of("-v", "--verbose", "--supervise", "--load-spark-defaults");

  /** envspark adds to these settings, or needs them for publishing. */
  private static final Map<String, String> AS_SETTINGS =
      Map.of(
          "--master",
          "spark.master",
          "--deploy-mode",
          "spark.submit.deployMode",
          "--queue",
          "spark.yarn.queue",
          "--py-files",
          "spark.submit.pyFiles",
          "--principal",
          "spark.kerberos.principal",
          "--keytab",
          "spark.kerberos.keytab",
          "--num-executors",
          "spark.executor.instances",
          "--executor-cores",
          "spark.executor.cores",
          "--driver-class-path",
          "spark.driver.extraClassPath");

  private final Map<String, String> settings = new HashMap<>();
  private final Map<String, String> intercepted = new HashMap<>();
  private final List<String> rest = new ArrayList<>();
  private final List<String> ownOptions = new ArrayList<>();
  private final Optional<String> job;
  private final int options;

  /** {@code takesValue} has the names of envspark's own options, which are set apart. */
  public SubmitArguments(List<String> arguments, Map<String, Boolean> takesValue) {
    Deque<String> ahead = new ArrayDeque<>(arguments);
    // Options end at the job's file; what follows is the job's own.
    while (!ahead.isEmpty() && ahead.peek().startsWith("-")) {
      String[] option = ahead.pop().split("=", 2);
      String name = option[0];
      if (SWITCHES.contains(name) || !takesValue.getOrDefault(name, true)) {
        // --verbose is both Spark's and ours.
        if (SWITCHES.contains(name)) {
          rest.add(name);
        }
        if (takesValue.containsKey(name)) {
          ownOptions.add(name);
        }
      } else if (option.length == 1 && ahead.isEmpty()) {
        throw new EnvsparkException(name + " needs a value.");
      } else {
        take(name, option.length == 2 ? option[1] : ahead.pop(), takesValue.containsKey(name));
      }
    }
    job = Optional.ofNullable(ahead.peek());
    options = rest.size();
    rest.addAll(ahead);
  }

  private void take(String name, String value, boolean isOurs) {
    if (isOurs) {
      ownOptions.add(name + "=" + value);
    } else if (name.equals("--conf") || name.equals("-c")) {
      int equals = value.indexOf('=');
      if (equals < 0) {
        throw new EnvsparkException("--conf " + value + " has no value. Write --conf name=value.");
      }
      settings.put(value.substring(0, equals), value.substring(equals + 1));
    } else if (AS_SETTINGS.containsKey(name)
        || name.equals("--archives")
        || name.equals("--properties-file")) {
      intercepted.put(name, value);
    } else {
      rest.addAll(List.of(name, value));
    }
  }

  /** The options that are envspark's own, with their values. */
  public List<String> ownOptions() {
    return ownOptions;
  }

  public Optional<String> job() {
    return job;
  }

  /** In spark-submit's order: options over --conf over the properties file. */
  public Map<String, String> settings() throws IOException {
    Map<String, String> all = new HashMap<>();
    if (intercepted.containsKey("--properties-file")) {
      all.putAll(SparkSettings.load(Path.of(intercepted.get("--properties-file"))));
    }
    all.putAll(settings);
    AS_SETTINGS.forEach(
        (option, key) ->
            Optional.ofNullable(intercepted.get(option)).ifPresent(value -> all.put(key, value)));
    return all;
  }

  public Optional<String> archives() {
    return Optional.ofNullable(intercepted.get("--archives"));
  }

  public Optional<String> proxyUser() {
    return rest.contains("--proxy-user") && rest.indexOf("--proxy-user") < options
        ? Optional.of(rest.get(rest.indexOf("--proxy-user") + 1))
        : Optional.empty();
  }

  public List<String> rest() {
    return rest;
  }
}
