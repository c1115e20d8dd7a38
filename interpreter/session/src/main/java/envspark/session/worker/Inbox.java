package envspark.session.worker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.process.Child;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.FromWorker;
import envspark.launch.protocol.Message;
import envspark.session.execution.CellContext;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Sorts what a worker says. Results go straight to the cell. Whatever needs the session, such as a
 * question or a failed job's report, waits here for the thread whose turn it is.
 */
final class Inbox implements Child.Listener {
  private final CellContext context;
  private final Runnable onUnattended;

  @GuardedBy("this")
  private final Queue<JsonNode> waiting = new ArrayDeque<>();

  @GuardedBy("this")
  private @Nullable Thread attendant;

  @GuardedBy("this")
  private CompletableFuture<Void> flushed = new CompletableFuture<>();

  Inbox(CellContext context, Runnable onUnattended) {
    this.context = context;
    this.onUnattended = onUnattended;
  }

  /** The caller takes what comes until {@link #leave}. The result completes at the next flush. */
  synchronized CompletableFuture<Void> attend() {
    attendant = Thread.currentThread();
    flushed = new CompletableFuture<>();
    return flushed;
  }

  synchronized void leave() {
    attendant = null;
    if (!waiting.isEmpty()) {
      onUnattended.run();
    }
  }

  /**
   * Waits for the next message. Empty once none is waiting and the {@code reply} has come. The
   * caller must have {@link #wake} called when it comes.
   */
  synchronized Optional<JsonNode> next(Future<?> reply) throws InterruptedException {
    while (waiting.isEmpty() && !reply.isDone()) {
      wait();
    }
    return Optional.ofNullable(waiting.poll());
  }

  synchronized void wake() {
    notifyAll();
  }

  /** An install that the worker asked for must not go on without it. */
  @Override
  public synchronized void ended() {
    waiting.clear();
    if (attendant != null) {
      attendant.interrupt();
    }
  }

  @Override
  public void text(String stream, String text) {
    context.stream(stream, text);
  }

  @Override
  public boolean wantsText() {
    return !context.output().isFull();
  }

  @Override
  public void event(JsonNode json) {
    String type = json.path("type").asText();
    Optional<Message> own = Codec.decode(FromWorker.class, json);
    if (own.isPresent() && own.get() instanceof FromWorker.Flushed) {
      flush();
    } else if (own.isPresent() || (type.equals("error") && json.path("content").has("spark"))) {
      add(json);
    } else if (type.equals("error")) {
      context.content(type, Errors.withRemedy((ObjectNode) json.path("content")));
    } else {
      context.message(type, json);
    }
  }

  private synchronized void flush() {
    flushed.complete(null);
  }

  private synchronized void add(JsonNode json) {
    waiting.add(json);
    notifyAll();
    if (attendant == null) {
      onUnattended.run();
    }
  }
}
