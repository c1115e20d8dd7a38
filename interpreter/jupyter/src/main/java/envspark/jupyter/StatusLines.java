package envspark.jupyter;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Json;
import envspark.session.api.Output;
import envspark.session.api.Table;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiConsumer;

/**
 * envspark's own lines under a cell: those that stay, and below them a bar while something goes on.
 * A client cannot take one output back, so the bar shares the output of a line where there is one.
 */
final class StatusLines {
  private static final String STYLE =
      "font-family:var(--jp-code-font-family,monospace);font-size:0.9em;white-space:pre-wrap;color:var(--jp-ui-font-color2,gray)";

  private final BiConsumer<String, JsonNode> publish;
  private String id = "";

  /** In the output with that id. */
  private String kept = "";

  private String keptUrl = "";

  private Map<String, String> metadata = Map.of();

  /** Sends the earlier output that has metadata again, without it. */
  private Runnable takeBack = () -> {};

  private boolean hasBar;

  /** Whether the cell has no other output than that one. */
  private boolean alone = true;

  private boolean last;

  StatusLines(BiConsumer<String, JsonNode> publish) {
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
    hasBar = true;
    send(text, bar + Table.escapeHtml(text) + Output.htmlLink(url));
  }

  void hide() {
    if (hasBar && alone && kept.isEmpty() && metadata.isEmpty()) {
      publish.accept("clear_output", Json.object().put("wait", false));
      id = "";
    } else if (hasBar) {
      send("", "");
    }
    hasBar = false;
  }

  /** Shows the text for good, after all other output so far. */
  void keep(String text) {
    keep(text, "");
  }

  /** The same, with a link to a page of the Spark UI. */
  void keep(String text, String url) {
    if (!id.isEmpty() && !(last && kept.isEmpty())) {
      hide();
      forget();
    }
    kept = text;
    keptUrl = url;
    hasBar = false;
    send("", "");
  }

  /**
   * Saves this with the last line, where nobody sees it. What was saved with an earlier line is
   * taken back.
   */
  void attach(Map<String, String> saved) {
    takeBack.run();
    takeBack = () -> {};
    if (!saved.equals(metadata)) {
      metadata = saved;
      send("", "");
    }
  }

  /** To be called before any other output, which may be one that {@code clears} the cell. */
  void giveWay(boolean clears) {
    if (alone && kept.isEmpty()) {
      hide();
    }
    if (clears) {
      forget();
    }
    alone = false;
    last = false;
  }

  /** To be called before a prompt for input, which a client would remove with a cleared cell. */
  void giveWayToPrompt() {
    alone = false;
    last = false;
    hide();
  }

  private void forget() {
    if (!metadata.isEmpty()) {
      JsonNode plain = content("", "", Map.of());
      takeBack = () -> publish.accept("update_display_data", plain);
    }
    id = "";
    kept = "";
    keptUrl = "";
    metadata = Map.of();
    hasBar = false;
    alone = false;
  }

  private void send(String text, String html) {
    String type = id.isEmpty() ? "display_data" : "update_display_data";
    last |= id.isEmpty();
    id = id.isEmpty() ? UUID.randomUUID().toString() : id;
    publish.accept(type, content(text, html, metadata));
  }

  private JsonNode content(String text, String html, Map<String, String> saved) {
    String gap = kept.isEmpty() || text.isEmpty() ? "" : "\n";
    Map<String, String> bundle =
        Map.of(
            "text/plain",
            kept + (keptUrl.isEmpty() ? "" : " See " + keptUrl) + gap + text,
            "text/html",
            "<div class=\"tex2jax_ignore mathjax_ignore\" style=\""
                + STYLE
                + "\">"
                + Table.escapeHtml(kept)
                + Output.htmlLink(keptUrl)
                + gap
                + html
                + "</div>");
    return Json.of(
        Map.of("data", bundle, "metadata", saved, "transient", Map.of("display_id", id)));
  }
}
