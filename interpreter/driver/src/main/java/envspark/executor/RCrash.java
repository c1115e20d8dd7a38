package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Takes what R prints as it dies of a signal out of a worker's output, and makes an error of it. R
 * prints its calls with their arguments, which may be rows, so only the functions' names are kept.
 *
 * <pre>
 *  *** caught segfault ***
 * address 0x0, cause 'memory not mapped'
 *
 * Traceback:
 *  1: inner(x)
 *  2: outer(list(name = c("Ada", "Grace")))
 * An irrecoverable exception occurred. R is aborting now ...
 * </pre>
 */
final class RCrash {
  private static final Pattern FIRST_LINE =
      Pattern.compile(" \\*{3} caught (segfault|bus error|illegal operation) \\*{3}");
  private static final Pattern CAUSE = Pattern.compile("address \\S+, cause '[\\w -]+'");
  private static final Pattern CALL = Pattern.compile(" *\\d+: (?:([\\p{L}.][\\p{L}\\w.:$]*)\\()?");
  private static final String LAST_LINE = "An irrecoverable exception occurred.";

  /** The name by which task_calls.R calls the user's function. */
  private static final String USERS_FUNCTION = "envspark_function";

  private static final int LINE_START_BYTES = 200;
  private static final int MOST_CALLS = 40;

  private final Consumer<String> errors;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();

  /** The innermost first. */
  private final List<String> calls = new ArrayList<>();

  /** Empty unless a crash is being read. */
  private String signal = "";

  RCrash(Consumer<String> errors) {
    this.errors = errors;
  }

  /**
   * Removes what belongs to a crash from the next bytes of output, and returns how many are left.
   */
  int removeFrom(byte[] bytes, int length) {
    int left = 0;
    for (int i = 0; i < length; i++) {
      byte next = bytes[i];
      if (signal.isEmpty()) {
        bytes[left++] = next;
      }
      if (next == '\n') {
        read(new String(line.toByteArray(), UTF_8));
        line.reset();
      } else if (line.size() < LINE_START_BYTES) {
        line.write(next);
      }
    }
    return left;
  }

  private void read(String text) {
    if (signal.isEmpty()) {
      Matcher first = FIRST_LINE.matcher(text);
      signal = first.matches() ? first.group(1) : "";
      return;
    }
    Matcher call = CALL.matcher(text);
    if (call.lookingAt()) {
      calls.add(call.group(1) == null ? "FUN" : call.group(1));
    } else if (CAUSE.matcher(text).matches()) {
      signal += " at " + text;
    } else if (text.startsWith(LAST_LINE)) {
      end();
    }
  }

  /** Call this once the process has ended, since R may die again as it prints its calls. */
  void end() {
    if (signal.isEmpty()) {
      return;
    }
    StringBuilder error = new StringBuilder("R crashed: " + signal + ".\n");
    int own = calls.indexOf(USERS_FUNCTION);
    int count = own < 0 ? calls.size() : own + 1;
    if (count > 0) {
      error.append("Call stack:\n");
    }
    for (int at = Math.min(count, MOST_CALLS) - 1; at >= 0; at--) {
      String name = at == own ? "your function" : calls.get(at) + "(...)";
      error.append("  ").append(count - at).append(": ").append(name).append('\n');
    }
    errors.accept(error + "The fault is in native code, most likely that of the last call.");
    signal = "";
    calls.clear();
  }
}
