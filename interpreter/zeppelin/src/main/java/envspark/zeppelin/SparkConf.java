package envspark.zeppelin;

import envspark.packer.support.EnvsparkException;
import envspark.session.Session;
import envspark.session.api.Cell;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Turns the text of a {@code %spark.conf} paragraph into that of a session paragraph. */
final class SparkConf {
  /** It becomes an option of each SQL paragraph. */
  static final String TRACE = "zeppelin.spark.sql.stacktrace";

  private static final Map<String, String> RENAMED =
      Map.of(
          "master", "spark.master",
          "zeppelin.spark.maxResult", "envspark.rows",
          "zeppelin.python.maxResult", "envspark.rows",
          "zeppelin.R.maxResult", "envspark.rows",
          "zeppelin.spark.uiWebUrl", "envspark.ui.url",
          "zeppelin.spark.sql.interpolation", "envspark.sql.interpolation");

  /** Each with the value that asks for what envspark always does. */
  private static final Map<String, String> FIXED =
      Map.of(
          "zeppelin.pyspark.useIPython", "true",
          "zeppelin.python.useIPython", "true",
          "zeppelin.spark.useHiveContext", "true",
          "zeppelin.spark.importImplicit", "true",
          "zeppelin.spark.printREPLOutput", "true",
          "zeppelin.spark.concurrentSQL", "false",
          "zeppelin.spark.scala.color", "false",
          "zeppelin.spark.ui.hidden", "false",
          "zeppelin.spark.deprecatedMsg.show", "false",
          "zeppelin.spark.enableSupportedVersionCheck", "false");

  private final CondaPack condaPack;
  private final Set<String> overridden;
  private final List<String> notices;
  private final List<String> refusals;

  /** It adds to the two lists. The {@code overridden} settings are given on the command line. */
  SparkConf(
      CondaPack condaPack, Set<String> overridden, List<String> notices, List<String> refusals) {
    this.condaPack = condaPack;
    this.overridden = overridden;
    this.notices = notices;
    this.refusals = refusals;
  }

  /** A line that has no counterpart stays as a comment. */
  String translate(String body) {
    StringBuilder text = new StringBuilder();
    for (ConfLines.Line line : ConfLines.of(body)) {
      try {
        text.append(translate(line));
      } catch (EnvsparkException refused) {
        refusals.add(String.valueOf(refused.getMessage()).replaceFirst("^Line 1: ", ""));
        text.append(line.asComment());
      }
    }
    return text.toString();
  }

  private String translate(ConfLines.Line line) {
    String key = RENAMED.getOrDefault(line.key, line.key);
    String value = line.value;
    if (key.isEmpty()) {
      return line.text.strip().startsWith("!") ? line.asComment() : line.text;
    } else if (value.isEmpty() // Zeppelin passes no empty value on.
        || overridden.contains(key)
        || value.equalsIgnoreCase(FIXED.get(key))
        || key.equals(TRACE)) {
      return line.asComment();
    } else if (condaPack.replaces(key, value)) {
      notices.add(key + " is left out, since envspark ships and starts the environment itself.");
      return line.asComment();
    } else if (key.equals("zeppelin.spark.concurrentSQL") && value.equals("true")) {
      notices.add(key + " only turns fair scheduling on. Paragraphs run one at a time.");
      return line.as("spark.scheduler.mode", "FAIR");
    } else if (key.equals("zeppelin.spark.useHiveContext") && value.equalsIgnoreCase("false")) {
      return line.as("spark.sql.catalogImplementation", "in-memory");
    } else if (key.matches("[A-Z_][A-Z_0-9]*")) {
      throw new EnvsparkException(
          key
              + " is an environment variable, which a note cannot set. Set it before you start envspark, or in the interpreter's properties.");
    } else if (key.startsWith("zeppelin.")) {
      throw new EnvsparkException(key + " " + value + " has no meaning in envspark. Remove it.");
    } else if (value.lines().count() > 1) {
      throw new EnvsparkException(key + " has a line break in its value. Write it without.");
    }
    String translated = line.as(key, valueOf(key, value));
    Session.check(Cell.of(Cell.Kind.SESSION, Map.of(), translated));
    return translated;
  }

  private String valueOf(String key, String value) {
    if (CondaPack.listsArchives(key)) {
      return condaPack.otherArchives(value);
    } else if (!key.equals("spark.master") || value.matches("yarn|local(\\[.+])?")) {
      return value;
    } else if (value.equals("yarn-client")
        || (value.equals("yarn-cluster") && condaPack.archive().isPresent())) {
      return "yarn";
    }
    throw new EnvsparkException(
        "spark.master is "
            + value
            + ", and envspark's driver runs on this machine, with YARN or alone. Use yarn or local[*].");
  }
}
