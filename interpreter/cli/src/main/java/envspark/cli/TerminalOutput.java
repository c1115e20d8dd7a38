package envspark.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Json;
import envspark.session.api.Output;
import envspark.session.api.Table;
import java.io.PrintStream;
import java.util.Optional;
import java.util.stream.Stream;

/** Shows a cell's results as text. */
final class TerminalOutput implements Output {
  private final TerminalProgress progress;

  private final PrintStream results;
  private final Forms forms;
  private final Transcript transcript;
  private int displays;
  private Optional<Table> table = Optional.empty();

  TerminalOutput(
      PrintStream results, TerminalProgress progress, Forms forms, Transcript transcript) {
    this.results = results;
    this.transcript = transcript;
    this.forms = forms;
    this.progress = progress;
  }

  @Override
  public void message(String type, JsonNode message) {
    JsonNode content = message.path("content");
    transcript.add(type, content);
    progress.erase();
    switch (type) {
      case "stream":
        (content.path("name").asText().equals("stdout") ? results : Envspark.ERR)
            .print(content.path("text").asText());
        break;
      case "execute_result":
      case "display_data":
      case "update_display_data":
        JsonNode data = content.path("data");
        displays++;
        table =
            data.has(Table.MIME) ? Optional.of(new Table(data.path(Table.MIME))) : Optional.empty();
        results.println(table.map(Table::toText).orElse(data.path("text/plain").asText()));
        break;
      case "error":
        Json.strings(content.path("traceback")).forEach(Envspark.ERR::println);
        break;
      default:
        break;
    }
  }

  /** The cell's result as Zeppelin's saveAs keeps it, if that is one whole table. */
  Optional<String> onlyTable() {
    return table
        .filter(only -> displays == 1 && only.notice.isEmpty())
        .map(
            only ->
                Stream.concat(Stream.of(only.columns), only.rows.stream())
                    .map(row -> String.join("\t", row) + "\n")
                    .collect(joining()));
  }

  @Override
  public void progress(String stage, double fraction) {
    progress.report(stage, fraction);
  }

  @Override
  public void status(String line) {
    transcript.print("stderr", "envspark: " + line + "\n");
    progress.status(line);
  }

  @Override
  public void tasks(long done, long total, boolean running) {
    progress.bar(running ? "Spark tasks" : "", done / (double) Math.max(1, total));
  }

  @Override
  public JsonNode form(JsonNode form) {
    JsonNode value = forms.value(form, transcript);
    if (form.path("kind").asText().equals("password")) {
      transcript.passwords().add(value.asText(""));
    }
    return value;
  }

  void forgetLock() {
    transcript.forgetLock();
  }

  @Override
  public void keepLock(String lock) {
    transcript.keepLock(lock);
  }
}
