package envspark.session.settings;

import static java.util.stream.Collectors.toList;

import envspark.launch.cluster.ShippedJava;
import envspark.launch.cluster.StoreClient;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.NearMatch;
import envspark.session.api.Cell;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A session's settings: {@code spark.*} for Spark, and {@code envspark.*} for itself. */
public final class Settings {
  public static final String ROW_COUNT = "[1-9]\\d{0,5}";

  private static final Pattern LINE = Pattern.compile("([^\\s=]+)(?:\\s*=\\s*|\\s+)(.*)");

  /** envspark's own, each with its default and what it takes. */
  private enum Own {
    ROWS("envspark.rows", "1000", ROW_COUNT, "a number of rows below a million"),
    UI_URL("envspark.ui.url", "", "(https?://\\S+)?", "an http or https URL"),
    INTERPOLATION("envspark.sql.interpolation", "false", "true|false", "true or false"),
    // Named as Spark's, so that an admin can put them in spark-defaults.conf.
    STORE(StoreClient.SETTING, "", ".*", "a path on HDFS, or off"),
    STORE_LIMIT(StoreClient.LIMIT, "", "(?i)\\d+(\\.\\d+)? *[KMGT]?I?B?", "a size such as 20G"),
    SHIP_JAVA(ShippedJava.SETTING, "", "true|false", "true or false"),
    SHARE_CLASSES("spark.envspark.shareClasses", "true", "true|false", "true or false"),
    WARM_UP("spark.envspark.warmUp", "true", "true|false", "true or false"),
    IDLE_TIMEOUT(
        "spark.envspark.idleTimeout", "0", "\\d{1,9}(s|m|min|h|d)?", "a time such as 90m or 2h");

    final String key;
    final String standard;
    final String pattern;
    final String takes;

    Own(String key, String standard, String pattern, String takes) {
      this.key = key;
      this.standard = standard;
      this.pattern = pattern;
      this.takes = takes;
    }
  }

  private final Map<String, String> values;

  /** Refuses all that is wrong at once. */
  public Settings(Map<String, String> values) {
    this.values = new TreeMap<>(values);
    refuse(
        this.values.entrySet().stream()
            .flatMap(entry -> fault(entry.getKey(), entry.getValue()).stream())
            .collect(toList()));
  }

  /** Reads one setting a line, as in spark-defaults.conf. */
  public static Map<String, String> parse(String paragraph) {
    Map<String, String> values = new TreeMap<>();
    List<String> errors = new ArrayList<>();
    List<String> lines =
        paragraph.lines().map(line -> line.replace('\u00a0', ' ').strip()).collect(toList());
    for (int i = 0; i < lines.size(); i++) {
      String text = lines.get(i);
      Matcher line = LINE.matcher(text);
      String where = "Line " + (i + 1) + ": ";
      if (text.isEmpty() || text.startsWith("#")) {
        continue;
      }
      if (line.matches()) {
        fault(line.group(1), line.group(2)).ifPresent(fault -> errors.add(where + fault));
        values.put(line.group(1), line.group(2));
      } else if (text.contains(".")) {
        errors.add(where + text + " has no value. Write one after it.");
      } else {
        errors.add(
            where
                + "'"
                + text
                + "' is no setting, and a command stands alone in its cell. "
                + NearMatch.nearest(text, Cell.COMMANDS)
                    .map(near -> "Did you mean '" + near + "'? ")
                    .orElse("")
                + "The commands are: "
                + String.join(", ", new TreeSet<>(Cell.COMMANDS))
                + ".");
      }
    }
    refuse(errors);
    return values;
  }

  private static Optional<String> fault(String key, String value) {
    if (key.equals("spark.submit.deployMode") && !value.equals("client")) {
      return Optional.of(
          "a notebook's driver runs in client mode. Remove " + key + ", or use 'envspark submit'.");
    } else if (key.startsWith("spark.") && !key.startsWith("spark.envspark.")) {
      return Optional.empty();
    }
    for (Own own : Own.values()) {
      if (own.key.equals(key)) {
        return value.matches(own.pattern)
            ? Optional.empty()
            : Optional.of(key + " is '" + value + "'. Give " + own.takes + ".");
      }
    }
    List<String> known = Arrays.stream(Own.values()).map(own -> own.key).collect(toList());
    return Optional.of(
        "'"
            + key
            + "' is not a setting. "
            + (key.matches("(spark\\.)?env.*")
                ? NearMatch.advice(key, known)
                : "Spark's start with 'spark.'."));
  }

  private static void refuse(List<String> errors) {
    if (!errors.isEmpty()) {
      throw new EnvsparkException(String.join("\n", errors));
    }
  }

  public Map<String, String> spark() {
    Map<String, String> spark = new TreeMap<>(values);
    spark.keySet().removeIf(key -> !key.startsWith("spark."));
    return spark;
  }

  public int rows() {
    return Integer.parseInt(get(Own.ROWS));
  }

  /** Where users reach the Spark UI, with {@code {{applicationId}}} in it; or nothing. */
  public String uiUrl() {
    return get(Own.UI_URL);
  }

  public boolean interpolates() {
    return Boolean.parseBoolean(get(Own.INTERPOLATION));
  }

  private String get(Own own) {
    return values.getOrDefault(own.key, own.standard);
  }
}
