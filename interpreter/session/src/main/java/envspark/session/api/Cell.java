package envspark.session.api;

import com.google.auto.value.AutoValue;
import envspark.packer.support.EnvsparkException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A paragraph or cell: its kind, the options on its first line, and the rest. */
@AutoValue
public abstract class Cell {
  /** What a cell holds. */
  public enum Kind {
    ENV,
    SESSION,
    PYSPARK,
    SQL,
    SH,
    R,
    SPARKLYR,
    SCALA
  }

  /** What a session cell can hold in place of settings. */
  public static final Set<String> COMMANDS = Set.of("status", "logs", "doctor", "restart", "stop");

  private static final Pattern OPTION =
      Pattern.compile("\\s*([\\w.-]+)\\s*(?:=\\s*(?:\"([^\"]*)\"|([^,\"]*?)))?\\s*(?:,|$)");

  Cell() {}

  public abstract Kind kind();

  public abstract Map<String, String> options();

  public abstract String body();

  /** The same for each run of one paragraph, also after an edit; empty if the host has none. */
  public abstract String id();

  /** For an env cell, the lock that was saved with it; else empty. */
  public abstract String lock();

  public final boolean isCommand() {
    return kind() == Kind.SESSION && COMMANDS.contains(body().strip());
  }

  public final Cell withId(String id) {
    return new AutoValue_Cell(kind(), options(), body(), id, lock());
  }

  public final Cell withLock(String lock) {
    return new AutoValue_Cell(kind(), options(), body(), id(), lock);
  }

  public final Cell with(String name, String value) {
    Map<String, String> all = new HashMap<>(options());
    all.put(name, value);
    return new AutoValue_Cell(kind(), Map.copyOf(all), body(), id(), lock());
  }

  public final Cell without(String... names) {
    Map<String, String> kept = new HashMap<>(options());
    kept.keySet().removeAll(List.of(names));
    return new AutoValue_Cell(kind(), Map.copyOf(kept), body(), id(), lock());
  }

  /** An env cell without the options that count for one run only. */
  public final Cell lasting() {
    return without("update", "restart");
  }

  public static Cell of(Kind kind, Map<String, String> options, String body) {
    return new AutoValue_Cell(kind, Map.copyOf(options), body, "", "");
  }

  /**
   * Reads what follows a cell magic: options in brackets, or without them, with spaces between
   * them.
   */
  public static Map<String, String> parseMagicOptions(String text) {
    String line = text.strip();
    return parseOptions(
        line.startsWith("(") && line.endsWith(")")
            ? line.substring(1, line.length() - 1)
            : line.replaceAll("(?<![,=\\s])\\s+(?![,=\\s])(?=([^\"]*\"[^\"]*\")*[^\"]*$)", ","));
  }

  /** Reads {@code a=1, b="x, y", c}, where a name alone stands for itself. */
  public static Map<String, String> parseOptions(String text) {
    Map<String, String> options = new HashMap<>();
    Matcher option = OPTION.matcher(text);
    for (int at = 0; !text.substring(at).isBlank(); at = option.end()) {
      if (!option.region(at, text.length()).lookingAt()) {
        throw new EnvsparkException(
            "The options ("
                + text
                + ") cannot be read. Write name=value, with commas between them.");
      }
      String value = option.group(2) != null ? option.group(2) : option.group(3);
      options.put(option.group(1), value != null ? value : option.group(1));
    }
    return options;
  }
}
