package envspark.session.worker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.launch.process.Child;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.FromWorker;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Request;
import envspark.launch.protocol.ToWorker;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.packer.support.Tasks;
import envspark.session.execution.CellContext;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A Python or R process, or Scala in the driver, which runs cells. */
public final class Worker implements Closeable {
  private static final Duration GRACE = Duration.ofSeconds(2);
  private static final Duration QUICK = Duration.ofSeconds(10);
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final WorkerKind language;
  private final Child child;
  private final Inbox inbox;
  private final CellContext context;
  private final Closeable resources;
  private boolean deathReported;

  /** The number of the cell that runs, or that ran last. */
  private long cell;

  /** When the running cell was first cancelled. */
  private OptionalLong cancelled = OptionalLong.empty();

  /** Completes once the running cell's code has had its last chance to stop. */
  private CompletableFuture<Void> givenUp = new CompletableFuture<>();

  Worker(WorkerKind language, Child child, Inbox inbox, CellContext context, Closeable resources) {
    this.language = language;
    this.child = child;
    this.inbox = inbox;
    this.context = context;
    this.resources = resources;
  }

  /**
   * Runs the user's code to its end, and answers what it asks on the caller's thread. Interrupting
   * the caller interrupts the code. Code that also ignores a second interrupt, a while later, is
   * killed.
   */
  public JsonNode execute(ToWorker.CellRequest request, Requests requests) throws IOException {
    cell = request.cell;
    CompletableFuture<Void> flushed = inbox.attend();
    try {
      // The reply comes on stdout, and must not overtake the last words on stderr.
      CompletableFuture<JsonNode> reply =
          child
              .request(request)
              .thenCompose(
                  answer ->
                      flushed
                          .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                          .thenApply(unused -> answer));
      return serve(reply, requests);
    } finally {
      leave();
    }
  }

  /** Answers what threads of the worker have asked while no cell of its ran. */
  public void answerWaiting(Requests requests) throws IOException {
    Future<?> unused = inbox.attend();
    try {
      serve(CompletableFuture.completedFuture(Json.object()), requests);
    } finally {
      leave();
    }
  }

  private void leave() {
    inbox.leave();
    if (!child.isAlive()) { // The inbox's interrupt was no cancel.
      Thread.interrupted();
    }
  }

  private JsonNode serve(CompletableFuture<JsonNode> reply, Requests requests) throws IOException {
    cancelled = OptionalLong.empty();
    givenUp = new CompletableFuture<>();
    CompletableFuture<?> over = CompletableFuture.anyOf(reply, givenUp);
    Future<?> unused = over.whenComplete((answer, failure) -> inbox.wake());
    while (true) {
      try {
        Optional<JsonNode> next = inbox.next(over);
        if (next.isPresent()) {
          handle(next.get(), requests);
        } else if (reply.isDone()) {
          return Tasks.await(reply);
        } else {
          child.stop(Duration.ZERO);
          deathReported = true;
          throw new EnvsparkException(language.describeKill());
        }
      } catch (InterruptedException e) {
        cancel(requests);
      } catch (Child.Ended e) {
        deathReported = true;
        requests.cancelSpark(() -> {});
        throw new EnvsparkException(describeEnd() + " The next cell starts a new one.", e);
      }
    }
  }

  private void handle(JsonNode json, Requests requests) throws IOException {
    Optional<Message> message = Codec.decode(FromWorker.class, json);
    if (message.isPresent()) {
      child.send(answer((FromWorker.Question) message.get(), requests));
    } else {
      ObjectNode error = (ObjectNode) json.path("content");
      context.content(
          "error", Errors.withCause(error, requests.explain(error.path("spark").asText())));
    }
  }

  private ToWorker.Answer answer(FromWorker.Question question, Requests requests)
      throws IOException {
    // It may have crossed the cancel on its way. Clean-up code may still use z.
    if (cancelled.isPresent() && !(question instanceof FromWorker.Z)) {
      return new ToWorker.Answer(question.number, null, null, true);
    }
    try {
      return new ToWorker.Answer(question.number, requests.answer(question), null, false);
    } catch (InterruptedException | InterruptedIOException | ClosedByInterruptException e) {
      Thread.interrupted();
      cancel(requests);
      return new ToWorker.Answer(question.number, null, null, true);
    } catch (IOException | RuntimeException e) {
      return new ToWorker.Answer(question.number, null, EnvsparkException.explain(e), false);
    }
  }

  private void cancel(Requests requests) throws IOException {
    if (!child.isAlive()) {
      return;
    }
    // The code may be in its clean-up, which a signal can still end without costing the variables.
    boolean isLastChance =
        cancelled.isPresent() && System.nanoTime() - cancelled.getAsLong() > PATIENCE.toNanos();
    requests.cancelSpark(
        new Interruption() {
          @Override
          public void interrupt() throws IOException {
            language.interrupt(child);
            child.send(new ToWorker.Interrupt(cell));
          }

          @Override
          public boolean runsInDriver() {
            return language instanceof ScalaInDriver;
          }
        });
    // Not earlier: the time that it has waited for an overwrite is not the code's.
    if (cancelled.isEmpty()) {
      cancelled = OptionalLong.of(System.nanoTime());
    } else if (isLastChance) {
      Future<?> unused =
          givenUp.completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  public boolean isAlive() {
    return child.isAlive();
  }

  /** Sends a request that runs no code of the user's. Empty if the answer takes long. */
  public Optional<JsonNode> ask(Request<JsonNode> request) throws InterruptedException {
    return child.ask(request, QUICK);
  }

  /** Waits for a request during which the worker asks nothing back. A cancel only ends the wait. */
  public <R> R call(Request<R> request) throws IOException, InterruptedException {
    try {
      return Tasks.await(child.request(request));
    } catch (Child.Ended e) {
      deathReported = true;
      throw new EnvsparkException(describeEnd(), e);
    }
  }

  /** The files that it has loaded code from. Empty if it does not answer in time. */
  public Optional<List<String>> loadedFiles() throws InterruptedException {
    return ask(new ToWorker.ListLoaded()).map(reply -> Json.strings(reply.path("files")));
  }

  /**
   * The status line for a worker that died between cells. Empty if a cell has reported its death.
   */
  public Optional<String> unreportedDeath() {
    return deathReported
        ? Optional.empty()
        : Optional.of(describeEnd() + " A new one takes its place.");
  }

  private String describeEnd() {
    return language.describeEnd(child);
  }

  @Override
  public void close() throws IOException {
    child.stop(GRACE);
    resources.close();
  }

  /** What a running worker needs of its session. */
  public interface Requests {
    @Nullable Object answer(FromWorker.Question question) throws IOException, InterruptedException;

    /** The cause in a failed job's report. */
    String explain(String report);

    /** Stops what Spark is doing for the cell, and at the right moment the cell's {@code code}. */
    void cancelSpark(Interruption code) throws IOException;
  }

  /** Interrupts a cell's code. */
  public interface Interruption {
    void interrupt() throws IOException;

    default boolean runsInDriver() {
      return false;
    }
  }
}
