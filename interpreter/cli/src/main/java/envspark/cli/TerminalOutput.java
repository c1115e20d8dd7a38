package envspark.cli;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.session.Output;
import envspark.session.process.Json;

/** Shows a cell's results as text. */
final class TerminalOutput implements Output {
  private final TerminalProgress progress;

  TerminalOutput(TerminalProgress progress) {
    this.progress = progress;
  }

  @Override
  public void message(String type, JsonNode message) {
    JsonNode content = message.path("content");
    progress.erase();
    switch (type) {
      case "stream":
        (content.path("name").asText().equals("stdout") ? Envspark.OUT : Envspark.ERR)
            .print(content.path("text").asText());
        break;
      case "execute_result":
      case "display_data":
      case "update_display_data":
        Envspark.OUT.println(content.path("data").path("text/plain").asText());
        break;
      case "error":
        Json.strings(content.path("traceback")).forEach(Envspark.ERR::println);
        break;
      default:
        break;
    }
  }

  @Override
  public void progress(String stage, double fraction) {
    progress.report(stage, fraction);
  }

  @Override
  public void status(String line) {
    progress.status(line);
  }
}
