package envspark.driver.sql;

import envspark.compat.Capability;
import envspark.compat.ParserHook;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;

/** Refuses SQL with a <code>${name}</code> that has no value, which Spark would make empty text. */
public final class VariableCheck {
  /** Quoted texts are matched too, so that -- inside one is not taken for a comment. */
  private static final Pattern QUOTE_OR_COMMENT =
      Pattern.compile(
          "(?s)('(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*+`)|--[^\n]*+|/\\*(?!\\+).*?\\*/");

  /**
   * The variables that Spark looks up among its settings. Others, such as <code>${env:X}</code>,
   * stay as they are if they have no value.
   */
  private static final Pattern VARIABLE =
      Pattern.compile("\\$\\{(?:(?:spark|sparkconf|hivevar|hiveconf):|(?!\\w+:))(\\S+?)}");

  private VariableCheck() {}

  public static void addTo(SparkSessionExtensions extensions) {
    if (Capability.CHECK_SQL.isAvailable()) {
      ParserHook.onSql(extensions, VariableCheck::check);
    }
  }

  private static void check(SparkSession session, String sql) {
    if (sql.contains("${")
        && Boolean.parseBoolean(session.conf().get("spark.sql.variable.substitute"))) {
      check(sql, name -> session.conf().getOption(name).isDefined());
    }
  }

  static void check(String sql, Predicate<String> hasValue) {
    for (Matcher variable = VARIABLE.matcher(QUOTE_OR_COMMENT.matcher(sql).replaceAll("$1"));
        variable.find(); ) {
      if (!hasValue.test(variable.group(1))) {
        throw new IllegalArgumentException(
            variable.group()
                + " has no value. Run SET "
                + variable.group(1)
                + "=... first or, to keep it as text, SET spark.sql.variable.substitute=false.");
      }
    }
  }
}
