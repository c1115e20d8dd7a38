package envspark.session.diagnostics;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts the lines of cells into an executor's traceback. An executor has only their numbers. */
public final class CellSources {
  private static final Pattern BARE_FRAME =
      Pattern.compile("(?m)^  File \"(<.*>)\", line (\\d{1,9}), in .*$(?!\\n    )");

  private CellSources() {}

  /** The {@code cells} are lists of lines, by their names in Python. */
  public static String addTo(String traceback, JsonNode cells) {
    return BARE_FRAME
        .matcher(traceback)
        .replaceAll(
            frame -> {
              String line =
                  cells.path(frame.group(1)).path(Integer.parseInt(frame.group(2)) - 1).asText();
              return Matcher.quoteReplacement(
                  frame.group() + (line.isBlank() ? "" : "\n    " + line.strip()));
            });
  }
}
