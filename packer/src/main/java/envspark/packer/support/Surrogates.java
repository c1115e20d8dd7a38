package envspark.packer.support;

import java.util.regex.Pattern;

/**
 * Makes text fit for UTF-8, which has no form for half of a surrogate pair. Python makes such
 * halves of the bytes of a file's name that it cannot decode.
 */
public final class Surrogates {
  /** A pattern reads a whole pair as one character, which is not of this class. */
  private static final Pattern LONE = Pattern.compile("\\p{Cs}");

  private Surrogates() {}

  /** Puts Unicode's replacement character in the place of each lone half. */
  public static String replace(String text) {
    for (int at = 0; at < text.length(); at++) {
      // Nearly all text has no half at all, and the pattern is slow to find that out.
      if (Character.isSurrogate(text.charAt(at))) {
        return LONE.matcher(text).replaceAll("\uFFFD");
      }
    }
    return text;
  }

  /** Writes each lone half as an escape, so that the JSON keeps its value. */
  public static String escapeInJson(String json) {
    return LONE.matcher(json)
        .replaceAll(half -> String.format("\\\\u%04x", (int) half.group().charAt(0)));
  }
}
