package envspark.launch;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Adds options of ours to a JVM without overruling the site's. Going first is not enough for that,
 * since Java reads some variables before any command line, and refuses to start with two
 * collectors.
 */
public final class JavaOptions {
  /** Every JVM takes options from these variables by itself. */
  private static final List<String> READ_BY_JAVA =
      List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

  /** Each matches the options that decide one matter together. */
  private static final List<Pattern> MATTERS =
      List.of(
          Pattern.compile("-XX:[+-]Use\\w+GC\\b"),
          Pattern.compile("-XX:[+-]?(Tier|CompileThreshold|CompilationMode)|-X(int|comp)\\b"),
          Pattern.compile("-Xshare:|-XX:(SharedArchiveFile|AOT)"));

  private JavaOptions() {}

  /** Adds to a {@code variable} those of the options on which the site has not decided. */
  public static void addDefaults(
      Map<String, String> variables, String variable, String... options) {
    String own = variables.getOrDefault(variable, "");
    String sites = own + " " + inVariables(name -> variables.getOrDefault(name, ""));
    variables.put(variable, before(own, sites, options));
  }

  /** The options that a JVM takes from these variables by itself. */
  static String inVariables(UnaryOperator<String> variables) {
    return READ_BY_JAVA.stream().map(variables).collect(joining(" "));
  }

  /** Puts before a {@code line} those of the options that the {@code sites} options leave open. */
  static String before(String line, String sites, String... options) {
    String ours =
        Arrays.stream(options)
            .filter(option -> !decides(sites, option))
            .map(JavaOptions::quote)
            .collect(joining(" "));
    return (ours + " " + line).strip();
  }

  /** Whether the {@code sites} options have a word on the matter of this {@code option}. */
  static boolean decides(String sites, String option) {
    String name = option.replaceAll("(?s)^-XX:[+-]?|(?<==).*", "");
    return sites.contains(name)
        || MATTERS.stream()
            .anyMatch(matter -> matter.matcher(option).lookingAt() && matter.matcher(sites).find());
  }

  /** As Spark reads a line of options. */
  public static String quote(String option) {
    return option.matches("[\\w:+=./-]+")
        ? option
        : '"' + option.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
