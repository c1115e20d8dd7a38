package envspark.driver.repl;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes what Scala's interpreter says of a cell fit for a notebook. */
final class Reports {
  /** Scala 2.12 counts the lines of the code that it has wrapped the cell in. */
  private static final Pattern POSITION =
      Pattern.compile("(?m)^<console>:\\d+: (.*\\n(?:(?!<console>).*\\n)*?)(.*)\\n( *\\^)$");

  private static final Pattern NOISE =
      Pattern.compile(
          "\\s+at (\\S+/)?(org\\.apache\\.spark|scala|java|jdk|sun|envspark)\\..*"
              + "|\\s+at .*\\((<console>|Unknown Source).*"
              + "|\\s+\\.\\.\\. \\d+ (more|elided).*|Driver stacktrace:.*|.*OriginalTryStackTrace.*");

  private static final Pattern DEATH =
      Pattern.compile(
          "ExecutorLostFailure|OutOf\\w*MemoryError: |Not enough memory to|bigger than spark.driver.maxResultSize"
              + "|SparkContext was shut down|cancellation of all jobs");

  private Reports() {}

  /** Other failures keep the frames of the user's libraries, which the session would drop. */
  static boolean tellsOfADeath(String report) {
    return DEATH.matcher(report).find();
  }

  /** Removes the counts of warnings, whose advice is for commands of Scala's own shell. */
  static String withoutCounts(String report) {
    return report.replaceAll("(?m)^warning: .*for details, enable `:setting.*\n", "");
  }

  /** Gives messages the numbers of the cell's own lines, as Scala 2.13 does. */
  static String withCellsLines(String report, String code) {
    List<String> lines = new ArrayList<>();
    for (String line : code.split("\r?\n", -1)) {
      lines.add(line.trim());
    }
    StringBuffer result = new StringBuffer();
    Matcher message = POSITION.matcher(report);
    while (message.find()) {
      int at = lines.indexOf(message.group(2).trim());
      // Where the cell has that line twice, the quoted line is all that can be said.
      boolean isKnown = at >= 0 && at == lines.lastIndexOf(message.group(2).trim());
      message.appendReplacement(result, (isKnown ? "On line " + (at + 1) + ": " : "") + "$1$2\n$3");
    }
    return message.appendTail(result).toString();
  }

  /** Leaves an exception's messages, and the frames of libraries that the user has added. */
  static List<String> withoutSparksFrames(String report) {
    List<String> lines =
        new ArrayList<>(
            Arrays.asList(
                report
                    .replace(RunningCell.ExitRefused.class.getName() + ": ", "")
                    .split("\n", -1)));
    lines.removeIf(line -> line.trim().isEmpty() || NOISE.matcher(line).matches());
    return lines;
  }
}
