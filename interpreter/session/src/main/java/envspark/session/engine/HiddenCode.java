package envspark.session.engine;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.launch.protocol.ToWorker;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import envspark.session.api.Hidden;
import envspark.session.api.Output;
import envspark.session.execution.CellContext;
import envspark.session.settings.CellOptions;
import envspark.session.worker.Worker;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs the code that a client sends beside the user's cells, in a worker that is already there. An
 * editor sends its set-up only once, and before there is an environment, so that is kept here for
 * every new Python.
 */
public final class HiddenCode {
  /** A client that polls with ever new code must not delay the first cell without end. */
  private static final int MOST_KEPT = 100;

  private static final String REMEDY = " Run it as a cell, or send it with store_history on.";

  private final Engine engine;
  private final CellContext context;

  /** The set-up in the order in which it came. */
  private final Set<Cell> kept = new LinkedHashSet<>();

  /** The Python that was last given set-up, and the part that it has run. */
  private @Nullable Worker prepared;

  private final Set<Cell> done = new HashSet<>();

  /** Whether that Python has been given code of the user's. */
  private boolean used;

  HiddenCode(Engine engine, CellContext context) {
    this.engine = engine;
    this.context = context;
  }

  /** Returns false if the code has failed and has shown why. Any other failure is thrown. */
  public boolean run(Cell cell, Hidden purpose, Worker.Requests requests)
      throws IOException, InterruptedException {
    boolean python = cell.kind() == Cell.Kind.PYSPARK;
    if (engine.workers.ifAlive(cell.kind()).isEmpty()) {
      if (!python || purpose == Hidden.AWAITED) {
        throw new EnvsparkException(
            "This hidden request has not run. It can only use a Python, R or Scala that a cell has started."
                + REMEDY);
      }
      answerWithoutPython(cell, purpose);
      return true;
    }
    try {
      if (python && !purpose.onlyLooks()) {
        catchUp(requests);
      }
      if (purpose == Hidden.AWAITED) {
        used |= python;
        engine.noteState();
        warnOfEdits();
      }
      JsonNode reply = send(cell, purpose, context.output().request(), requests);
      context.content("execute_reply", reply);
      if (python
          && (purpose == Hidden.SETUP
              || (purpose == Hidden.UNATTENDED && !used && Engine.isOk(reply)))) {
        keep(cell);
        done.add(cell);
      }
      return Engine.isOk(reply);
    } catch (EnvsparkException e) {
      if (engine.workers.ifAlive(cell.kind()).isEmpty()) { // The user sees no hidden error.
        context.status("during a hidden request of your editor's: " + e.getMessage());
      }
      throw e;
    }
  }

  private void answerWithoutPython(Cell cell, Hidden purpose) {
    if (purpose == Hidden.LIST_VARIABLES) {
      context.stream("stdout", "[]\n");
    } else if (purpose == Hidden.LOOK) {
      context.stream("stderr", "envspark: there is no Python to ask until a cell starts it.\n");
    } else {
      keep(cell);
      context.stream(
          "stderr",
          "envspark: this hidden request has not run yet. It runs when a cell starts Python, and its output is not shown.\n");
    }
  }

  private void warnOfEdits() throws IOException {
    if (engine.workspace.get().code().isEdited()) {
      context.stream(
          "stderr",
          "envspark: the project's code has been edited, and only a cell reloads it."
              + REMEDY
              + "\n");
    }
  }

  private void keep(Cell cell) {
    if (!kept.remove(cell) && kept.size() >= MOST_KEPT) {
      throw new EnvsparkException(
          "No more than " + MOST_KEPT + " hidden requests are kept as set-up for Python." + REMEDY);
    }
    kept.add(cell);
  }

  /** Starts Python if need be, and has it run the set-up that it has not had. */
  void beforeUsersPython(Worker.Requests requests) throws IOException, InterruptedException {
    catchUp(requests);
    used = true;
  }

  private void catchUp(Worker.Requests requests) throws IOException, InterruptedException {
    Worker python = engine.workers.get(Cell.Kind.PYSPARK);
    if (!python.equals(prepared)) {
      prepared = python;
      done.clear();
      used = false;
    }
    for (Cell cell : List.copyOf(kept)) {
      if (!done.contains(cell)) {
        replay(cell, requests);
        done.add(cell);
      }
    }
  }

  private void replay(Cell cell, Worker.Requests requests)
      throws IOException, InterruptedException {
    Output shown = context.output();
    Replayed replayed = new Replayed(shown);
    context.switchTo(replayed);
    try {
      ObjectNode details = shown.request().deepCopy();
      details.retain("header");
      send(cell, Hidden.SETUP, details, requests);
    } catch (EnvsparkException ended) {
      throw new EnvsparkException(
          ended.getMessage() + "\nPython had not yet finished your editor's start-up code.", ended);
    } finally {
      context.switchTo(shown);
    }
    JsonNode error = replayed.error;
    if (error.path("ename").asText().equals("KeyboardInterrupt")) {
      throw new InterruptedException();
    } else if (!error.isEmpty()) {
      context.status(
          "your editor's start-up code has failed: "
              + error.path("ename").asText()
              + ": "
              + error.path("evalue").asText());
    }
  }

  private JsonNode send(Cell cell, Hidden purpose, JsonNode details, Worker.Requests requests)
      throws IOException, InterruptedException {
    ObjectNode jupyter = details.deepCopy();
    jupyter
        .put("store_history", false)
        .put("hidden", (purpose.onlyLooks() ? Hidden.LOOK : purpose).name());
    int limit = CellOptions.of(cell).limit(engine.workspace.settings());
    return engine.send(
        cell.kind(),
        requests,
        number ->
            new ToWorker.Execute(
                number,
                cell.body(),
                limit,
                null,
                engine.applicationKey(),
                "",
                engine.workspace.get().forWorkers(),
                jupyter,
                ""));
  }

  /** Drops what set-up prints and shows, as its sender would have, and notes its error. */
  private static final class Replayed implements Output {
    private final Output shown;
    volatile JsonNode error = Json.object();

    Replayed(Output shown) {
      this.shown = shown;
    }

    @Override
    public void message(String type, JsonNode message) {
      if (type.equals("error")) {
        error = message.path("content");
      } else if (type.startsWith("comm_")) {
        shown.message(type, message);
      }
    }

    @Override
    public void progress(String stage, double fraction) {
      shown.progress(stage, fraction);
    }

    @Override
    public void status(String line) {
      shown.status(line);
    }
  }
}
