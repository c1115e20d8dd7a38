package envspark.jupyter;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Output;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Publishes a session's messages as the results of one request. */
final class CellOutput implements Output {
  /** Jupyter's server drops output that comes as more than a thousand messages a second. */
  private static final long GATHER_MILLIS = 50;

  /** A job that is over sooner gets no bar. */
  private static final long QUICK_JOB_MILLIS = 500;

  /**
   * A prompt takes another socket than outputs do, and must not overtake a clearing of the cell.
   */
  private static final long AFTER_CLEAR_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

  private static final int MOST_GATHERED = 1 << 20;

  private final Sockets sockets;
  private final Message request;
  private final int executionCount;
  private final ObjectNode reply = Json.object();
  private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
  private final StringBuilder gathered = new StringBuilder();
  private final StatusLines lines = new StatusLines(this::publishOwn);
  private final RedrawnLine redrawn = new RedrawnLine();

  /** The Output widgets that take this request's outputs for now. They never update one. */
  private final Set<String> capturing = new HashSet<>();

  private Optional<String> lock = Optional.empty();
  private boolean waiting;
  private boolean asking;
  private long cleared = System.nanoTime() - AFTER_CLEAR_NANOS;
  private String stream = "";
  private String jobUrl = "";
  private Runnable showJobs = () -> {};
  private boolean jobsDue;
  private boolean finished;

  CellOutput(Sockets sockets, Message request, int executionCount) {
    this.sockets = sockets;
    this.request = request;
    this.executionCount = executionCount;
    reply.put("execution_count", executionCount).putArray("payload");
    reply.putObject("user_expressions");
  }

  @Override
  public JsonNode request() {
    ObjectNode details =
        Json.object().put("execution_count", executionCount).set("header", request.header);
    Stream.of("silent", "store_history", "user_expressions")
        .filter(request.content::has)
        .forEach(key -> details.set(key, request.content.get(key)));
    return details;
  }

  /** JupyterLab names each once, with the next cell that it runs. */
  @Override
  public List<String> deletedCells() {
    return Json.strings(request.metadata.path("deletedCells"));
  }

  /** Threads and widgets go on writing to the last cell, as with Jupyter's own kernel. */
  @Override
  public boolean outlivesCell() {
    return true;
  }

  /** Clients that only run a notebook, such as papermill, take no input. */
  @Override
  public boolean isWatched() {
    return takesInput();
  }

  private boolean takesInput() {
    return request.content.path("allow_stdin").asBoolean();
  }

  @Override
  public synchronized void message(String type, JsonNode message) {
    ObjectNode content = (ObjectNode) message.path("content");
    if (type.equals("stream")) {
      lines.giveWay(false);
      gather(content.path("name").asText(), content.path("text").asText());
    } else if (type.equals("execute_reply")) {
      Stream.of("payload", "user_expressions")
          .filter(content::has)
          .forEach(key -> reply.set(key, content.get(key)));
    } else if (type.startsWith("comm_")) {
      noteCapture(content);
      flush();
      List<byte[]> buffers =
          Json.strings(message.path("buffers")).stream()
              .map(Base64.getDecoder()::decode)
              .collect(toList());
      sockets.send(
          Sockets.Channel.IOPUB, request.child(type, content, message.path("metadata"), buffers));
    } else {
      if (type.equals("error")) {
        reply.setAll(content);
      } else if (content.has("data")) {
        Ipynb.complete(content, type, executionCount);
      }
      if (!type.equals("update_display_data")) {
        lines.giveWay(type.equals("clear_output"));
        redrawn.end();
      }
      publish(type, content);
    }
  }

  private void noteCapture(JsonNode comm) {
    JsonNode taken = comm.at("/data/state/msg_id");
    if (taken.asText().isEmpty()) {
      capturing.removeIf(id -> taken.isTextual() && id.equals(comm.path("comm_id").asText()));
    } else {
      lines.hide();
      capturing.add(comm.path("comm_id").asText());
    }
  }

  /** A widget's callback has no cell to show one in, and a cell that asks for input is not busy. */
  private boolean showsBars() {
    return !asking && capturing.isEmpty() && !request.type().startsWith("comm_");
  }

  @Override
  public synchronized void progress(String stage, double fraction) {
    waiting = !stage.isEmpty();
    if (!waiting) {
      lines.hide();
    } else if (showsBars()) {
      lines.show(Output.describe(stage, fraction), fraction, "");
    }
  }

  @Override
  public synchronized void status(String line) {
    lines.keep("envspark: " + line);
  }

  @Override
  public synchronized void note(String text, String url) {
    lines.keep("envspark: " + text, url);
  }

  @Override
  public synchronized void keepLock(String lock) {
    this.lock = Optional.of(lock);
    lines.attach(Ipynb.metadataWith(lock));
  }

  /** What the cell was last told to keep, if anything. */
  synchronized Optional<String> keptLock() {
    return lock;
  }

  @Override
  public synchronized void link(Link kind, String url) {
    jobUrl = url;
  }

  @Override
  public synchronized void tasks(long done, long total, boolean running) {
    showJobs =
        running
            ? () ->
                lines.show(
                    "Spark: " + done + " of " + total + " tasks",
                    done / (double) Math.max(1, total),
                    jobUrl)
            : lines::hide;
    if (!jobsDue) {
      jobsDue = true;
      later(QUICK_JOB_MILLIS, this::updateJobs);
    }
  }

  private synchronized void updateJobs() {
    jobsDue = false;
    if (!finished && !waiting && showsBars()) {
      // The cell's own bar, such as tqdm's, already tells how far it is.
      (redrawn.text().isEmpty() ? showJobs : (Runnable) lines::hide).run();
    }
  }

  @Override
  public String input(String prompt, boolean password) throws InterruptedException {
    if (!takesInput()) {
      throw new EnvsparkException(
          "Nobody can answer input() or readline() here: this client takes no input.");
    }
    try {
      TimeUnit.NANOSECONDS.sleep(beginAsking() + AFTER_CLEAR_NANOS - System.nanoTime());
      answers.clear();
      sockets.send(
          Sockets.Channel.STDIN,
          request.child(
              "input_request", Json.object().put("prompt", prompt).put("password", password)));
      return answers.take();
    } finally {
      endAsking();
    }
  }

  /** Returns when the cell was last cleared. */
  private synchronized long beginAsking() {
    asking = true;
    lines.giveWayToPrompt();
    redrawn.end();
    flush();
    return cleared;
  }

  private synchronized void endAsking() {
    asking = false;
  }

  void answer(String line) {
    answers.add(line);
  }

  void fail(String cause) {
    message(
        "error",
        Json.of(
            Map.of(
                "content",
                Map.of("ename", "EnvsparkError", "evalue", cause, "traceback", List.of(cause)))));
  }

  /** Returns the content of the request's reply. */
  synchronized ObjectNode finish(boolean succeeded) {
    finished = true;
    lines.hide();
    flush();
    if (succeeded) {
      return reply.deepCopy().without(List.of("ename", "evalue", "traceback"));
    }
    return Json.object()
        .put("status", "error")
        .put("ename", "Error")
        .put("evalue", "")
        .<ObjectNode>set("traceback", Json.of(List.of()))
        .setAll(reply);
  }

  private void gather(String name, String text) {
    if (!name.equals(stream) || gathered.length() > MOST_GATHERED) {
      flush();
    }
    if (!name.equals(stream)) {
      redrawn.end();
    }
    redrawn.add(text);
    if (gathered.length() == 0) {
      later(GATHER_MILLIS, this::flush);
    }
    stream = name;
    gathered.append(text);
  }

  private synchronized void flush() {
    if (gathered.length() > 0) {
      sockets.send(
          Sockets.Channel.IOPUB,
          request.child(
              "stream", Json.object().put("name", stream).put("text", gathered.toString())));
      gathered.setLength(0);
    }
  }

  /** A line can only be redrawn in the cell's last output, so it moves below a new one of ours. */
  private void publishOwn(String type, JsonNode content) {
    String line = type.equals("display_data") ? redrawn.text() : "";
    if (!line.isEmpty()) {
      gather(stream, "\r" + " ".repeat(line.length()) + "\r");
    }
    publish(type, content);
    if (!line.isEmpty()) {
      gather(stream, "\r" + line);
    }
  }

  private void publish(String type, JsonNode content) {
    flush();
    if (type.equals("clear_output")) {
      cleared = System.nanoTime();
    }
    sockets.send(Sockets.Channel.IOPUB, request.child(type, content));
  }

  private static void later(long millis, Runnable work) {
    CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, Runnable::run).execute(work);
  }
}
