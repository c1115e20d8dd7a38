package envspark.session.worker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.Json;
import envspark.session.diagnostics.CellSources;
import envspark.session.diagnostics.FailureExplainer;
import java.util.List;

/** Adds what the session knows to the content of a worker's {@code error} message. */
final class Errors {
  private Errors() {}

  static JsonNode withRemedy(ObjectNode error) {
    List<String> traceback = Json.strings(error.path("traceback"));
    traceback.add(
        FailureExplainer.remedy(
            error.path("ename").asText() + ": " + error.path("evalue").asText()));
    return withTraceback(error, traceback);
  }

  /**
   * The {@code cause} of a failed job takes the place of its report, before the traceback of the
   * user's own code.
   */
  static JsonNode withCause(ObjectNode error, String cause) {
    List<String> traceback = Json.strings(error.path("traceback"));
    String shown = CellSources.addTo(cause, error.path("cells"));
    traceback.add(0, shown);
    error.put("evalue", shown).remove(List.of("spark", "cells"));
    return withTraceback(error, traceback);
  }

  private static JsonNode withTraceback(ObjectNode error, List<String> traceback) {
    traceback.removeIf(String::isEmpty);
    return error.set("traceback", Json.of(traceback));
  }
}
