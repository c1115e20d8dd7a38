package envspark.launch.driver;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.SparkSettings;
import envspark.launch.protocol.memory.MemoryAdvice;
import envspark.launch.protocol.memory.Sizes;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells from the driver's log whether an OutOfMemoryError has ended it, as it cannot say itself.
 */
final class DriverMemory {
  /** An executor's error is logged too, but not at the start of a line. */
  private static final Pattern ERROR =
      Pattern.compile(
          "(?m)^(?:Exception in thread \".*\" |Terminating due to )?(java\\.lang\\.OutOfMemoryError: .*)");

  /** Spark logs why it could not fetch a task's result, and reports only that it is lost. */
  private static final String FETCH_FAILED = "Failed to fetch remote block taskresult";

  private static final Pattern CAUSE =
      Pattern.compile("(?m)^Caused by: ([\\w.]+OutOf\\w*MemoryError: .*)");

  /** An error from longer before the end is one that the driver has survived. */
  private static final Duration SHUTDOWN = Duration.ofSeconds(30);

  private static final int OVERLAP = 300;

  private final double heap;
  private final String options;
  private final boolean isLocal;

  /** The end of the last text, since a line may come in pieces. */
  @GuardedBy("this")
  private String unfinished = "";

  @GuardedBy("this")
  private String error = "";

  @GuardedBy("this")
  private Instant seen = Instant.EPOCH;

  @GuardedBy("this")
  private Instant fetchFailed = Instant.EPOCH;

  @GuardedBy("this")
  private String fetchError = "";

  @GuardedBy("this")
  private Instant end = Instant.MAX;

  DriverMemory(SparkSettings settings, Map<String, String> variables) {
    this(
        Stream.of(
                settings.get("spark.driver.memory"),
                variables.getOrDefault("SPARK_DRIVER_MEMORY", ""))
            .map(Sizes::parse)
            .filter(size -> size > 0)
            .findFirst()
            .orElse(1024.0),
        settings.get("spark.driver.extraJavaOptions"),
        !settings.isYarn());
  }

  DriverMemory(double heap, String options, boolean isLocal) {
    this.heap = heap;
    this.options = options;
    this.isLocal = isLocal;
  }

  synchronized void read(String text, Instant now) {
    String lines = unfinished + text;
    Matcher found = ERROR.matcher(lines);
    if (lines.contains("OutOfMemoryError") && found.find() && now.isBefore(end)) {
      error = found.group(1);
      seen = now;
    }
    if (lines.contains(FETCH_FAILED)) {
      fetchFailed = now;
      fetchError = "";
    }
    Matcher cause = CAUSE.matcher(lines);
    if (now.isBefore(fetchFailed.plusSeconds(2)) && cause.find()) {
      fetchError = cause.group(1);
    }
    int start = lines.lastIndexOf('\n') + 1;
    unfinished = lines.substring(start, Math.min(lines.length(), start + OVERLAP));
  }

  /** Where YARN has a {@code verdict}, an error in the log was quoted from a container's. */
  synchronized void sparkEnded(String verdict, Instant now) {
    if (!verdict.isEmpty()) {
      error = "";
      end = Instant.EPOCH;
    }
    ended(now);
  }

  synchronized void ended(Instant now) {
    end = now.isBefore(end) ? now : end;
  }

  /** Empty unless it has just lacked the memory to fetch a result. */
  synchronized String explainLostResult(Instant now) {
    return now.isBefore(fetchFailed.plus(SHUTDOWN))
        ? MemoryAdvice.forDriver(fetchError, heap, options, isLocal)
        : "";
  }

  /** Empty unless it has ended for want of memory. */
  synchronized String explainEnd(Instant now) {
    ended(now);
    String advice = MemoryAdvice.forDriver(error, heap, options, isLocal);
    return advice.isEmpty() || seen.plus(SHUTDOWN).isBefore(end)
        ? ""
        : advice + "\nThe Spark application has ended.";
  }
}
