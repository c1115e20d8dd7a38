package envspark.zeppelin;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.zeppelin.interpreter.InterpreterOutput;
import org.apache.zeppelin.interpreter.InterpreterResult;
import org.apache.zeppelin.interpreter.InterpreterResultMessageOutput;
import org.jspecify.annotations.Nullable;

/**
 * A paragraph's list of results. Each is written directly, because Zeppelin's own stream would take
 * a line of data that starts with {@code %html} for an order.
 */
final class Results {
  private final InterpreterOutput out;
  private @Nullable InterpreterResultMessageOutput text;
  private @Nullable InterpreterResultMessageOutput passing;

  Results(InterpreterOutput out) {
    this.out = out;
  }

  void append(String more) {
    try {
      if (text == null) {
        text = next(InterpreterResult.Type.TEXT);
      }
      text.write(more);
      text.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void line(String line) {
    append(line + "\n");
  }

  /** Shows a line in place of the last such one. Zeppelin drops a result that is left blank. */
  void transientLine(String line) {
    try {
      if (passing == null) {
        passing = next(InterpreterResult.Type.TEXT);
      }
      passing.clear(true);
      if (!line.isEmpty()) {
        passing.write(line + "\n");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private InterpreterResultMessageOutput next(InterpreterResult.Type type) throws IOException {
    out.setType(type);
    text = null;
    return out.getCurrentOutput();
  }
}
