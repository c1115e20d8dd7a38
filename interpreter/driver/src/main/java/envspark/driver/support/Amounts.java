package envspark.driver.support;

import java.util.Locale;

/** Writes numbers and names for a line that the user reads. */
public final class Amounts {
  private Amounts() {}

  /** Such as "1 task" or "1,200 tasks". */
  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  public static String time(long millis) {
    return millis < 120_000
        ? String.format(Locale.ROOT, millis < 9950 ? "%.1f s" : "%.0f s", millis / 1000.0)
        : String.format(Locale.ROOT, "%,.0f min", millis / 60_000.0);
  }

  public static String bytes(long bytes) {
    int power = Math.min(4, Math.max(1, (63 - Long.numberOfLeadingZeros(bytes)) / 10));
    double value = bytes / Math.pow(1024, power);
    return String.format(
        Locale.ROOT, value < 10 ? "%.1f %cB" : "%.0f %cB", value, "KMGT".charAt(power - 1));
  }

  /** Makes a user's text, such as a key or a name, fit into part of one line. */
  public static String brief(String text) {
    String line = text.replaceAll("[\\s\\p{Cc}]+", " ").trim();
    return line.codePointCount(0, line.length()) <= 60
        ? line
        : line.substring(0, line.offsetByCodePoints(0, 57)) + "...";
  }
}
