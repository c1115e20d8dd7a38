package envspark.driver.support;

import envspark.launch.protocol.Replies;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;

/** Separates what a failure says from where in the JVM it happened. */
public final class Failures {
  private Failures() {}

  public static Replies.Failure describe(Throwable failure) {
    List<String> messages = new ArrayList<>();
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < 20; depth++, cause = cause.getCause()) {
      String message =
          withoutFrames(cause.getMessage() == null ? cause.toString() : cause.getMessage());
      if (messages.stream().noneMatch(earlier -> earlier.contains(message))) {
        messages.add(message);
      }
    }
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return new Replies.Failure(String.join("\n", messages), trace.toString());
  }

  /** Removes the stack traces of other JVMs, which Hadoop and Spark put into their messages. */
  public static String withoutFrames(String message) {
    return message.replaceAll("(?m)^\\s+(at \\S+\\(.*\\)|\\.\\.\\. \\d+ more) *(\\n|$)", "").trim();
  }
}
