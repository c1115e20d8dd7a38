package envspark.zeppelin;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import envspark.session.api.Output;
import envspark.session.api.Table;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.zeppelin.interpreter.InterpreterContext;
import org.apache.zeppelin.interpreter.InterpreterResult;
import org.apache.zeppelin.interpreter.InterpreterResultMessage;

/** Shows a session's messages as a paragraph's results. */
final class ParagraphOutput implements Output {
  private static final String PROGRESS = "envspark-progress";
  private static final String PASSING = "envspark-status";
  private static final String NOTICE = "-notice";
  private static final int LONGEST_TOOLTIP = 500;

  private final InterpreterContext context;
  private final ZeppelinCalls calls;
  private final SavedLocks locks;
  private final Results results;
  private final ParagraphHeader header;
  private final int limit;
  private final StringBuilder errors = new StringBuilder();
  private volatile boolean clearsNext;

  ParagraphOutput(InterpreterContext context, ZeppelinCalls calls, SavedLocks locks, int limit) {
    this.locks = locks;
    this.context = context;
    this.calls = calls;
    this.limit = limit;
    this.header = new ParagraphHeader(context, System::nanoTime);
    this.results = new Results(context, limit, header::redraw);
  }

  @Override
  public void message(String type, JsonNode message) {
    JsonNode content = message.path("content");
    if (type.equals("clear_output") || (clearsNext && !type.equals("execute_reply"))) {
      clearsNext = content.path("wait").asBoolean();
      if (!clearsNext) {
        results.clear();
      }
    }
    if (type.equals("stream")) {
      results.print(content.path("text").asText());
    } else if (content.has("data") && !type.startsWith("comm")) {
      display(content, type.equals("update_display_data"));
    } else if (type.equals("error") && errors.length() < limit) {
      // Kept apart from the output, so that no amount of that can hide it.
      errors
          .append(
              StringUtils.abbreviateMiddle(
                  String.join("\n", Json.strings(content.path("traceback"))), "\n[...]\n", limit))
          .append('\n');
    }
  }

  private void display(JsonNode content, boolean update) {
    String id = content.path("transient").path("display_id").asText();
    List<InterpreterResultMessage> shown =
        Displays.of(content.path("data"), limit).stream()
            .map(
                result ->
                    new InterpreterResultMessage(
                        InterpreterResult.Type.valueOf(result.type), result.data))
            .collect(toList());
    InterpreterResultMessage first = shown.get(0);
    if (first.getType() == InterpreterResult.Type.TEXT && id.isEmpty()) {
      results.print(first.getData());
    } else if (update) {
      if (results.update(first.getType(), first.getData(), id)) {
        updateNotice(shown.size() > 1 ? shown.get(1).getData() : "", id + NOTICE);
      }
    } else {
      results.display(first.getType(), first.getData(), id);
      shown.stream()
          .skip(1)
          .forEach(notice -> results.display(notice.getType(), notice.getData(), id + NOTICE));
    }
  }

  /** A table that has changed may now lack rows, or no longer lack any. */
  private void updateNotice(String notice, String id) {
    if (notice.isEmpty()) {
      results.remove(id);
    } else if (!results.update(InterpreterResult.Type.TEXT, notice, id)) {
      results.display(InterpreterResult.Type.TEXT, notice, id);
    }
  }

  @Override
  public boolean isWatched() {
    return true;
  }

  @Override
  public void streaming(String summary) {
    if (header.moveTo(StringUtils.abbreviate(summary, LONGEST_TOOLTIP), 0)) {
      results.reset();
    }
  }

  @Override
  public void progress(String stage, double fraction) {
    boolean another = header.moveTo(stage, fraction);
    String line = Output.describe(stage, fraction) + "\n";
    if (stage.isEmpty()) {
      results.remove(PROGRESS);
      return;
    } else if (!results.update(InterpreterResult.Type.TEXT, line, PROGRESS)) {
      results.display(InterpreterResult.Type.TEXT, line, PROGRESS);
    }
    if (another) {
      results.reset();
    }
  }

  @Override
  public void status(String line) {
    if (context.getLocalProperties().containsKey("saveAs")) {
      // Zeppelin would save it along with the result.
      results.display(InterpreterResult.Type.TEXT, "envspark: " + line + "\n", PASSING);
    } else {
      results.line("envspark: " + line);
    }
  }

  @Override
  public void note(String text, String url) {
    if (url.isEmpty() || context.getLocalProperties().containsKey("saveAs")) {
      Output.super.note(text, url);
    } else {
      results.add(
          InterpreterResult.Type.HTML,
          "<div class=\"tex2jax_ignore mathjax_ignore\" style=\"font-family:monospace;white-space:pre-wrap\">"
              + Table.escapeHtml("envspark: " + text)
              + Output.htmlLink(url)
              + "</div>",
          "");
    }
  }

  @Override
  public String tableText() {
    return results.messages().stream()
        .filter(message -> message.getType() != InterpreterResult.Type.TEXT)
        .map(InterpreterResultMessage::getData)
        .findFirst()
        .orElse("");
  }

  @Override
  public void keepLock(String lock) {
    locks.keep(context, lock);
  }

  @Override
  public String savedLock(Cell environment) {
    return locks.of(environment, context);
  }

  @Override
  public boolean isFull() {
    return results.isFull() && !clearsNext;
  }

  @Override
  public void tasks(long done, long total, boolean running) {
    header.tasks(done, total);
  }

  @Override
  public void link(Link kind, String url) {
    if (kind == Link.APPLICATION) {
      context.getIntpEventClient().sendWebUrlInfo(url);
    } else {
      header.job(url);
    }
  }

  @Override
  public JsonNode form(JsonNode form) {
    return calls.form(form);
  }

  @Override
  public Optional<JsonNode> z(String method, JsonNode arguments) {
    return Optional.of(calls.call(method, arguments));
  }

  @Override
  public Optional<List<Cell>> notebook() {
    Optional<List<Cell>> cells = NoteReader.read(context);
    if (cells.isEmpty()) {
      status(
          "Zeppelin does not let the interpreter read this note, so only the env and session paragraphs that you have run since it started count. Run them all, or add your own name to the note's readers.");
    }
    return cells;
  }

  int percent() {
    return header.percent();
  }

  InterpreterResult finish(boolean succeeded) {
    results.remove(PASSING);
    results.settle();
    InterpreterResult result =
        new InterpreterResult(
            succeeded ? InterpreterResult.Code.SUCCESS : InterpreterResult.Code.ERROR);
    boolean directives =
        !context.getLocalProperties().getOrDefault("directives", "false").equals("false");
    for (InterpreterResultMessage message : results.messages()) {
      if (directives && message.getType() == InterpreterResult.Type.TEXT) {
        // This form of add reads %html, %table and the like.
        result.add(message.getData());
      } else {
        result.add(message.getType(), message.getData());
      }
    }
    result.add(InterpreterResult.Type.TEXT, errors.toString());
    return result;
  }
}
