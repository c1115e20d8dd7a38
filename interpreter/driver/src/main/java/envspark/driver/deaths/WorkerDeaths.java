package envspark.driver.deaths;

import envspark.driver.support.Death;
import envspark.launch.protocol.memory.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Says how a Python or R worker has died. */
final class WorkerDeaths {
  private static final int SIGKILL = -9;
  private static final Pattern FATAL = Pattern.compile("Fatal Python error: (.*)");
  private static final Pattern FRAME =
      Pattern.compile("(?m)^  File \"(.*)\", line (\\d+) in (.*(?:\n    .*)?)");
  private static final Pattern NOT_THE_USERS =
      Pattern.compile(
          "/pyspark(\\.zip)?/|/envspark-[a-z]+\\.zip/|^<frozen runpy>|/runpy\\.py|^<string>");

  private WorkerDeaths() {}

  /** Empty if nothing is known that the {@code report} does not say. */
  static String explain(Death death, String report, Limits limits) {
    String worker =
        "The "
            + death.language
            + " worker"
            + (limits.isLocal ? "" : " on executor " + death.executor);
    int status = death.status == null ? 0 : death.status;
    // Where Spark's own faulthandler setting is on, the stack is in its report.
    String dump = death.error.isEmpty() ? report : death.error;
    Matcher fatal = FATAL.matcher(dump);
    if (death.language.equals("Python") && fatal.find()) {
      return worker
          + " crashed in native code.\n"
          + traceback(dump.substring(fatal.end()))
          + fatal.group();
    }
    if (!death.exhausted.isEmpty() && (death.status == null || status == SIGKILL)) {
      return worker
          + " was killed by the kernel, because "
          + death.exhausted
          + (death.peak > 0 ? ". The worker used " + Sizes.text(death.peak) + ".\n" : ".\n")
          + (limits.isLocal
              ? "No setting of Spark's raises that limit. Give each task less data, as with repartition, or run fewer at once, as with spark.master local[1]."
              : limits.moreOverhead(1.5 * death.peak * limits.cores() + 256));
    }
    if (status < 0) {
      return worker
          + (status == SIGKILL ? " was killed (signal 9)" : " was ended by signal " + -status)
          + ". The cause is unknown: there is no sign that memory ran out.";
    }
    // A worker also exits when its task has lost some other connection.
    return death.status != null && report.contains("Python worker exited unexpectedly")
        ? worker
            + " exited with status "
            + status
            + " in the middle of its task, as it does at os._exit() or at a native library's exit()."
        : "";
  }

  /** faulthandler lists the newest call first, and may list other threads too. */
  private static String traceback(String dump) {
    String current = dump.substring(Math.max(0, dump.indexOf("Current thread"))).trim();
    Matcher frame = FRAME.matcher(current.split("\n\n", 2)[0]);
    List<String> frames = new ArrayList<>();
    while (frame.find()) {
      if (!NOT_THE_USERS.matcher(frame.group(1)).find()) {
        frames.add(
            0,
            "  File \""
                + frame.group(1)
                + "\", line "
                + frame.group(2)
                + ", in "
                + frame.group(3)
                + "\n");
      }
    }
    return frames.isEmpty() ? "" : "Traceback (most recent call last):\n" + String.join("", frames);
  }
}
