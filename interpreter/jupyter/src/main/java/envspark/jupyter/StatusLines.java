package envspark.jupyter;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Json;
import envspark.session.api.Table;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiConsumer;

/** A line of envspark's own under a cell, which changes in place. */
final class StatusLine {
  private static final String STYLE =
      "font-family:var(--jp-code-font-family,monospace);font-size:0.9em;white-space:pre-wrap;color:var(--jp-ui-font-color2,gray)";

  private final BiConsumer<String, JsonNode> publish;
  private String id = "";
  private boolean shown;

  StatusLine(BiConsumer<String, JsonNode> publish) {
    this.publish = publish;
  }

  /**
   * Shows the text after a bar, which only moves to and fro if the {@code fraction} is negative.
   */
  void show(String text, double fraction, String url) {
    String bar =
        "<progress style=\"vertical-align:middle\""
            + (fraction < 0 ? "" : " value=\"" + fraction + "\"")
            + "></progress> ";
    String link =
        url.isEmpty()
            ? ""
            : " <a target=\"_blank\" href=\"" + Table.escapeHtml(url) + "\">Spark UI</a>";
    send(bundle(text, bar + Table.escapeHtml(text) + link));
    shown = true;
  }

  /** An output cannot be taken back, only emptied. */
  void hide() {
    if (shown) {
      send(Map.of());
      shown = false;
    }
  }

  /** Shows the text for good. The next line gets a place of its own. */
  void keep(String text) {
    send(bundle(text, Table.escapeHtml(text)));
    id = "";
    shown = false;
  }

  private static Map<String, String> bundle(String text, String html) {
    return Map.of(
        "text/plain",
        text,
        "text/html",
        "<div class=\"tex2jax_ignore\" style=\"" + STYLE + "\">" + html + "</div>");
  }

  private void send(Map<String, String> bundle) {
    String type = id.isEmpty() ? "display_data" : "update_display_data";
    id = id.isEmpty() ? UUID.randomUUID().toString() : id;
    publish.accept(
        type,
        Json.of(
            Map.of("data", bundle, "metadata", Map.of(), "transient", Map.of("display_id", id))));
  }
}
