package envspark.launch.protocol.memory;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Amounts of memory, in MiB. */
public final class Sizes {
  private static final Pattern SIZE = Pattern.compile("(\\d+(?:[.,]\\d+)?) ?([bkmgtp]?)i?b?");

  private Sizes() {}

  /** Reads a setting such as 2g, or Spark's and YARN's 1.5 GiB. A bare number is MiB. Else 0. */
  public static double parse(String text) {
    Matcher size = SIZE.matcher(text.trim().toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      return 0;
    }
    int power = size.group(2).isEmpty() ? 0 : "bkmgtp".indexOf(size.group(2)) - 2;
    return Double.parseDouble(size.group(1).replace(',', '.')) * Math.pow(1024, power);
  }

  /** For a sentence. */
  public static String text(double size) {
    return size >= 1024
        ? String.format(Locale.ROOT, "%.1f GiB", size / 1024).replace(".0 ", " ")
        : String.format(Locale.ROOT, size < 10 ? "%.1f MiB" : "%.0f MiB", size).replace(".0 ", " ");
  }

  /** For a setting. */
  public static String setting(long size) {
    return size % 1024 == 0 ? size / 1024 + "g" : size + "m";
  }

  /** The next size that a person would choose. */
  public static long roundUp(double size) {
    long step = size > 1024 ? 1024 : size > 128 ? 256 : 16;
    return (long) Math.ceil(size / step) * step;
  }
}
