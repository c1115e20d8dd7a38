package envspark.launch.protocol.memory;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Says which limit a JVM's OutOfMemoryError has met, and how a setting is changed. */
public final class MemoryAdvice {
  public static final String HOW = "Put this in a session cell, and then run 'restart' in one:";

  private static final Pattern HEAP =
      Pattern.compile(
          "OutOfMemoryError: (Java heap space|GC overhead limit exceeded)|SparkOutOfMemoryError: .*Unable to acquire");
  private static final Pattern DIRECT =
      Pattern.compile(
          "OutOf(?:Direct)?MemoryError: .*?[Dd]irect (?:buffer )?memory(?: \\((?:allocated|used): (\\d+), (?:limit|max): (\\d+))?");

  private MemoryAdvice() {}

  /** Each of the {@code settings} is a name, a space and a value. */
  public static String set(String... settings) {
    return HOW + "\n  " + String.join("\n  ", settings);
  }

  /** No size of the heap helps with others, such as too many threads or too long an array. */
  public static boolean isOfHeap(String error) {
    return HEAP.matcher(error).find();
  }

  /** The limit of direct memory, if the error is of that. By default it equals the heap's. */
  public static Optional<Double> directLimit(String error, double heap) {
    Matcher direct = DIRECT.matcher(error);
    return direct.find()
        ? Optional.of(direct.group(2) == null ? heap : Sizes.parse(direct.group(2) + "b"))
        : Optional.empty();
  }

  /** Follows "ran out of". The error must be one of direct memory. */
  public static String ofDirect(String error, double limit) {
    Matcher direct = DIRECT.matcher(error);
    return "direct memory (OutOfMemoryError). Its limit is "
        + Sizes.text(limit)
        + (direct.find() && direct.group(1) != null
            ? ", of which " + Sizes.text(Sizes.parse(direct.group(1) + "b")) + " was in use."
            : ".");
  }

  /** The setting for the "driver" or the "executor", with the {@code options} it has now. */
  public static String directSetting(String side, String options, long size) {
    // envspark adds sparklyr's guard anew at each start.
    String others =
        options
            .replaceAll("(-XX:MaxDirectMemorySize=|\\S?-javaagent:\\S+=sparklyr)\\S* *", "")
            .trim();
    return ("spark." + side + ".extraJavaOptions " + others).trim()
        + " -XX:MaxDirectMemorySize="
        + Sizes.setting(size);
  }

  /** Empty unless the error is one that a setting helps with. */
  public static String forDriver(String error, double heap, String options, boolean isLocal) {
    Optional<Double> direct = directLimit(error, heap);
    if (direct.isPresent()) {
      return "The Spark driver ran out of "
          + ofDirect(error, direct.get())
          + "\n"
          + set(directSetting("driver", options, Sizes.roundUp(2 * direct.get())));
    }
    return isOfHeap(error)
        ? "The Spark driver ran out of memory (OutOfMemoryError). Its heap is limited to "
            + Sizes.text(heap)
            + (isLocal ? ", and with a local master the tasks run in it too" : "")
            + ". Collect less, or give it more.\n"
            + set(driverSetting(2 * heap))
        : "";
  }

  public static String driverSetting(double size) {
    return "spark.driver.memory " + Sizes.setting(Sizes.roundUp(size));
  }
}
