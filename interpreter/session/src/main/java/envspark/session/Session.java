package envspark.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import envspark.launch.protocol.ToWorker;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Tasks;
import envspark.session.api.Cell;
import envspark.session.api.Hidden;
import envspark.session.api.Host;
import envspark.session.api.Output;
import envspark.session.engine.Processes;
import envspark.session.execution.CellContext;
import envspark.session.execution.CellQueue;
import envspark.session.settings.CellOptions;
import envspark.session.settings.Settings;
import envspark.session.sql.SqlCompletion;
import envspark.session.sql.SqlText;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Runs one notebook's cells, one at a time. Any thread may call it. */
public final class Session implements Closeable {
  private final CellContext context = new CellContext();
  private final CellQueue<CellRunner> queue;

  /** Starts nothing: that happens in {@link #run}, where it can be seen and cancelled. */
  public Session(Host host) {
    this(host, (cell, onUnattended) -> new Processes(host, cell, onUnattended));
  }

  Session(Host host, BiFunction<CellContext, Runnable, Processes> processes) {
    queue =
        new CellQueue<>(
            new CellRunner(host, processes.apply(context, this::answerBetweenCells), context));
  }

  /** Runs a cell and tells whether it succeeded. If not, the cause has gone to the output. */
  public boolean run(Cell cell, Output output) {
    return inTurn(output, runner -> runner.run(cell));
  }

  /** The same for a cell that may have Zeppelin's option {@code saveAs}. */
  public boolean run(Cell cell, @Nullable String saveAs, Output output) {
    return saveAs == null
        ? run(cell, output)
        : inTurn(output, runner -> runner.runAndSave(cell, saveAs));
  }

  /**
   * Runs code that the client sends beside the user's cells, and tells whether it succeeded or was
   * kept for later. What threads print afterwards still goes to the user's last cell.
   */
  public boolean runHidden(Cell cell, Hidden purpose, Output output) {
    return queue
        .run(
            output,
            runner -> {
              Output last = context.output();
              context.switchToHidden(output);
              try {
                return reporting(runner, same -> same.runHidden(cell, purpose));
              } finally {
                context.switchTo(last);
              }
            })
        .orElse(false);
  }

  /** From here on, <code>${name}</code> in SQL stands for what these variables hold now. */
  public boolean keepParameters(Cell.Kind language, Set<String> names, Output output) {
    return inTurn(
        output,
        runner -> {
          runner.keepParameters(language, names);
          return true;
        });
  }

  /**
   * Waits for the writes that cells' threads have begun, which {@link #close} would kill, and tells
   * whether all succeeded.
   */
  public boolean finishWrites(Output output) {
    return inTurn(output, CellRunner::finishWrites);
  }

  /** Hands Python a comm message of Jupyter's, and tells whether it took it. */
  public boolean deliver(JsonNode message, Output output) {
    return inTurn(output, runner -> runner.deliver(message));
  }

  private boolean inTurn(Output output, Work<Boolean> work) {
    Optional<Boolean> succeeded =
        queue.run(
            output,
            runner -> {
              context.switchTo(output);
              try {
                return reporting(runner, work);
              } finally {
                context.switchTo(output.outlivesCell() ? output : Output.NONE);
              }
            });
    if (succeeded.isEmpty()) {
      output.status("Cancelled before it ran.");
    }
    return succeeded.orElse(false);
  }

  private boolean reporting(CellRunner runner, Work<Boolean> work) {
    try {
      return work.run(runner);
    } catch (InterruptedException | InterruptedIOException | ClosedByInterruptException e) {
      context.error("Cancelled", "Cancelled.");
    } catch (IOException | RuntimeException e) {
      context.error("EnvsparkError", EnvsparkException.explain(e));
    }
    return false;
  }

  /** What a worker's background thread asks waits for a turn too, as a cell does. */
  private void answerBetweenCells() {
    Work<Boolean> work =
        runner -> {
          runner.answerWaiting();
          context.endProgress();
          return true;
        };
    Tasks.daemon("between-cells", () -> queue.run(new Object(), runner -> reporting(runner, work)))
        .start();
  }

  /** An env cell's options, checked, and with only the flags that are on. */
  public static Map<String, String> optionsOf(Cell environment) {
    return CellOptions.of(environment).withFlagsThatAreOn();
  }

  /** Refuses the options and settings that would fail the cell, without running it. */
  public static void check(Cell cell) {
    CellOptions unused = CellOptions.of(cell);
    if (cell.kind() == Cell.Kind.SESSION && !cell.isCommand()) {
      Settings.parse(cell.body());
    }
  }

  /** The names of the forms in a SQL cell. */
  public static Set<String> formNames(Cell sql) {
    return new SqlText(sql.body()).formNames();
  }

  /** As z.put does, for a host that keeps no shared values of its own. */
  public void share(String name, String value) {
    inTurn(
        Output.NONE,
        runner -> {
          runner.share(name, value);
          return true;
        });
  }

  /** Cancels the cell that runs, or waits to, with this output. */
  public void cancel(Output output) {
    queue.cancel(output);
  }

  /** Completes the code at the cursor, as Jupyter's {@code complete_reply}. It starts nothing. */
  public JsonNode complete(Cell.Kind kind, String code, int cursor) {
    if (kind == Cell.Kind.SQL) {
      return SqlCompletion.complete(
          code, cursor, ifIdle(runner -> runner.sqlNames(code)).orElse(List.of()));
    }
    return ifIdle(runner -> runner.ask(kind, new ToWorker.Complete(code.substring(0, cursor))))
        .orElse(MissingNode.getInstance());
  }

  /** Puts a request of Jupyter's to Python. A missing node comes back if that is absent or busy. */
  public JsonNode ask(String type, JsonNode content) {
    return ifIdle(runner -> runner.ask(Cell.Kind.PYSPARK, new ToWorker.Jupyter(type, content)))
        .orElse(MissingNode.getInstance());
  }

  private <T> Optional<T> ifIdle(Work<Optional<T>> work) {
    return queue
        .runIfIdle(
            runner -> {
              try {
                return work.run(runner);
              } catch (IOException | InterruptedException closing) {
                return Optional.<T>empty();
              }
            })
        .flatMap(answer -> answer);
  }

  /** Ends the application and every process of the session, also in the middle of a cell. */
  @Override
  public void close() throws IOException {
    queue.close();
  }

  private interface Work<T> {
    T run(CellRunner runner) throws IOException, InterruptedException;
  }
}
