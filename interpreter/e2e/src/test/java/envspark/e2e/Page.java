package envspark.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;

/** A note as a browser has it open: all that Zeppelin sends over its websocket. */
final class Page implements WebSocket.Listener, AutoCloseable {
  private final Note note;
  private final JsonNode ticket;
  private final WebSocket socket;
  private final List<JsonNode> messages = new CopyOnWriteArrayList<>();
  private final StringBuilder partial = new StringBuilder();

  Page(Note note) throws Exception {
    this.note = note;
    ticket = note.zeppelin.call("GET", "/security/ticket", "");
    socket =
        note.zeppelin
            .http
            .newWebSocketBuilder()
            .buildAsync(URI.create("ws://127.0.0.1:" + note.zeppelin.port + "/ws"), this)
            .get();
    send("GET_NOTE", Map.of("id", note.id));
    await("NOTE", note.id);
  }

  void send(String operation, Map<String, Object> data) throws Exception {
    Map<String, Object> message =
        Map.of(
            "op",
            operation,
            "data",
            data,
            "principal",
            ticket.path("principal"),
            "ticket",
            ticket.path("ticket"),
            "roles",
            "[]");
    socket.sendText(World.JSON.writeValueAsString(message), true).get();
  }

  /**
   * Waits for a message whose operation and data match these patterns. Anchor a pattern that starts
   * with a lookahead: otherwise it takes quadratic time on a long output.
   */
  JsonNode await(String operation, String data) {
    Pattern pattern = Pattern.compile(data);
    return Awaitility.await()
        .atMost(Duration.ofSeconds(90))
        .until(
            () ->
                messages.stream()
                    .filter(message -> message.path("op").asText().matches(operation))
                    .map(message -> message.path("data"))
                    .filter(found -> pattern.matcher(found.toString()).find())
                    .findFirst(),
            Optional::isPresent)
        .orElseThrow();
  }

  /** Waits for the link to one of the paragraph's jobs, and returns it. */
  String awaitJob(String paragraph) {
    return await("PARAS_INFO", "^(?=.*" + paragraph + ").*\"label\":\"SPARK JOB")
        .at("/infos/jobUrl/values/0/jobUrl")
        .asText();
  }

  /** What the messages of one operation have said of a paragraph so far, at a JSON pointer. */
  List<JsonNode> all(String operation, String paragraph, String pointer) {
    return messages.stream()
        .filter(
            message ->
                message.path("op").asText().equals(operation)
                    && message.at("/data/id").asText().equals(paragraph))
        .map(message -> message.path("data").at(pointer))
        .toList();
  }

  void awaitOutput(String paragraph, String text) {
    await("PARAGRAPH_(APPEND|UPDATE)_OUTPUT", "^(?=.*" + paragraph + ").*" + Pattern.quote(text));
  }

  /** Completion gives up on a busy machine, so this asks again as a user would. */
  List<String> complete(String text) {
    return Awaitility.await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> completeOnce(text), found -> !found.isEmpty());
  }

  private List<String> completeOnce(String text) throws Exception {
    String paragraph = note.add(text);
    send("COMPLETION", Map.of("id", paragraph, "buf", text, "cursor", text.length()));
    return await("COMPLETION_LIST", paragraph).findValuesAsText("value");
  }

  @Override
  public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
    partial.append(text);
    if (last) {
      try {
        messages.add(World.JSON.readTree(partial.toString()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      partial.setLength(0);
    }
    return WebSocket.Listener.super.onText(from, text, last);
  }

  @Override
  public void close() {
    socket.abort();
  }
}
