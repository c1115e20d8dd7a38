package envspark.jupyter;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.NearMatch;
import envspark.session.api.Cell;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a Jupyter cell's text. */
final class CellMagics {
  private static final Map<String, Cell.Kind> KINDS =
      Map.of(
          "envspark.env",
          Cell.Kind.ENV,
          "envspark.session",
          Cell.Kind.SESSION,
          "envspark.sh",
          Cell.Kind.SH,
          "sql",
          Cell.Kind.SQL,
          "r",
          Cell.Kind.R,
          "sparklyr",
          Cell.Kind.SPARKLYR,
          "scala",
          Cell.Kind.SCALA);

  /** Comments may come first, and Zeppelin's single % works too. A ? asks Python for help. */
  private static final Pattern MAGIC =
      Pattern.compile(
          "(?:\\s*+#.*+)*+\\s*+(?:%%?(envspark[\\w.]*+)|%%(sql|[rR]|sparklyr|scala))(?![\\w.?])(.*)(?:\\r?\\n)?");

  private static final Pattern ANOTHER =
      Pattern.compile("(?m)^(%%?envspark[\\w.]*|%%(sql|r|sparklyr|scala)\\b)");

  private static final Pattern R_FLAGS =
      Pattern.compile("(?<!\\S)(-[io]|--(in|out)put)\\s+[^\\s,]++(\\s*,\\s*[^\\s,]++)*+");

  private CellMagics() {}

  /** It is Python unless it starts with one of our cell magics. */
  static Cell parse(String text) {
    return parse(text, Cell.Kind.PYSPARK);
  }

  /** A text without a magic is of the {@code plain} kind. Magics other than ours are IPython's. */
  static Cell parse(String text, Cell.Kind plain) {
    Matcher head = MAGIC.matcher(text);
    if (!head.lookingAt()) {
      return Cell.of(
          text.stripLeading().startsWith("%") ? Cell.Kind.PYSPARK : plain, Map.of(), text);
    }
    String name = Objects.toString(head.group(1), head.group(2));
    Cell.Kind kind = kind(name);
    String line = head.group(3).strip();
    String body = text.substring(head.end());
    Matcher another = ANOTHER.matcher(body);
    if ((kind == Cell.Kind.ENV || kind == Cell.Kind.SESSION) && another.find()) {
      throw new EnvsparkException(
          another.group()
              + " starts a new cell. Move that line and all below it into one of their own.");
    } else if (kind == Cell.Kind.SESSION && line.matches("\\w+") && body.isBlank()) {
      return Cell.of(kind, Map.of(), line);
    }
    Matcher flags = R_FLAGS.matcher(line);
    // The session reads these from the code's first line, which is where Zeppelin leaves them.
    return (kind == Cell.Kind.R || kind == Cell.Kind.SPARKLYR) && flags.find()
        ? Cell.of(
            kind,
            Cell.parseMagicOptions(flags.replaceAll(" ")),
            flags.reset().results().map(MatchResult::group).collect(joining(" ")) + "\n" + body)
        : Cell.of(kind, Cell.parseMagicOptions(line), body);
  }

  /** The text that {@link #parse} reads as this cell. */
  static String write(Cell cell, Cell.Kind plain) {
    if (cell.kind() == plain && cell.options().isEmpty()) {
      return cell.body();
    }
    String name =
        KINDS.keySet().stream()
            .filter(one -> KINDS.get(one) == cell.kind())
            .findAny()
            .orElse("envspark.pyspark");
    String options =
        cell.options().entrySet().stream()
            .map(
                one ->
                    " " + one.getKey() + "=" + one.getValue().replaceFirst(".*[\\s,].*", "\"$0\""))
            .sorted()
            .collect(joining());
    return "%%" + name + options + (cell.body().isEmpty() ? "" : "\n" + cell.body());
  }

  private static Cell.Kind kind(String name) {
    String own =
        name.toLowerCase(Locale.ROOT).replaceFirst("^envspark\\.(?=(sql|r|sparklyr|scala)$)", "");
    Cell.Kind kind = own.matches("envspark(\\.pyspark)?") ? Cell.Kind.PYSPARK : KINDS.get(own);
    if (kind == null) {
      throw new EnvsparkException(
          "%%" + name + " is not a cell of envspark. " + NearMatch.advice(name, KINDS.keySet()));
    }
    return kind;
  }

  /** The magics that a cell's {@code start} could be the beginning of. */
  static List<String> completing(String start) {
    return KINDS.keySet().stream()
        .map(name -> "%%" + name)
        .filter(magic -> start.startsWith("%%") && magic.startsWith(start))
        .sorted()
        .collect(toList());
  }
}
