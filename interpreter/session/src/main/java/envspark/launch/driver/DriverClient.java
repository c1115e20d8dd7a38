package envspark.launch.driver;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.launch.process.Child;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.Request;
import envspark.launch.protocol.ToDriver;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Tasks;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.commons.io.function.IOConsumer;

/** The driver JVM, from the session's side. Launching it and starting Spark in it are two steps. */
public final class DriverClient implements Closeable {
  private static final Duration GRACE = Duration.ofSeconds(25);
  private static final Duration PING = Duration.ofSeconds(5);

  private final DriverLog log;
  private final SharedClasses classes;
  private final Child child;
  private final DriverMemory memory;

  private DriverClient(DriverLog log, SharedClasses classes, DriverMemory memory, Child child) {
    this.memory = memory;
    this.classes = classes;
    this.log = log;
    this.child = child;
  }

  public static DriverClient launch(DriverCommand command, Cache cache, Listener listener)
      throws IOException, InterruptedException {
    SharedClasses classes =
        new SharedClasses(cache, command.own.folder, command.settings, command.variables);
    Child.Starter starter = command.prepare();
    DriverLog log = new DriverLog(cache);
    DriverMemory memory = new DriverMemory(command.settings, command.variables);
    return new DriverClient(
        log,
        classes,
        memory,
        Child.start(
            starter,
            new Child.Listener() {
              /** Read and written only by the thread that reads stdout. */
              private boolean ready;

              @Override
              public void text(String stream, String text) {
                if (stream.equals("stdout") && ready) {
                  listener.printed(text);
                } else {
                  log.write(text);
                  memory.read(text, Instant.now());
                }
              }

              @Override
              public void ended() {
                memory.ended(Instant.now());
              }

              @Override
              public void event(JsonNode json) {
                Message message = Codec.decode(FromDriver.class, json).orElseThrow();
                if (message instanceof FromDriver.Ended) {
                  memory.sparkEnded(((FromDriver.Ended) message).verdict, Instant.now());
                }
                if (message instanceof FromDriver.Ready) {
                  ready = true;
                } else {
                  listener.event(message);
                }
              }
            }));
  }

  /** Returns the reply, or throws what Spark said, with its stack trace put into the log. */
  public <R> R call(Request<R> request) throws IOException, InterruptedException {
    return call(request, UnaryOperator.identity());
  }

  /** The same, with secrets taken out of a failure by {@code mask}. */
  public <R> R call(Request<R> request, UnaryOperator<String> mask)
      throws IOException, InterruptedException {
    try {
      return Tasks.await(child.request(request));
    } catch (Child.Ended e) {
      throw new EnvsparkException(describeEnd(), e);
    } catch (Child.Failed e) {
      String trace = mask.apply(e.trace);
      log.write(trace);
      throw new Failure(mask.apply(String.valueOf(e.getMessage())), trace);
    }
  }

  /** Makes a change that a cancel must not cut in half. The cancel takes effect afterwards. */
  public void callToTheEnd(Request<Replies.Done> request) throws IOException {
    Tasks.awaitUninterruptibly(Tasks.start("change", () -> call(request)));
  }

  /** The reply, unless the request fails or takes too long. */
  public <R> Optional<R> ask(Request<R> request, Duration limit) throws InterruptedException {
    return child.ask(request, limit);
  }

  public void send(Message message) {
    child.send(message);
  }

  /** Ends the JVM at once, which is safe only while it has submitted nothing. */
  public void kill() {
    child.stop(Duration.ZERO);
  }

  public boolean isAlive() {
    return child.isAlive();
  }

  public boolean wasKilled() {
    return child.wasKilled();
  }

  /** Returns once an end of Spark or of the JVM, if there has been one, is known here. */
  public void catchUp() throws InterruptedException {
    child.ask(new ToDriver.Ping(), PING);
  }

  /** Has the {@code action} run on a file that lists the classes which a driver needs for a job. */
  public void whenClassesAreListed(IOConsumer<Path> action) {
    classes.whenListed(action);
  }

  public Path log() {
    return log.file;
  }

  /** Says how the JVM has ended, with the last lines of its log. */
  public String describeEnd() {
    String lack = lackOfMemory();
    return lack.isEmpty()
        ? ("The Spark driver " + child.fate() + ".\n" + log.tail()).strip()
        : lack;
  }

  /** Cause and remedy, if it is for want of memory that a task's result has been lost. */
  public String explainLostResult() {
    return memory.explainLostResult(Instant.now());
  }

  /** Cause and remedy, if Spark or the JVM has ended of an OutOfMemoryError. Otherwise empty. */
  public String lackOfMemory() {
    return wasKilled() ? "" : memory.explainEnd(Instant.now());
  }

  @Override
  public void close() throws IOException {
    child.stop(GRACE);
    classes.close();
    log.close();
  }

  /** Called on the thread that reads the JVM's output. */
  public interface Listener {
    /** What the user's JVM code has printed. */
    default void printed(String text) {}

    /** One of {@link FromDriver}. */
    default void event(Message message) {}
  }

  /** Spark threw an exception. */
  public static final class Failure extends EnvsparkException {
    private static final long serialVersionUID = 1;
    public final String trace;

    public Failure(String message, String trace) {
      super(message);
      this.trace = trace;
    }

    /** The trace if it holds an executor's own, whose end is marked by the JVM's frames. */
    public String report() {
      return trace.contains("Traceback (most recent call last):")
          ? trace
          : String.valueOf(getMessage());
    }
  }
}
