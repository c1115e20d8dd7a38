package envspark.session.execution;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.session.api.Output;
import java.util.function.Consumer;

/**
 * The output of a hidden request. A program reads it and the user never sees it, so it gets the
 * code's own results, and envspark's lines are kept for the user's next cell.
 */
final class HiddenOutput implements Output {
  private final Output results;
  private final Consumer<String> lines;

  HiddenOutput(Output results, Consumer<String> lines) {
    this.results = results;
    this.lines = lines;
  }

  @Override
  public void message(String type, JsonNode message) {
    results.message(type, message);
  }

  @Override
  public void progress(String stage, double fraction) {}

  @Override
  public void status(String line) {
    lines.accept(line);
  }

  @Override
  public JsonNode request() {
    return results.request();
  }
}
