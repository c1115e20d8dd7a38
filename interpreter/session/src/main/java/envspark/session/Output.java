package envspark.session;

import com.fasterxml.jackson.databind.JsonNode;

/** Where one cell's results go. The session calls one method at a time, from any thread. */
public interface Output {
  /** Shows nothing. */
  Output NONE =
      new Output() {
        @Override
        public void message(String type, JsonNode message) {}

        @Override
        public void progress(String stage, double fraction) {}

        @Override
        public void status(String line) {}
      };

  /**
   * A result, as a Jupyter message: {@code stream}, {@code display_data}, {@code execute_result},
   * {@code error} and so on. The {@code message} holds its {@code content}.
   */
  void message(String type, JsonNode message);

  /**
   * What the cell waits for, to be shown in place of the last such report. The {@code fraction} is
   * negative where unknown. An empty {@code stage} ends the wait.
   */
  void progress(String stage, double fraction);

  /** A line from envspark itself, which stays. */
  void status(String line);

  /** A stage as one line of text. */
  static String describe(String stage, double fraction) {
    return fraction < 0 ? stage + " ..." : stage + " " + Math.round(100 * fraction) + "%";
  }
}
