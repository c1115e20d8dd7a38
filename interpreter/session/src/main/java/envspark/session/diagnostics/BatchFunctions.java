package envspark.session.diagnostics;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the cause where Python's foreachBatch has raised an error. That function runs on the
 * driver, and its traceback holds the whole report of any job that failed in it.
 */
public final class BatchFunctions {
  private static final String TRACEBACK = "Traceback (most recent call last):";
  private static final String CALLBACK = "raised by the Python Proxy. Return Message: " + TRACEBACK;
  private static final Pattern OTHER_FRAME =
      Pattern.compile(
          "  File \"[^\"]*/(py4j|pyspark(\\.zip)?|envspark_worker)/.*|.*envspark_compat.py\", line.*");
  private static final Pattern SPARKS_ERROR =
      Pattern.compile("(?m)^(py4j\\.protocol|pyspark\\.[\\w.]+)\\.(?=\\w+: )");
  private static final Pattern JVM_PART =
      Pattern.compile("(?m)^(\\tat |=== Streaming Query ===|JVM stacktrace:| SQLSTATE: )");

  private BatchFunctions() {}

  /** Any other report, and that of a job in the function, is left to {@code others}. */
  public static String explain(String report, UnaryOperator<String> others) {
    int start = report.indexOf(CALLBACK);
    if (start < 0) {
      return others.apply(report);
    }
    String traceback = report.substring(start + CALLBACK.length());
    Matcher end = JVM_PART.matcher(traceback);
    String own = end.find() ? traceback.substring(0, end.start()) : traceback;
    Matcher sparks = SPARKS_ERROR.matcher(own);
    if (sparks.find()) {
      String cause = others.apply(own.substring(sparks.end()));
      return cause + "\n\nCalled from foreachBatch:\n" + ownLines(own.substring(0, sparks.start()));
    }
    return String.join(
            "\n", "In foreachBatch:", TRACEBACK, ownLines(own), FailureExplainer.remedy(own))
        .strip();
  }

  private static String ownLines(String traceback) {
    List<String> kept = new ArrayList<>();
    boolean other = false;
    for (String line : traceback.replaceFirst("^\\R", "").split("\\R", -1)) {
      other = line.startsWith("    ") ? other : OTHER_FRAME.matcher(line).matches();
      if (!other) {
        kept.add(line);
      }
    }
    return String.join("\n", kept).stripTrailing();
  }
}
