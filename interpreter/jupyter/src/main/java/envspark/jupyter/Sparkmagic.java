package envspark.jupyter;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Translates the magics of sparkmagic's kernels, and those that EMR adds. The Python that it writes
 * calls {@code envspark_local}, which the worker's {@code local.py} provides.
 */
final class Sparkmagic {
  /** Every %%configure has this id, because each replaces all the settings of the last. */
  static final String CONFIGURE_ID = "%%configure";

  private static final Pattern MAGIC =
      Pattern.compile(
          "\\s*+(?:%%(?=configure|spark|pretty|display|pyspark|scalaspark|rspark|sql[ \\t]+-)"
              + "|%%?(?=info|logs|help|cleanup|local|send_to_spark))(\\w++)(?![.?])(.*)(?:\\r?\\n)?");

  private static final Pattern MATPLOT =
      Pattern.compile("(?m)^([ \\t]*)%matplot[ \\t]+([\\w.]+)[ \\t]*$");

  private static final Pattern UNSUPPORTED =
      Pattern.compile(
          "(?m)^(?:%%?(delete|manage_spark|spark|execute_notebook|u?mount_workspace_dir"
              + "|generate_s3_download_url)|%(table|json)|%(?:re)?load_ext +(sparkmagic))\\b");

  private static final String BEGIN_LOCAL = "envspark_local.begin()\n";
  private static final int DEFAULT_ROWS = 2500;

  private final Cell.Kind plain;

  Sparkmagic(Cell.Kind plain) {
    this.plain = plain;
  }

  /** Empty unless the {@code text} starts with one of these magics. */
  Optional<List<Cell>> translate(String text, boolean sparkIsUsed, Consumer<String> notices) {
    Matcher head = MAGIC.matcher(text);
    if (!head.lookingAt()) {
      return Optional.empty();
    }
    String magic = head.group(1);
    String line = head.group(2);
    String body = text.substring(head.end());
    if (magic.matches("info|logs|help|cleanup|send_to_spark") && !body.isBlank()) {
      throw new EnvsparkException(
          "%%" + magic + " takes nothing below it. Move those lines to a cell of their own.");
    } else if (magic.matches("info|logs|help|pretty|display|pyspark|scalaspark|rspark")) {
      MagicFlags unused = new MagicFlags(magic, line);
    }
    switch (magic) {
      case "configure":
        return Optional.of(configure(line, body, sparkIsUsed, notices));
      case "info":
        return one(Cell.Kind.SESSION, "status");
      case "logs":
        return one(Cell.Kind.SESSION, "logs");
      case "cleanup":
        if (!new MagicFlags(magic, line, "-f --force").has('f')) {
          throw new EnvsparkException(
              "%%cleanup ends this notebook's application, and clears its variables. Add -f to do that.");
        }
        return one(Cell.Kind.SESSION, "stop");
      case "help":
        notices.accept(
            "%%help: of sparkmagic's magics, envspark has %%configure, %%info, %%logs, %%cleanup, %%sql, %%spark, %%local, %%send_to_spark, %%pretty and %matplot. docs/from-sparkmagic.md describes them.");
        return Optional.of(List.of());
      case "local":
        String code = text.substring(head.end(1)).stripLeading();
        // A cell magic must stay the first line.
        return one(Cell.Kind.PYSPARK, code.startsWith("%%") ? code : BEGIN_LOCAL + code);
      case "send_to_spark":
        return Optional.of(sendToSpark(line));
      case "sql":
        return Optional.of(List.of(sql(line, body)));
      case "spark":
        return Optional.of(spark(line, body));
      case "pretty":
        if (plain == Cell.Kind.PYSPARK) {
          return one(plain, "envspark_local.show_as_tables()\n" + body);
        }
        notices.accept("%%pretty: only Python's show() becomes a table. Here, use z.show(df).");
        return one(plain, body);
      case "display":
        String call = plain == Cell.Kind.PYSPARK ? "display(\n%s\n)" : "z.show({\n%s\n})";
        return one(plain, call.replace("%s", body.strip()));
      case "pyspark":
        return one(Cell.Kind.PYSPARK, body);
      case "scalaspark":
        return one(Cell.Kind.SCALA, body);
      case "rspark":
        return one(Cell.Kind.R, body);
      default: // Such as %%sparklyr, which only begins like one of these.
        return Optional.empty();
    }
  }

  /** Rewrites the line magics within a Python cell, and refuses those that have no equal here. */
  static Cell withoutLivyMagics(Cell cell) {
    if (cell.kind() != Cell.Kind.PYSPARK) {
      return cell;
    }
    Matcher unsupported = UNSUPPORTED.matcher(cell.body());
    if (unsupported.find()) {
      throw new EnvsparkException(
          unsupported.group() + " is not supported. " + remedy(unsupported.group()));
    }
    return Cell.of(
        cell.kind(), cell.options(), MATPLOT.matcher(cell.body()).replaceAll("$1$2.show()"));
  }

  private static String remedy(String magic) {
    if (magic.endsWith("execute_notebook")) {
      return "Start a cell with %run and the notebook's path.";
    } else if (magic.endsWith("workspace_dir")) {
      return "Python runs in the notebook's folder, and an env cell's code= ships modules.";
    } else if (magic.endsWith("download_url")) {
      return "Use S3's own client.";
    } else if (magic.matches("%(table|json)")) {
      return "Use display().";
    }
    return "There is no Livy here: the notebook has one application, which plain cells use and %%cleanup -f ends.";
  }

  static boolean isLocal(Cell cell) {
    return cell.body().startsWith(BEGIN_LOCAL);
  }

  private static Optional<List<Cell>> one(Cell.Kind kind, String body) {
    return Optional.of(List.of(cell(kind, body)));
  }

  private static Cell cell(Cell.Kind kind, String body) {
    return withoutLivyMagics(Cell.of(kind, Map.of(), body));
  }

  private static List<Cell> configure(
      String line, String body, boolean sparkIsUsed, Consumer<String> notices) {
    boolean force = new MagicFlags("configure", line, "-f --force").has('f');
    Cell settings = cell(Cell.Kind.SESSION, LivySettings.read(body, notices)).withId(CONFIGURE_ID);
    return force && sparkIsUsed
        ? List.of(cell(Cell.Kind.SESSION, "stop"), settings)
        : List.of(settings);
  }

  private static MagicFlags fetchFlags(String magic, String line, String... more) {
    List<String> known =
        new ArrayList<>(
            List.of(
                "-o --output",
                "-n --maxrows",
                "-m --samplemethod",
                "-r --samplefraction",
                "-c --coerce"));
    known.addAll(List.of(more));
    return new MagicFlags(magic, line, known.toArray(new String[0]));
  }

  /** The Python that makes a pandas frame of the Spark {@code frame}. */
  private static String fetch(String frame, MagicFlags flags) {
    boolean sample = flags.get('m', "take|sample", "take or sample").orElse("").equals("sample");
    String fraction =
        flags.get('r', "0?\\.\\d+|0\\.?|1(\\.0*)?", "a fraction from 0 to 1").orElse("0.1");
    boolean coerce =
        flags
            .get('c', "(?i)yes|true|t|y|1|no|false|f|n|0", "True or False")
            .orElse("true")
            .matches("(?i)[yt1].*");
    int rows = flags.number('n').orElse(DEFAULT_ROWS);
    return "envspark_local.fetch("
        + frame
        + (sample ? ".sample(fraction=" + Double.parseDouble(fraction) + ")" : "")
        + (rows < 0 ? "" : ".limit(" + rows + ")")
        + flags.variable('o').map(name -> ", name=\"" + name + "\"").orElse("")
        + (coerce ? "" : ", coerce=False")
        + ")";
  }

  private static Cell sql(String line, String query) {
    MagicFlags flags = fetchFlags("sql", line, "-q --quiet");
    // JSON's escapes are Python's too. The lines stay lines, for whoever reads a converted cell.
    List<String> lines = new ArrayList<>();
    for (String quoted : query.strip().split("\n", -1)) {
      String json = Json.of(quoted).toString();
      lines.add(json.substring(1, json.length() - 1));
    }
    String fetch = fetch("spark.sql(\"\"\"" + String.join("\n", lines) + "\"\"\")", flags);
    int rows = flags.number('n').orElse(0);
    if (rows > 0 && rows < 1_000_000 && "oqmc".chars().noneMatch(one -> flags.has((char) one))) {
      return Cell.of(Cell.Kind.SQL, Map.of("limit", Integer.toString(rows)), query);
    }
    return Cell.of(Cell.Kind.PYSPARK, Map.of(), fetch + (flags.has('q') ? ";" : ""));
  }

  private List<Cell> spark(String line, String body) {
    MagicFlags flags = fetchFlags("spark", line);
    String name = flags.variable('o').orElse("");
    String fetch = fetch(plain == Cell.Kind.PYSPARK ? name : "z.get(\"" + name + "\")", flags);
    List<Cell> cells = new ArrayList<>();
    if (!body.isBlank()) {
      cells.add(cell(plain, body));
    }
    if (!name.isEmpty()) {
      if (plain != Cell.Kind.PYSPARK) {
        cells.add(cell(plain, "z.put(\"" + name + "\", " + name + ")"));
      }
      cells.add(cell(Cell.Kind.PYSPARK, fetch + ";"));
    }
    return cells;
  }

  private List<Cell> sendToSpark(String line) {
    MagicFlags flags =
        new MagicFlags(
            "send_to_spark", line, "-i --input", "-t --vartype", "-n --varname", "-m --maxrows");
    String input =
        flags
            .variable('i')
            .orElseThrow(
                () -> new EnvsparkException("%%send_to_spark needs -i and a variable's name."));
    String name = flags.variable('n').orElse(input);
    boolean frame = flags.get('t', "(?i)str|df", "str or df").orElse("").equalsIgnoreCase("df");
    int rows = flags.number('m').filter(number -> number != 0).orElse(DEFAULT_ROWS);
    String value =
        frame
            ? "envspark_local.spark_frame(\"" + input + "\", rows=" + rows + ")"
            : "envspark_local.text(\"" + input + "\")";
    if (plain == Cell.Kind.PYSPARK) {
      return List.of(cell(plain, name + " = " + value));
    }
    String get = "z.get(\"" + name + "\")";
    String type = frame ? "org.apache.spark.sql.DataFrame" : "String";
    return List.of(
        cell(Cell.Kind.PYSPARK, "z.put(\"" + name + "\", " + value + ")"),
        cell(
            plain,
            plain == Cell.Kind.SCALA
                ? "val " + name + " = " + get + ".asInstanceOf[" + type + "]"
                : name + " <- " + get));
  }
}
