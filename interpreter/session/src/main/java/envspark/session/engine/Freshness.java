package envspark.session.engine;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.launch.application.SparkApplication;
import envspark.launch.protocol.ToDriver;
import envspark.launch.protocol.ToWorker;
import envspark.packer.support.Json;
import envspark.packer.support.Tasks;
import envspark.session.execution.CellContext;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Keeps cells from using cached data that older code or packages have computed. Python works out
 * what a change means for its functions, so this class tracks which changes Python has seen.
 */
public final class Freshness {
  private final ApplicationHolder spark;
  private final CellContext context;

  /**
   * The prefix and the code that Python last reported (see fresh.py). Missing until it has run a
   * cell.
   */
  private JsonNode followed = MissingNode.getInstance();

  Freshness(ApplicationHolder spark, CellContext context) {
    this.spark = spark;
    this.context = context;
  }

  /** Takes Python's report out of its reply, which goes on to the host. */
  void takeFrom(JsonNode reply) {
    if (reply.has("followed")) {
      followed = ((ObjectNode) reply).remove("followed");
    }
  }

  void forget() {
    followed = MissingNode.getInstance();
  }

  boolean isPythonBehind(ToWorker.Environment present) {
    return !followed.isMissingNode()
        && !(followed.path("prefix").asText().equals(present.prefix)
            && followed.path("code").asText().equals(present.code));
  }

  /** Whether the project's code went into a view or a SQL function, which any cell may then use. */
  boolean hasViewsFromCode() {
    return followed.path("hasViews").asBoolean();
  }

  /** For when Python has died, and so cannot tell which of its functions have changed. */
  void dropAllOfPython(ToWorker.Environment present) throws IOException {
    drop(new ToDriver.DropResults(true, false, List.of(), List.of(), List.of()));
    followed = Json.object().put("prefix", present.prefix).put("code", present.code);
  }

  /** R's functions cannot be told apart, so a change that may affect one counts for all. */
  public void dropAllOfR() throws IOException {
    drop(new ToDriver.DropResults(false, true, List.of(), List.of(), List.of()));
  }

  /**
   * Has the driver drop cached data. A cancel does not stop this, since nothing would do it later.
   */
  public void drop(ToDriver.DropResults changed) throws IOException {
    Optional<SparkApplication> application = spark.usedAndRunning();
    if (application.isEmpty()) {
      return;
    }
    List<String> names =
        Tasks.awaitUninterruptibly(
                Tasks.start("change", () -> application.get().driver().call(changed)))
            .names;
    if (!names.isEmpty()) {
      context.status(
          "cached data that came from changed code is computed again at its next use: "
              + names.stream()
                  .collect(groupingBy(identity(), TreeMap::new, counting()))
                  .entrySet()
                  .stream()
                  .map(
                      same ->
                          same.getValue() == 1
                              ? same.getKey()
                              : same.getKey().replaceFirst("^an? ", same.getValue() + " ") + "s")
                  .collect(joining(", ")));
    }
  }
}
