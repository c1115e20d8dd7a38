package envspark.zeppelin;

import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** Splits a {@code %spark.conf} paragraph, which Zeppelin reads as a Java properties file. */
final class ConfLines {
  private ConfLines() {}

  /** Together their texts are the whole {@code body}. */
  static List<Line> of(String body) {
    List<Line> lines = new ArrayList<>();
    StringBuilder text = new StringBuilder();
    for (String piece : body.split("(?<=\n)", -1)) {
      boolean isComment = text.length() == 0 && piece.matches("(?s)\\s*[#!].*");
      text.append(piece);
      // An odd number of backslashes at the end joins the next line to this one.
      if (isComment || !piece.matches("(?s).*(?<!\\\\)(\\\\\\\\)*\\\\\r?\n")) {
        lines.add(new Line(text.toString()));
        text.setLength(0);
      }
    }
    return lines;
  }

  /** One setting, or else a comment or a blank line, whose key is empty. */
  static final class Line {
    /** As it was written, with its line break. */
    final String text;

    final String key;
    final String value;

    private Line(String text) {
      Properties read = new Properties();
      try {
        read.load(new StringReader(text));
      } catch (IOException | IllegalArgumentException e) {
        throw new EnvsparkException(
            "'" + text.strip() + "' cannot be read. Write each backslash twice.", e);
      }
      String name = read.stringPropertyNames().stream().findAny().orElse("");
      this.text = text;
      key = name.strip();
      value = read.getProperty(name, "").strip();
    }

    /** The line of a session paragraph with this setting. It is this one, if that says the same. */
    String as(String newKey, String newValue) {
      String[] plainly = text.strip().split("\\s*=\\s*|\\s+", 2);
      return List.of(plainly).equals(List.of(newKey, newValue))
          ? text
          : newKey + " " + newValue + text.replaceFirst("(?s).*?(\r?\n|)\\z", "$1");
    }

    String asComment() {
      return text.replaceAll("(?m)^", "# ");
    }
  }
}
