package envspark.jupyter;

import envspark.packer.support.EnvsparkException;
import envspark.session.api.Cell;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Translates the cells of a notebook that Databricks has exported. */
final class Databricks {
  /** The key of a notebook's metadata that marks an export. */
  static final String METADATA = "application/vnd.databricks.v1+notebook";

  /** Translates only what has no other meaning in Jupyter. */
  static final Databricks UNKNOWN_ORIGIN = new Databricks(false, Cell.Kind.R, false);

  /** The code may begin on the magic's own line. */
  private static final Pattern MAGIC =
      Pattern.compile(
          "\\s*+%(sql|r|scala|python|py|sh|md-sandbox|md|skip|fs|restart_python)(?!\\S)[ \\t]*+(\\r?\\n)?",
          Pattern.CASE_INSENSITIVE);

  private static final Pattern RUN =
      Pattern.compile("\\s*+%run\\s++(?:\"([^\"]+)\"|(\\S+))\\s*+(.*)", Pattern.DOTALL);

  /** An indented use may never be reached, as in code that also runs outside Databricks. */
  private static final Pattern UTILITY =
      Pattern.compile("(?m)^(?!\\s|//)[^#\"'\\n]*?\\bdbutils\\.(\\w+)");

  private static final Pattern DEFINES_UTILITIES =
      Pattern.compile("\\bdbutils\\s*=(?!=)|\\bimport\\b.*\\bdbutils\\b");

  private static final Map<String, String> INSTEAD =
      Map.of(
          "fs", "For files, use 'hdfs dfs' in a %sh cell, or the language's own functions.",
          "widgets", "Use a cell tagged 'parameters' with 'envspark run -p', or z.input().",
          "secrets", "Read the secret from an environment variable or a file.",
          "notebook", "Start a cell with %run and the other notebook's path.",
          "library", "Use %pip install, which needs no restart.");

  private final boolean isExport;
  private final Cell.Kind r;
  private final boolean refusesUtilities;

  private Databricks(boolean isExport, Cell.Kind r, boolean refusesUtilities) {
    this.isExport = isExport;
    this.r = r;
    this.refusesUtilities = refusesUtilities;
  }

  /** For a notebook with this {@code code}, whose R cells are of the kind {@code r}. */
  static Databricks export(Cell.Kind r, List<String> code) {
    return new Databricks(
        true, r, code.stream().noneMatch(text -> DEFINES_UTILITIES.matcher(text).find()));
  }

  /** Empty unless the {@code text} starts with one of Databricks' magics. */
  Optional<List<Cell>> translate(String text) {
    Matcher head = MAGIC.matcher(text);
    if (!head.lookingAt()) {
      return Optional.empty();
    }
    String body = text.substring(head.end());
    switch (head.group(1).toLowerCase(Locale.ROOT)) {
      case "sql":
        // Elsewhere, a query on the magic's line is the line magic within a Python cell.
        return isExport || head.group(2) != null ? one(Cell.Kind.SQL, body) : Optional.empty();
      case "r":
        return one(r, body);
      case "scala":
        return one(Cell.Kind.SCALA, body);
      case "python":
      case "py":
        return one(Cell.Kind.PYSPARK, body);
      case "sh":
        // Only with -e does the script's exit status fail the cell.
        String strict = body.replaceFirst("^-e(?!\\S)\\s*", "");
        if (strict.startsWith("-")) {
          throw new EnvsparkException(
              "%sh takes only -e, and not "
                  + strict.split("\\s", 2)[0]
                  + ". Use 'set' on the next line.");
        }
        return one(Cell.Kind.SH, strict.equals(body) ? "trap 'exit 0' EXIT\n" + body : strict);
      case "fs":
        throw new EnvsparkException("%fs is not supported. " + INSTEAD.get("fs"));
      case "restart_python":
        throw new EnvsparkException(
            "%restart_python is not supported. Remove it: %pip install needs no restart.");
      default:
        return Optional.of(List.of());
    }
  }

  private static Optional<List<Cell>> one(Cell.Kind kind, String body) {
    return Optional.of(List.of(Cell.of(kind, Map.of(), body)));
  }

  /** The Markdown of a code cell that starts with %md. */
  static Optional<String> prose(String text) {
    Matcher head = MAGIC.matcher(text);
    return head.lookingAt() && head.group(1).matches("(?i)md.*")
        ? Optional.of(text.substring(head.end()))
        : Optional.empty();
  }

  /** Databricks' %run names a notebook without its extension. Any other text stays as it is. */
  String withNotebookFile(String text) {
    Matcher run = RUN.matcher(text);
    if (!isExport || !run.matches()) {
      return text;
    } else if (!run.group(3).isEmpty()) {
      throw new EnvsparkException(
          "%run takes only a notebook's path, and not '"
              + run.group(3).strip()
              + "'. Set those values as variables in the cell above.");
    }
    String path = run.group(1) != null ? run.group(1) : run.group(2);
    return "%run \"" + path.replaceFirst("\\.ipynb$", "") + ".ipynb\"";
  }

  void refuseUtilities(Cell cell) {
    Matcher use = UTILITY.matcher(cell.body());
    if (refusesUtilities && cell.kind() != Cell.Kind.SQL && use.find()) {
      throw new EnvsparkException(
          "dbutils."
              + use.group(1)
              + " exists only in Databricks. "
              + INSTEAD.getOrDefault(use.group(1), "Remove it."));
    }
  }
}
