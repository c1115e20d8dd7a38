package envspark.jupyter;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.Session;
import envspark.session.api.Cell;
import envspark.session.api.Hidden;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Answers the requests of Jupyter's shell channel. */
final class Requests {
  /** An env cell, also a mistyped one, or a cell that runs another notebook. */
  private static final Pattern MAY_HAVE_LOCK =
      Pattern.compile("(?m)^\\s*+%(%?envspark\\.e|run\\s.*\\.ipynb)");

  private final Sockets sockets;
  private final Session session;
  private final Queue<Message> waiting;
  private final SavedLocks locks;
  private final PlainLanguage language;
  private final CellReader reader;
  private volatile @Nullable CellOutput current;
  private int executionCount;

  Requests(
      Sockets sockets,
      Session session,
      Queue<Message> waiting,
      SavedLocks locks,
      PlainLanguage language) {
    this.language = language;
    this.reader = CellReader.of(language);
    this.locks = locks;
    this.sockets = sockets;
    this.session = session;
    this.waiting = waiting;
  }

  Optional<CellOutput> current() {
    return Optional.ofNullable(current);
  }

  ObjectNode kernelInfo() {
    String version = Objects.toString(Requests.class.getPackage().getImplementationVersion(), "");
    ObjectNode info =
        Json.object()
            .put("protocol_version", Message.VERSION)
            .put("implementation", "envspark")
            .put("implementation_version", version)
            .put("banner", "envspark " + version);
    info.putArray("help_links");
    info.set("language_info", language.languageInfo());
    return info;
  }

  /** Replies between a busy and an idle status. The reply's status is ok unless it has one. */
  void respond(Sockets.Channel channel, Message request, Supplier<ObjectNode> work) {
    status(request, "busy");
    ObjectNode reply = Json.object().put("status", "ok").setAll(work.get());
    if (request.type().endsWith("_request")) {
      sockets.send(channel, request.child(request.type().replace("_request", "_reply"), reply));
    }
    status(request, "idle");
  }

  void handle(Message request) {
    List<Message> aborted = new ArrayList<>();
    respond(Sockets.Channel.SHELL, request, () -> answer(request, aborted));
    for (Message queued : aborted) {
      respond(
          Sockets.Channel.SHELL,
          queued,
          () -> {
            putLockBack(queued, new CellOutput(sockets, queued, executionCount));
            return Json.object().put("status", "aborted");
          });
    }
  }

  private ObjectNode answer(Message request, List<Message> aborted) {
    switch (request.type()) {
      case "execute_request":
        ObjectNode reply = execute(request);
        // Before the reply goes out, so that what the user sends in answer to it is not hit.
        if (reply.has("ename")
            && request.content.path("stop_on_error").asBoolean(true)
            && !request.content.path("silent").asBoolean()) {
          waiting.stream()
              .filter(queued -> queued.type().equals("execute_request"))
              .forEach(aborted::add);
          waiting.removeAll(aborted);
        }
        return reply;
      case "kernel_info_request":
        return kernelInfo();
      case "complete_request":
        return complete(request.content);
      case "inspect_request":
        return ask(
            request, Json.of(Map.of("found", false, "data", Map.of(), "metadata", Map.of())));
      case "is_complete_request":
        return ask(request, Json.of(Map.of("status", "unknown")));
      case "history_request":
        return ask(request, Json.of(Map.of("history", List.of())));
      case "comm_info_request":
        return ask(request, Json.of(Map.of("comms", Map.of())));
      default:
        if (request.type().startsWith("comm_")) {
          comm(request);
        }
        return Json.object()
            .put("status", "error")
            .put("ename", "Unsupported")
            .put("evalue", request.type())
            .set("traceback", Json.of(List.of()));
    }
  }

  private ObjectNode execute(Message request) {
    String code = request.content.path("code").asText();
    boolean silent = request.content.path("silent").asBoolean();
    Optional<Hidden> hidden = HiddenRequests.purposeOf(request.content);
    if (hidden.isEmpty()) {
      executionCount++;
    }
    if (!silent) {
      sockets.send(
          Sockets.Channel.IOPUB,
          request.child(
              "execute_input",
              Json.object().put("code", code).put("execution_count", executionCount)));
    }
    CellOutput output = begin(request);
    // Clients send an empty cell to learn the count, which must not build anything.
    boolean empty = code.isBlank() && request.content.path("user_expressions").isEmpty();
    try {
      return output.finish(
          empty
              || (hidden.isPresent()
                  ? session.runHidden(reader.readOwn(code), hidden.get(), output)
                  : run(code, idOf(request), output)));
    } catch (IOException | EnvsparkException e) {
      putLockBack(request, output);
      output.fail(EnvsparkException.explain(e));
      return output.finish(false);
    }
  }

  private boolean run(String code, String id, CellOutput output) throws IOException {
    Path folder = Path.of("").toAbsolutePath();
    List<Cell> cells = Ipynb.cellsOf(reader, code, id, "", folder, output::status);
    List<Cell> environments =
        cells.stream().filter(cell -> cell.kind() == Cell.Kind.ENV).collect(toList());
    if (environments.stream().anyMatch(cell -> cell.lock().isEmpty())) {
      String lock = savedLock(code, id, environments);
      // The client has just cleared the cell's outputs, and may save before or without a success.
      output.keepLock(lock);
      cells.replaceAll(cell -> cell.lock().isEmpty() ? cell.withLock(lock) : cell);
    }
    boolean succeeded = cells.stream().allMatch(cell -> session.run(cell, output));
    output.keptLock().ifPresent(lock -> locks.remember(code, id, lock));
    return succeeded;
  }

  private String savedLock(String code, String id, List<Cell> environments) throws IOException {
    try {
      return locks.of(code, id);
    } catch (EnvsparkException ambiguous) {
      if (environments.stream().allMatch(cell -> Session.optionsOf(cell).containsKey("update"))) {
        return "";
      }
      throw ambiguous;
    }
  }

  /** For a cell that does not get to run, but whose outputs the client has already cleared. */
  private void putLockBack(Message request, CellOutput output) {
    String code = request.content.path("code").asText();
    if (MAY_HAVE_LOCK.matcher(code).find()) {
      try {
        output.keepLock(locks.of(code, idOf(request)));
      } catch (IOException | EnvsparkException unknown) {
        // The user is to see why the cell did not run, and not this.
      }
    }
  }

  private static String idOf(Message request) {
    return request.metadata.path("cellId").asText();
  }

  private void comm(Message request) {
    ObjectNode message = Json.object().put("msg_type", request.type());
    message.setAll(
        Map.of(
            "content",
            request.content,
            "metadata",
            request.metadata,
            "header",
            request.header,
            "buffers",
            Json.of(request.buffers)));
    CellOutput output = begin(request);
    if (!session.deliver(message, output) && request.type().equals("comm_open")) {
      // The protocol's way to say that there is no such target.
      sockets.send(
          Sockets.Channel.IOPUB,
          request.child(
              "comm_close",
              Json.of(Map.of("comm_id", request.content.path("comm_id"), "data", Map.of()))));
    }
    output.finish(true);
  }

  private CellOutput begin(Message request) {
    CellOutput output = new CellOutput(sockets, request, executionCount);
    current = output;
    return output;
  }

  /** Jupyter counts code points, and Java UTF-16 units. */
  private ObjectNode complete(JsonNode request) {
    String code = request.path("code").asText();
    int points =
        Math.max(
            0, Math.min(request.path("cursor_pos").asInt(), code.codePointCount(0, code.length())));
    String before = code.substring(0, code.offsetByCodePoints(0, points));
    Optional<Cell> cell = readable(code);
    int head = cell.map(known -> code.length() - known.body().length()).orElse(Integer.MAX_VALUE);
    JsonNode found =
        cell.isPresent() && before.length() >= head
            ? session.complete(cell.get().kind(), cell.get().body(), before.length() - head)
            : Json.object();
    Map<String, String> types = new LinkedHashMap<>();
    int start =
        found.path("matches").isEmpty()
            ? points
            : code.codePointCount(0, head + found.path("cursor_start").asInt());
    for (int i = 0; i < found.path("matches").size(); i++) {
      types.put(found.path("matches").path(i).asText(), found.path("types").path(i).asText());
    }
    // Ours are wanted most in the first cell, before Python runs.
    List<String> magics = CellMagics.completing(before);
    if (!magics.isEmpty() && (types.isEmpty() || start == 0)) {
      start = 0;
      magics.forEach(magic -> types.put(magic, "magic"));
    }
    ObjectNode reply =
        Json.object()
            .put("cursor_start", start)
            .put("cursor_end", points)
            .set("matches", Json.of(types.keySet()));
    ArrayNode typed = reply.putObject("metadata").putArray("_jupyter_types_experimental");
    for (Map.Entry<String, String> match : types.entrySet()) {
      typed
          .addObject()
          .put("start", start)
          .put("end", points)
          .put("text", match.getKey())
          .put("type", match.getValue());
    }
    return reply;
  }

  /** Asks Python, if it runs and the code is its own. */
  private ObjectNode ask(Message request, JsonNode otherwise) {
    boolean python =
        readable(request.content.path("code").asText())
            .filter(cell -> cell.kind() == Cell.Kind.PYSPARK)
            .isPresent();
    JsonNode reply = python ? session.ask(request.type(), request.content) : otherwise;
    return (ObjectNode) (reply.isObject() && !reply.has("evalue") ? reply : otherwise);
  }

  private Optional<Cell> readable(String code) {
    try {
      return Optional.of(reader.readOwn(code));
    } catch (EnvsparkException stillBeingTyped) {
      return Optional.empty();
    }
  }

  private void status(Message request, String state) {
    sockets.send(
        Sockets.Channel.IOPUB,
        request.child("status", Json.object().put("execution_state", state)));
  }
}
