package envspark.session;

import static java.util.stream.Collectors.toList;

import envspark.packer.support.EnvsparkException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A session's settings: {@code spark.*} for Spark. */
final class Settings {
  private static final Pattern LINE = Pattern.compile("([^\\s=]+)(?:\\s*=\\s*|\\s+)(.*)");

  private final Map<String, String> values;

  Settings(Map<String, String> values) {
    this.values = new TreeMap<>(values);
  }

  /** These settings under a paragraph's, one a line as in spark-defaults.conf. */
  Settings with(String paragraph) {
    Map<String, String> all = new TreeMap<>(values);
    List<String> errors = new ArrayList<>();
    List<String> lines = paragraph.lines().map(String::strip).collect(toList());
    for (int i = 0; i < lines.size(); i++) {
      Matcher line = LINE.matcher(lines.get(i));
      if (lines.get(i).isEmpty() || lines.get(i).startsWith("#")) {
        continue;
      }
      if (!line.matches()) {
        errors.add(
            "Line "
                + (i + 1)
                + ": '"
                + lines.get(i)
                + "' has no value. Write a name and a value, as in spark.executor.memory 4g.");
      } else if (!line.group(1).startsWith("spark.")) {
        errors.add(
            "Line "
                + (i + 1)
                + ": '"
                + line.group(1)
                + "' is not a setting. Spark's start with 'spark.'.");
      } else {
        all.put(line.group(1), line.group(2));
      }
    }
    if (!errors.isEmpty()) {
      throw new EnvsparkException(String.join("\n", errors));
    }
    return new Settings(all);
  }

  Map<String, String> spark() {
    Map<String, String> spark = new TreeMap<>(values);
    spark.keySet().removeIf(key -> !key.startsWith("spark."));
    return spark;
  }
}
