package envspark.jupyter;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.NearMatch;
import envspark.session.api.Cell;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a Jupyter cell's text. */
public final class CellMagics {
  private static final Pattern MAGIC =
      Pattern.compile("\\s*%%(envspark[\\w.]*|sql|[rR]|sparklyr)(?![\\w.])(.*)(?:\\r?\\n)?");

  private CellMagics() {}

  /** It is Python unless it starts with one of our cell magics. */
  public static Cell parse(String text) {
    Matcher head = MAGIC.matcher(text);
    if (!head.lookingAt()) {
      return Cell.of(Cell.Kind.PYSPARK, Map.of(), text);
    }
    Map<String, Cell.Kind> kinds =
        Map.of(
            "envspark.env",
            Cell.Kind.ENV,
            "envspark.session",
            Cell.Kind.SESSION,
            "sql",
            Cell.Kind.SQL,
            "r",
            Cell.Kind.R,
            "sparklyr",
            Cell.Kind.SPARKLYR);
    Cell.Kind kind = kinds.get(head.group(1).toLowerCase(Locale.ROOT));
    if (kind == null) {
      throw new EnvsparkException(
          "%%"
              + head.group(1)
              + " is not a cell of envspark. "
              + NearMatch.advice(head.group(1), kinds.keySet()));
    }
    String line = head.group(2).strip();
    if (kind == Cell.Kind.SESSION
        && Cell.COMMANDS.contains(line)
        && text.substring(head.end()).isBlank()) {
      return Cell.of(kind, Map.of(), line);
    }
    return Cell.of(kind, Cell.parseMagicOptions(line), text.substring(head.end()));
  }
}
