package envspark.driver.repl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.cells.Cells;
import envspark.driver.support.Failures;
import envspark.driver.support.FrameWriter;
import envspark.driver.support.Wire;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.FromWorker;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.ToWorker;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Answers the requests that a session sends a worker, on one connection. */
public final class ScalaWorker {
  /** Scala's compiler recurses deeply. */
  private static final long STACK_BYTES = 16 << 20;

  private final Channel channel;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(
          work -> {
            Thread own = new Thread(null, work, "envspark-scala", STACK_BYTES);
            own.setDaemon(true);
            return own;
          });

  /** Only that thread uses this. */
  private @Nullable Repl repl;

  @GuardedBy("this")
  private @Nullable RunningCell running;

  /** The number of the cell that was last given, and of the last that was cancelled. */
  @GuardedBy("this")
  private long given = -1;

  @GuardedBy("this")
  private long cancelled = -2;

  private ScalaWorker(Channel channel) {
    this.channel = channel;
  }

  /** The first line is the nonce for frames. Returns when the session closes the connection. */
  public static void serve(InputStream in, OutputStream out) throws IOException {
    BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8));
    ScalaWorker worker =
        new ScalaWorker(new Channel(new FrameWriter(out, String.valueOf(lines.readLine()))));
    PrintStream driversOut = System.out;
    PrintStream driversErr = System.err;
    try {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        worker.receive(Wire.JSON.readTree(line));
      }
    } finally {
      worker.abandon();
      // A cell that never ends would keep them.
      System.setOut(driversOut);
      System.setErr(driversErr);
    }
  }

  private void receive(JsonNode json) {
    long id = json.path("id").asLong();
    if (json.path("type").asText().equals(ToWorker.Answer.class.getSimpleName())) {
      channel.answered(json.path("content"));
      return;
    }
    Message message = Codec.decode(ToWorker.class, json).orElseThrow(IllegalArgumentException::new);
    if (message instanceof ToWorker.Interrupt) {
      cancel(((ToWorker.Interrupt) message).cell);
    } else if (message instanceof ToWorker.Execute) {
      synchronized (this) {
        given = ((ToWorker.Execute) message).cell;
      }
      answer(id, () -> execute((ToWorker.Execute) message));
    } else if (message instanceof ToWorker.Complete) {
      answer(id, () -> repl().complete(((ToWorker.Complete) message).code));
    } else if (message instanceof ToWorker.Export) {
      channel.frames.reply(id, new ToWorker.Exported(Collections.emptyMap()));
    } else {
      // The session asks which of the environment's files it has loaded, and Scala loads none.
      channel.frames.reply(id, Collections.singletonMap("files", Collections.emptyList()));
    }
  }

  private void answer(long id, Callable<Object> work) {
    thread.execute(
        () -> {
          Object reply;
          try (Closeable unused = Cells.OF_THIS_JVM.idle.makeWay()) {
            reply = work.call();
          } catch (Throwable failure) { // The compiler itself may fail in any way.
            reply = Failures.describe(failure);
          }
          channel.frames.send(Codec.encode(new FromWorker.Flushed()));
          channel.frames.reply(id, reply);
        });
  }

  private Repl repl() throws IOException, URISyntaxException {
    if (repl == null) {
      repl = new Repl(channel);
    }
    return repl;
  }

  private Object execute(ToWorker.Execute request)
      throws IOException, InterruptedException, URISyntaxException {
    Repl started = repl();
    // That comes by another way. The code would otherwise count as the last cell's, and miss a
    // cancel.
    Cells.OF_THIS_JVM.awaitBegin(request.cell);
    boolean succeeded;
    try (RunningCell cell = new RunningCell()) {
      // It may have been cancelled while Scala started.
      succeeded = begin(cell) ? started.run(request, cell) : started.fail("Cancelled.");
    }
    return Collections.singletonMap("status", succeeded ? "ok" : "error");
  }

  private synchronized boolean begin(RunningCell cell) {
    running = cell;
    return cancelled != given;
  }

  private synchronized void cancel(long cell) {
    cancelled = cell;
    if (cell == given && running != null) {
      running.cancel();
    }
  }

  private synchronized void abandon() {
    if (running != null) {
      running.abandon();
    }
    thread.shutdown();
  }
}
