package envspark.session.api;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import java.util.List;
import java.util.Optional;

/**
 * Where one cell's results go. Methods are called from any thread, and those that show results one
 * at a time.
 */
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

  /** The same, with a page of the Spark UI that shows more. The {@code url} may be empty. */
  default void note(String text, String url) {
    status(url.isEmpty() ? text : text + " See " + url);
  }

  /** What Jupyter's request adds to the worker's: a header, the count, and so on. */
  default JsonNode request() {
    return Json.object();
  }

  /** Whether it also takes what comes between this cell and the next. */
  default boolean outlivesCell() {
    return false;
  }

  /** Whether somebody sees the cell run, and can cancel it. */
  default boolean isWatched() {
    return false;
  }

  /** Whether more printed text would only be dropped. */
  default boolean isFull() {
    return false;
  }

  /** How far the cell's Spark jobs are, and whether any is still {@code running}. */
  default void tasks(long done, long total, boolean running) {}

  /**
   * A stream's rate and first row in one line, for a host that draws no results while a cell runs.
   * It is empty once the stream has stopped.
   */
  default void streaming(String summary) {}

  /** A page of the Spark UI. */
  default void link(Link kind, String url) {}

  /**
   * Shows a form and returns its value. It has a {@code kind}, a {@code name}, a {@code default},
   * {@code options} as pairs of value and label, and is the whole {@code note}'s or not.
   */
  default JsonNode form(JsonNode form) {
    return form.path("default");
  }

  /** Asks the user for a line. */
  default String input(String prompt, boolean password) throws InterruptedException {
    throw new EnvsparkException(
        "Nobody can answer input() or readline() here. Use a form instead, such as z.input().");
  }

  /** The text of the cell's table, as Zeppelin's saveAs will keep it. Empty in other hosts. */
  default String tableText() {
    return "";
  }

  /** Calls a method of Zeppelin's {@code z}. Empty in other hosts. */
  default Optional<JsonNode> z(String method, JsonNode arguments) {
    return Optional.empty();
  }

  /**
   * All the notebook's cells in order, with their ids, where the host can read them. Other
   * interpreters' are empty.
   */
  default Optional<List<Cell>> notebook() {
    return Optional.empty();
  }

  /** The ids of cells that were deleted, where the host tells of them instead. */
  default List<String> deletedCells() {
    return List.of();
  }

  /** Has the notebook keep this lock with the env cell that is running. Empty for none. */
  default void keepLock(String lock) {}

  /** The lock that an env cell of the {@link #notebook} has saved, which may be slow to find. */
  default String savedLock(Cell environment) {
    return environment.lock();
  }

  /** What a link leads to. */
  enum Link {
    APPLICATION,
    JOB
  }

  /** HTML that leads from the end of a line to a page of the Spark UI. Empty without a page. */
  static String htmlLink(String url) {
    return url.isEmpty()
        ? ""
        : " <a target=\"_blank\" href=\"" + Table.escapeHtml(url) + "\">Spark UI</a>";
  }

  /** A stage as one line of text. */
  static String describe(String stage, double fraction) {
    return fraction < 0 ? stage + " ..." : stage + " " + Math.round(100 * fraction) + "%";
  }
}
