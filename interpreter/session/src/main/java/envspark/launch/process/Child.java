package envspark.launch.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.Request;
import envspark.launch.protocol.ToWorker;
import envspark.launch.protocol.memory.KernelKills;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables.Internal;
import envspark.packer.support.Json;
import envspark.packer.support.Tasks;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A driver or a worker. It speaks the {@link envspark.launch.protocol protocol}, and ends itself
 * when its stdin ends.
 */
public final class Child {
  /** How long the last output may take once the process is gone: its children may hold the pipe. */
  private static final long LAST_OUTPUT_MILLIS = 500;

  /** Reading a message and passing it on takes several copies of it, and all must fit the heap. */
  private static final int LONGEST_MESSAGE =
      (int) Math.min(1 << 29, Runtime.getRuntime().maxMemory() / 12);

  private final Process process;
  private final Listener listener;
  private final Map<Long, CompletableFuture<JsonNode>> awaited = new ConcurrentHashMap<>();
  private final AtomicLong ids = new AtomicLong();
  private final CompletableFuture<Integer> ended = new CompletableFuture<>();

  /** Which memory ran out, if the kernel killed for memory between the last message and the end. */
  private final CompletableFuture<Optional<String>> exhausted = new CompletableFuture<>();

  private volatile long killsBefore = KernelKills.HERE.count();

  private Child(Process process, Listener listener) {
    this.process = process;
    this.listener = listener;
  }

  public static Child start(Starter starter, Listener listener) throws IOException {
    String nonce = Long.toHexString(ThreadLocalRandom.current().nextLong() | Long.MIN_VALUE);
    Child child = new Child(starter.start(Map.of(Internal.FRAME, nonce)), listener);
    Thread out = child.read("stdout", child.process.getInputStream(), nonce);
    Thread err = child.read("stderr", child.process.getErrorStream(), nonce);
    Tasks.daemon("child-end", () -> child.awaitEnd(out, err)).start();
    return child;
  }

  /** Connects to a worker inside the driver. Stopping it closes the connection. */
  public static Child connect(int port, String secret, Listener listener) throws IOException {
    return start(
        frame -> new Connection(port, secret + frame.get(Internal.FRAME) + "\n"), listener);
  }

  /** The future fails with {@link Failed}, or with {@link Ended} if the process ends first. */
  public <R> CompletableFuture<R> request(Request<R> request) {
    long id = ids.incrementAndGet();
    CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    awaited.put(id, reply);
    if (ended.isDone()) {
      failAll();
    }
    write(Codec.encode(request).put("id", id));
    return reply.thenApply(json -> Codec.decodeReply(request, json));
  }

  /** The reply, unless the request fails or takes too long. */
  public <R> Optional<R> ask(Request<R> request, Duration limit) throws InterruptedException {
    try {
      return Optional.ofNullable(request(request).get(limit.toMillis(), TimeUnit.MILLISECONDS));
    } catch (ExecutionException | TimeoutException e) {
      return Optional.empty();
    }
  }

  public void send(Message message) {
    write(Codec.encode(message));
  }

  /** Sends SIGINT to the process alone. */
  public void signalInterrupt() throws IOException {
    new ProcessBuilder("/bin/sh", "-c", "kill -INT " + process.pid()).start().onExit().join();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public boolean wasKilled() {
    return !process.isAlive() && process.exitValue() > 128;
  }

  /** How the process ended, as the end of a sentence. */
  public String fate() {
    int status = process.onExit().join().exitValue();
    switch (status) {
      case 128 + 9:
        return exhausted
            .join()
            .map(memory -> "was killed (signal 9) by the kernel, because " + memory)
            .orElse("was killed (signal 9) for an unknown reason");
      case 128 + 11:
        return "crashed with a segmentation fault";
      default:
        return status > 128
            ? "was ended by signal " + (status - 128)
            : "exited with status " + status;
    }
  }

  /** Asks the process to end, and kills it and its descendants after the {@code grace}. */
  public void stop(Duration grace) {
    List<ProcessHandle> descendants = process.descendants().collect(toList());
    // On a thread of its own, since a child that reads nothing would block the close.
    Tasks.daemon("child-stop", this::closeInput).start();
    ended.copy().completeOnTimeout(0, grace.toMillis(), TimeUnit.MILLISECONDS).join();
    kill();
    descendants.forEach(ProcessHandle::destroyForcibly);
  }

  private void kill() {
    if (process instanceof Connection) {
      process.destroy();
    } else {
      Command.kill(process);
    }
  }

  private void closeInput() {
    try {
      process.getOutputStream().close();
    } catch (IOException alreadyGone) {
      // Which is what was wanted.
    }
  }

  private synchronized void write(JsonNode message) {
    try {
      long kills = KernelKills.HERE.count();
      process.getOutputStream().write((message + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
      killsBefore = kills;
    } catch (IOException gone) {
      // The process has ended, and awaitEnd tells those who wait.
    }
  }

  private Thread read(String name, InputStream stream, String nonce) {
    Frames frames =
        new Frames(
            nonce,
            listener::wantsText,
            text -> print(name, text),
            this::receive,
            LONGEST_MESSAGE,
            envelope ->
                refuse(
                    envelope,
                    "it is larger than the "
                        + (LONGEST_MESSAGE >> 20)
                        + " MiB that this Java's heap has room for. Take a part of it."));
    Thread thread =
        Tasks.daemon(
            "child-" + name,
            () -> {
              try {
                frames.readAll(stream);
              } catch (IOException | RuntimeException e) {
                // With nobody to read its output the process would hang, and its paragraph too.
                listener.text(
                    "stderr",
                    "envspark could not read the output: " + EnvsparkException.explain(e) + "\n");
                kill();
              }
            });
    thread.start();
    return thread;
  }

  private void print(String stream, String text) {
    try {
      listener.text(stream, text);
    } catch (RuntimeException unshown) {
      // There is no other place to show it, and the process has the user's variables.
    }
  }

  private void receive(String text) {
    try {
      dispatch(Json.MAPPER.readTree(text));
    } catch (JsonProcessingException e) {
      refuse(new Envelope(text), e.getOriginalMessage());
    } catch (RuntimeException e) {
      refuse(new Envelope(text), EnvsparkException.explain(e));
    } catch (OutOfMemoryError | StackOverflowError e) {
      refuse(new Envelope(text), "it is too large or too deeply nested. Take a part of it.");
    }
  }

  /** Tells whoever waits for a message that it is lost. The process runs on. */
  private void refuse(Envelope envelope, String reason) {
    if (envelope.questionNumber().isPresent()) {
      send(
          new ToWorker.Answer(
              envelope.questionNumber().getAsLong(),
              null,
              "This value cannot be passed on: " + reason,
              false));
    } else if (envelope.replyId().isPresent()) {
      Optional.ofNullable(awaited.remove(envelope.replyId().getAsLong()))
          .ifPresent(
              reply ->
                  reply.completeExceptionally(
                      new Failed("The result cannot be read: " + reason, "")));
    } else {
      print("stderr", "envspark: an output is left out: " + reason + "\n");
    }
  }

  private void dispatch(JsonNode message) {
    String type = message.path("type").asText();
    if (!type.equals(Codec.REPLY) && !type.equals(Codec.FAILURE)) {
      listener.event(message);
      return;
    }
    Replies.Failure failure = type.equals(Codec.FAILURE) ? Codec.decodeFailure(message) : null;
    CompletableFuture<JsonNode> reply = awaited.remove(message.path("id").asLong());
    if (reply != null && failure != null) {
      reply.completeExceptionally(new Failed(failure.message, failure.trace));
    } else if (reply != null) {
      reply.complete(message);
    }
  }

  private void awaitEnd(Thread out, Thread err) {
    try {
      process.waitFor();
      if (KernelKills.HERE.count() > killsBefore) {
        exhausted.complete(Optional.of(KernelKills.HERE.exhausted()));
      }
      out.join(LAST_OUTPUT_MILLIS);
      err.join(LAST_OUTPUT_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    exhausted.complete(Optional.empty());
    listener.ended();
    ended.complete(0);
    failAll();
  }

  private void failAll() {
    awaited.values().forEach(reply -> reply.completeExceptionally(new Ended()));
    awaited.values().removeIf(CompletableFuture::isDone);
  }

  /** Starts the process with these variables added to its own. */
  public interface Starter {
    Process start(Map<String, String> variables) throws IOException;
  }

  /** Called on the reading threads, so a slow listener slows the child and nothing piles up. */
  public interface Listener {
    void text(String stream, String text);

    default boolean wantsText() {
      return true;
    }

    /** A message that answers no request. */
    void event(JsonNode message);

    /** Called before those who wait for a reply hear of the end. */
    default void ended() {}
  }

  /** The process answered with a failure. */
  public static final class Failed extends IOException {
    private static final long serialVersionUID = 1;
    public final String trace;

    private Failed(String message, String trace) {
      super(message);
      this.trace = trace;
    }
  }

  /** The process ended before it replied. */
  public static final class Ended extends IOException {
    private static final long serialVersionUID = 1;
  }
}
