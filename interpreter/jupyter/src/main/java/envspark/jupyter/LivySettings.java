package envspark.jupyter;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.packer.support.NearMatch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Turns the JSON of %%configure, which is Livy's request for a session, into a session cell. */
final class LivySettings {
  /** Each of these wins over the same setting under "conf". */
  private static final Map<String, String> VALUES =
      Map.of(
          "driverMemory", "spark.driver.memory",
          "driverCores", "spark.driver.cores",
          "executorMemory", "spark.executor.memory",
          "executorCores", "spark.executor.cores",
          "numExecutors", "spark.executor.instances",
          "queue", "spark.yarn.queue",
          "name", "spark.app.name",
          "idleTimeout", "spark.envspark.idleTimeout");

  /** Each of these adds to the same setting under "conf". */
  private static final Map<String, String> FILES =
      Map.of(
          "jars", "spark.jars",
          "pyFiles", "spark.submit.pyFiles",
          "files", "spark.files",
          "archives", "spark.yarn.dist.archives");

  private static final Map<String, String> REFUSED =
      Map.of(
          "proxyUser", "The application runs as the user who runs the notebook.",
          "ttl", "Use idleTimeout to end an application that is idle.");

  private static final Pattern CHOOSES_PYTHON =
      Pattern.compile(
          "spark\\.pyspark\\.(virtualenv\\..*|(driver\\.)?python)"
              + "|spark\\.(executorEnv|yarn\\.appMasterEnv)\\.PYSPARK_(DRIVER_)?PYTHON");

  private LivySettings() {}

  /** The body of the session cell. Settings that mean nothing here go to {@code notices}. */
  static String read(String json, Consumer<String> notices) {
    JsonNode request = parse(json);
    Map<String, String> settings = new LinkedHashMap<>();
    if (request.hasNonNull("conf") && !request.path("conf").isObject()) {
      throw new EnvsparkException("%%configure: conf must be an object of Spark's settings.");
    }
    for (Map.Entry<String, JsonNode> setting : request.path("conf").properties()) {
      settings.put(setting.getKey(), text(setting.getKey(), setting.getValue()));
    }
    for (Map.Entry<String, JsonNode> entry : request.properties()) {
      String key = entry.getKey();
      JsonNode value = entry.getValue();
      if (key.equals("conf") || value.isNull()) {
        continue;
      }
      if (VALUES.containsKey(key)) {
        settings.put(VALUES.get(key), text(key, value));
      } else if (FILES.containsKey(key)) {
        if (!value.isArray()) {
          throw new EnvsparkException("%%configure: " + key + " must be a list of paths.");
        }
        for (JsonNode path : value) {
          settings.merge(FILES.get(key), text(key, path), (one, other) -> one + "," + other);
        }
      } else if (key.equals("kind") || key.equals("heartbeatTimeoutInSecond")) {
        notices.accept("%%configure: left out, since only Livy reads it: " + key);
      } else {
        throw refusal(key);
      }
    }
    leaveOut(settings, notices);
    settings.replaceAll((key, value) -> FILES.containsValue(key) ? onHdfs(value) : value);
    return settings.entrySet().stream()
        .map(one -> one.getKey() + (one.getValue().matches("(=.*)?") ? "=" : " ") + one.getValue())
        .collect(joining("\n"));
  }

  private static JsonNode parse(String json) {
    String fault = "";
    try {
      JsonNode request =
          Json.MAPPER.reader().with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).readTree(json);
      if (request.isObject()) {
        return request;
      }
    } catch (JsonProcessingException e) {
      fault = e.getLocation() == null ? "" : " Check its line " + e.getLocation().getLineNr() + ".";
    }
    throw new EnvsparkException(
        "%%configure needs one JSON object below it, such as {\"executorMemory\": \"4g\"}."
            + fault);
  }

  private static String text(String key, JsonNode value) {
    if (!value.isValueNode() || value.isNull() || (key + value.asText()).lines().count() > 1) {
      throw new EnvsparkException(
          "%%configure: " + key + " is " + value + ". Give a number, or one line of text.");
    }
    return value.asText();
  }

  private static EnvsparkException refusal(String key) {
    Set<String> known = new TreeSet<>(VALUES.keySet());
    known.addAll(FILES.keySet());
    known.add("conf");
    String remedy =
        key.startsWith("spark.")
            ? "Spark's settings belong under \"conf\"."
            : REFUSED.getOrDefault(key, NearMatch.advice(key, known));
    return new EnvsparkException("%%configure: '" + key + "' is not supported. " + remedy);
  }

  private static void leaveOut(Map<String, String> settings, Consumer<String> notices) {
    Map<String, List<String>> byReason = new LinkedHashMap<>();
    for (String key : List.copyOf(settings.keySet())) {
      String reason = reasonToLeaveOut(key);
      if (!reason.isEmpty()) {
        byReason.computeIfAbsent(reason, unused -> new ArrayList<>()).add(key);
        settings.remove(key);
      }
    }
    byReason.forEach(
        (reason, keys) ->
            notices.accept(
                "%%configure: left out, since " + reason + ": " + String.join(", ", keys)));
  }

  private static String reasonToLeaveOut(String key) {
    if (CHOOSES_PYTHON.matcher(key).matches()) {
      return "the notebook's environment has the Python";
    } else if (key.equals("spark.submit.deployMode")) {
      return "the driver runs on this machine";
    }
    return key.startsWith("spark.") ? "" : "Spark reads only names that start with 'spark.'";
  }

  /** To Livy a path without a scheme is on the cluster, and to spark-submit on this machine. */
  private static String onHdfs(String paths) {
    return Arrays.stream(paths.split(",", -1))
        .map(String::strip)
        .map(path -> path.startsWith("/") ? "hdfs://" + path : path)
        .collect(joining(","));
  }
}
