package envspark.zeppelin;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.NearMatch;
import envspark.session.Session;
import envspark.session.api.Cell;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewrites the paragraphs of a note for Zeppelin's own Spark, Python, R and shell interpreters as
 * envspark's. {@code envspark run} runs the result and {@code envspark convert} saves it, so the
 * two cannot differ. It uses none of Zeppelin's classes.
 */
public final class Translation {
  private static final String OURS = "envspark";

  /** Zeppelin's interpreters, by their group and name. */
  private static final Map<String, Cell.Kind> THEIRS =
      Map.ofEntries(
          Map.entry("spark.spark", Cell.Kind.SCALA),
          Map.entry("spark.pyspark", Cell.Kind.PYSPARK),
          Map.entry("spark.ipyspark", Cell.Kind.PYSPARK),
          Map.entry("spark.sql", Cell.Kind.SQL),
          Map.entry("spark.r", Cell.Kind.R),
          Map.entry("spark.ir", Cell.Kind.R),
          Map.entry("spark.conf", Cell.Kind.SESSION),
          Map.entry("python.python", Cell.Kind.PYSPARK),
          Map.entry("python.ipython", Cell.Kind.PYSPARK),
          Map.entry("python.conf", Cell.Kind.SESSION),
          Map.entry("r.r", Cell.Kind.R),
          Map.entry("r.ir", Cell.Kind.R),
          Map.entry("r.conf", Cell.Kind.SESSION),
          Map.entry("sh.sh", Cell.Kind.SH));

  /** What code prints in order to switch Zeppelin's display. */
  private static final Pattern DIRECTIVE =
      Pattern.compile("%(html|table|img|svg|angular|network|text)\\b");

  private final String group;
  private final Set<String> overridden;
  private final Map<String, String> settings = new LinkedHashMap<>();
  private final CondaPack condaPack;

  /** The languages that print directives. A function from any paragraph may do so in any other. */
  private final Set<Cell.Kind> directing = EnumSet.noneOf(Cell.Kind.class);

  /**
   * @param isOld whether the note is in the form of Zeppelin 0.8 and before, note.json
   * @param overridden the settings that a command line gives, whatever the note says
   */
  public Translation(JsonNode note, boolean isOld, Set<String> overridden) {
    this.overridden = overridden;
    group = defaultGroup(note, isOld);
    for (JsonNode paragraph : note.path("paragraphs")) {
      Head head = new Head(paragraph);
      Cell.Kind kind = THEIRS.get(qualified(head.name));
      if (kind == Cell.Kind.SESSION && isEnabled(paragraph)) {
        ConfLines.of(head.body).forEach(line -> settings.put(line.key, line.value));
      } else if (kind != null && DIRECTIVE.matcher(head.body).find()) {
        directing.add(kind);
      }
    }
    directing.removeAll(Set.of(Cell.Kind.SQL, Cell.Kind.SESSION));
    condaPack = new CondaPack(settings);
  }

  public static boolean isEnabled(JsonNode paragraph) {
    return paragraph.at("/config/enabled").asBoolean(true);
  }

  private static String defaultGroup(JsonNode note, boolean isOld) {
    String saved = note.path("defaultInterpreterGroup").asText("");
    if (!saved.isBlank()) {
      return usualName(saved);
    }
    // Zeppelin's own default is spark. A note without an id was written by some other program.
    boolean isZeppelins = isOld || note.has("id") || uses(note, "spark");
    return isZeppelins && !uses(note, OURS) ? "spark" : OURS;
  }

  /** Hortonworks' Zeppelin has the Spark interpreter under the name spark2. */
  private static String usualName(String name) {
    return name.replaceFirst("^spark2(?=\\.|$)", "spark");
  }

  private static boolean uses(JsonNode note, String group) {
    return note.path("paragraphs")
        .valueStream()
        .anyMatch(paragraph -> (new Head(paragraph).name + ".").startsWith(group + "."));
  }

  /** As in Zeppelin, a single word is first an interpreter of the default group, then a group. */
  private String qualified(String name) {
    if (name.contains(".")) {
      return name;
    } else if (name.isEmpty() || name.equals(OURS)) {
      String named = name.isEmpty() ? group : name;
      return Paragraphs.isProse(named) ? named : named + "." + named.replace(OURS, "pyspark");
    }
    boolean isOfGroup =
        group.equals(OURS)
            ? Arrays.stream(Cell.Kind.values()).anyMatch(kind -> nameOf(kind).equals(name))
            : THEIRS.containsKey(group + "." + name) || name.equals("sql");
    if (isOfGroup) {
      return group + "." + name;
    }
    return THEIRS.containsKey(name + "." + name)
        ? name + "." + name
        : name.endsWith("pyspark") ? "spark." + name : name;
  }

  private static String nameOf(Cell.Kind kind) {
    return kind.name().toLowerCase(Locale.ROOT);
  }

  /** An env cell for the archive that the note's settings ship by hand. */
  public Optional<Cell> environment() {
    return condaPack.archive().map(uri -> Cell.of(Cell.Kind.ENV, Map.of("archive", uri), ""));
  }

  public Paragraph of(JsonNode paragraph) {
    Head head = new Head(paragraph);
    String name = qualified(head.name);
    Cell.Kind kind = THEIRS.get(name);
    Paragraph result = new Paragraph(head.text);
    try {
      if (head.text.isBlank() || Paragraphs.isProse(name)) {
        return result;
      } else if (name.startsWith(OURS + ".")) {
        result.cell = Paragraphs.parse(head.text);
      } else if (kind != null) {
        translate(paragraph, head, kind, result);
      } else if (!head.body.isBlank()) { // Zeppelin does not run an empty paragraph either.
        result.refusals.add(unknown(head.name.isEmpty() ? group : name));
      }
    } catch (EnvsparkException refused) {
      result.refusals.add(String.valueOf(refused.getMessage()));
    }
    return result;
  }

  private static String unknown(String name) {
    Set<String> known = new TreeSet<>(THEIRS.keySet());
    known.addAll(List.of(OURS, "spark", "pyspark", "python", "sql", "sh"));
    return "%"
        + name
        + " is not an interpreter that envspark runs. "
        + (name.matches("(spark\\.)?dep")
            ? "List its packages in the setting spark.jars.packages."
            : NearMatch.nearest(name, known)
                .map(near -> "Did you mean %" + near + "?")
                .orElse("Rewrite the paragraph, or disable it."));
  }

  private void translate(JsonNode paragraph, Head head, Cell.Kind kind, Paragraph result) {
    Map<String, String> given = Cell.parseOptions(head.options);
    List<String> options = new ArrayList<>(given.isEmpty() ? List.of() : List.of(head.options));
    if (directing.contains(kind) && !given.containsKey("directives")) {
      options.add("directives=true");
    } else if (kind == Cell.Kind.SQL
        && Boolean.parseBoolean(settings.get(SparkConf.TRACE))
        && !given.containsKey("trace")) {
      options.add("trace=true");
    }
    result.text =
        head.indent
            + "%envspark."
            + nameOf(kind)
            + (options.isEmpty() ? "" : "(" + String.join(", ", options) + ")")
            + head.gap
            + (kind == Cell.Kind.SESSION
                ? new SparkConf(condaPack, overridden, result.notices, result.refusals)
                    .translate(head.body)
                : head.body);
    if (head.body.isBlank()) {
      return;
    }
    Cell cell = Paragraphs.parse(result.text).orElseThrow();
    result.cell = Optional.of(cell);
    refuseServersWork(paragraph, cell, result.refusals);
    if (kind == Cell.Kind.SH && CondaPack.COMMAND.matcher(head.body).find()) {
      result.notices.add(
          "It builds or packs an environment by hand. List those packages in the env paragraph, and delete these steps.");
    }
    Session.check(Paragraphs.forSession(cell));
  }

  /** Zeppelin's server may change a paragraph's text before any interpreter sees it. */
  private static void refuseServersWork(JsonNode paragraph, Cell cell, List<String> refusals) {
    String usual = cell.kind() == Cell.Kind.SQL ? "simple" : "native";
    String form = cell.options().getOrDefault("form", usual);
    if (!form.equalsIgnoreCase(usual)) {
      refusals.add("form=" + form + " works only in Zeppelin. Use z.input for a form in code.");
    }
    if (Boolean.parseBoolean(cell.options().get("injectCredentials"))) {
      refusals.add("injectCredentials works only in Zeppelin. Use z.password.");
    }
    // In older Zeppelins, ${name} was a form in a shell paragraph too.
    for (Map.Entry<String, JsonNode> saved : paragraph.at("/settings/forms").properties()) {
      if (cell.kind() == Cell.Kind.SH && cell.body().contains("${" + saved.getKey())) {
        refusals.add(
            "${"
                + saved.getKey()
                + "} was saved as a form, and bash would take it for a variable. Write $"
                + saved.getKey()
                + ", and set it in the script.");
      }
    }
  }

  /** One paragraph after the translation. */
  public static final class Paragraph {
    /** What is not supported, each with its remedy. */
    public final List<String> refusals = new ArrayList<>();

    /** What works otherwise than in Zeppelin. */
    public final List<String> notices = new ArrayList<>();

    private String text;
    private Optional<Cell> cell = Optional.empty();

    private Paragraph(String text) {
      this.text = text;
    }

    public String text() {
      return text;
    }

    /** Empty where there is nothing to run. */
    public Optional<Cell> cell() {
      return cell;
    }
  }

  /** A paragraph's text in its parts: {@code indent%name(options)gap body}. */
  private static final class Head {
    final String text;
    final String indent;
    final String name;
    final String options;
    final String gap;
    final String body;

    Head(JsonNode paragraph) {
      text = paragraph.path("text").asText("");
      Matcher head = Paragraphs.PARAGRAPH.matcher(text);
      boolean named = head.lookingAt();
      indent = named ? text.substring(0, head.start(1) - 1) : "";
      name = named ? usualName(head.group(1)) : "";
      options = named ? Objects.toString(head.group(2), "") : "";
      gap = named ? text.substring(Math.max(head.end(1), head.end(2) + 1), head.end()) : "\n";
      body = named ? text.substring(head.end()) : text;
    }
  }
}
