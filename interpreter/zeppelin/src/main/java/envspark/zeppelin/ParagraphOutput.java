package envspark.zeppelin;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.session.Output;
import envspark.session.process.Json;
import java.util.ArrayList;
import java.util.List;
import org.apache.zeppelin.interpreter.InterpreterContext;
import org.apache.zeppelin.interpreter.InterpreterResult;

/** Shows a session's messages as a paragraph's results. */
final class ParagraphOutput implements Output {
  private final Results results;
  private final List<String> errors = new ArrayList<>();
  private volatile int percent;

  ParagraphOutput(InterpreterContext context) {
    this.results = new Results(context.out);
  }

  @Override
  public void message(String type, JsonNode message) {
    JsonNode content = message.path("content");
    switch (type) {
      case "stream":
        results.append(content.path("text").asText());
        break;
      case "execute_result":
      case "display_data":
        results.append(content.path("data").path("text/plain").asText() + "\n");
        break;
      case "error":
        errors.add(String.join("\n", Json.strings(content.path("traceback"))));
        break;
      default:
        break;
    }
  }

  @Override
  public void progress(String stage, double fraction) {
    percent = (int) Math.max(0, 100 * fraction);
    results.transientLine(stage.isEmpty() ? "" : Output.describe(stage, fraction));
  }

  @Override
  public void status(String line) {
    results.line("envspark: " + line);
  }

  int percent() {
    return percent;
  }

  InterpreterResult finish(boolean succeeded) {
    InterpreterResult result =
        new InterpreterResult(
            succeeded ? InterpreterResult.Code.SUCCESS : InterpreterResult.Code.ERROR);
    errors.forEach(error -> result.add(InterpreterResult.Type.TEXT, error));
    return result;
  }
}
