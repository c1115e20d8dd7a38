package envspark.session.diagnostics;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Explains a column whose values are not of its schema's type. Spark converts none of the values
 * that an R function returns, and reports them by their Java classes.
 */
final class ColumnTypes {
  private static final Pattern IN_SPARK_4 =
      Pattern.compile(
          "The external type (?<given>\\S+) is not valid for the type \"(?<wanted>[^\"]+)\"");
  private static final Pattern IN_SPARK_3 =
      Pattern.compile("(?<given>\\S+) is not a valid external type for schema of (?<wanted>\\S+)");

  /** For an array of numbers or booleans, the code that Spark generates fails without a check. */
  private static final Pattern IN_ARRAY =
      Pattern.compile(
          "ClassCastException: (?:class )?\\[([DIZ]) cannot be cast to .*\\R.*serializefromobject");

  private static final Map<String, String> ELEMENTS =
      Map.of("D", "double", "I", "int", "Z", "boolean");

  /** Only some of the reports have the expression that reads the column. */
  private static final Pattern COLUMN =
      Pattern.compile("the expression \"getexternalrowfield\\(.*?\\), \\d+, (.+?)\\)\"");

  /** By Java's classes, the types that R has. */
  private static final Map<String, String> GIVEN =
      Map.of(
          "java.lang.Integer", "int",
          "java.lang.Double", "double",
          "java.lang.String", "string",
          "java.lang.Boolean", "boolean",
          "java.sql.Date", "date",
          "java.sql.Timestamp", "timestamp");

  /** By Spark's types, how R makes one. */
  private static final Map<String, String> MADE_BY =
      Map.of(
          "int", "as.integer(), or write 1L for 1",
          "double", "as.numeric()",
          "float", "as.numeric()",
          "string", "as.character()",
          "boolean", "as.logical()",
          "date", "as.Date()",
          "timestamp", "as.POSIXct()");

  private ColumnTypes() {}

  /** Empty unless the report is of such a column. */
  static Optional<String> explain(String report) {
    Matcher array = IN_ARRAY.matcher(report);
    if (array.find()) {
      return Optional.of(
          "An array column was given elements of another type than its schema has.\nDeclare it as array<"
              + ELEMENTS.get(array.group(1))
              + ">, or convert the elements.");
    }
    Matcher types = IN_SPARK_4.matcher(report);
    if (!types.find() && !types.usePattern(IN_SPARK_3).reset().find()) {
      return Optional.empty();
    }
    String wanted = types.group("wanted").toLowerCase(Locale.ROOT);
    String javaClass = types.group("given");
    String given = javaClass.startsWith("[") ? "array<...>" : GIVEN.get(javaClass);
    if (given == null) {
      return Optional.empty();
    }
    Matcher column = COLUMN.matcher(report);
    return Optional.of(
        (column.find() ? "Column " + column.group(1) : "A column")
            + " is "
            + wanted
            + " in its schema, and was given a value of type "
            + given
            + ".\nDeclare it as "
            + given
            + (MADE_BY.containsKey(wanted)
                ? ". Or, in R, convert it with " + MADE_BY.get(wanted) + "."
                : ", and cast it afterwards."));
  }
}
