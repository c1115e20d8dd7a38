package envspark.zeppelin;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.NearMatch;
import envspark.session.api.Cell;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a paragraph's text. It uses none of Zeppelin's classes, so the command line can call it
 * too.
 */
public final class Paragraphs {
  /** A paragraph's start. Its groups are the interpreter's name and the options in brackets. */
  static final Pattern PARAGRAPH =
      Pattern.compile("\\s*%([\\w.-]+)(?:\\(((?:\"[^\"]*\"|[^)\"])*)\\))?[ \\t]*(?:\\r?\\n)?");

  /** Where an env paragraph's lock is, in its saved config. */
  public static final String LOCK = "envspark.lock";

  /** The note's form values have a copy of one lock, and under this name its paragraph's id. */
  public static final String LOCK_OWNER = "envspark.lock.paragraph";

  /** The options that Zeppelin acts on itself. */
  private static final String[] ZEPPELINS = {
    "saveAs", "form", "runAtBeginning", "isRecover", "injectCredentials"
  };

  private Paragraphs() {}

  /** The cell with only the options that are the session's. */
  public static Cell forSession(Cell cell) {
    return cell.without(ZEPPELINS);
  }

  /** Whether the interpreter of this name only displays its text. */
  static boolean isProse(String name) {
    return name.matches("(md|markdown|angular)(\\.(md|angular|ng))?");
  }

  /** Empty where the paragraph is prose. */
  public static Optional<Cell> parse(String text) {
    Matcher head = PARAGRAPH.matcher(text);
    if (!head.lookingAt()) {
      return Optional.of(Cell.of(Cell.Kind.PYSPARK, Map.of(), text));
    }
    String name = head.group(1);
    if (isProse(name)) {
      return Optional.empty();
    }
    Map<String, Cell.Kind> kinds = new HashMap<>(Map.of("envspark", Cell.Kind.PYSPARK));
    Arrays.stream(Cell.Kind.values())
        .forEach(kind -> kinds.put("envspark." + kind.name().toLowerCase(Locale.ROOT), kind));
    // Zeppelin lets a note leave out its default group's name.
    Cell.Kind kind = kinds.getOrDefault(name, kinds.get("envspark." + name));
    if (kind == null) {
      throw new EnvsparkException(
          "%"
              + name
              + " is not a paragraph of envspark. "
              + NearMatch.advice(name, kinds.keySet()));
    }
    return Optional.of(
        Cell.of(
            kind,
            Cell.parseOptions(Objects.toString(head.group(2), "")),
            text.substring(head.end())));
  }
}
