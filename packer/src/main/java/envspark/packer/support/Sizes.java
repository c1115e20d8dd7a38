package envspark.packer.support;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes as people write them, in powers of 1000. */
public final class Sizes {
  private Sizes() {}

  public static String describe(long bytes) {
    if (bytes >= 1e9) {
      return Math.round(bytes / 1e8) / 10.0 + " GB";
    }
    return bytes >= 1e6 ? Math.round(bytes / 1e6) + " MB" : Math.round(bytes / 1e3) + " kB";
  }

  /** Such as "1 package" or "2 packages". */
  public static String count(int number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  /** Reads a size such as {@code 500M} or {@code 1.5 GB}, which the user gave as {@code what}. */
  public static long parse(String what, String text) {
    Matcher size =
        Pattern.compile("(\\d+(?:\\.\\d+)?)\\s*(?:([KMGT])I?B?|B|)")
            .matcher(text.strip().toUpperCase(Locale.ROOT));
    if (!size.matches()) {
      throw new EnvsparkException(
          what + " is '" + text + "', which is not a size. Write one such as 500M or 20G.");
    }
    int power = size.group(2) == null ? 0 : 1 + "KMGT".indexOf(size.group(2));
    return (long) (Double.parseDouble(size.group(1)) * Math.pow(1000, power));
  }
}
