package envspark.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.packer.support.Json;
import envspark.packer.support.Surrogates;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What one cell has shown, kept for the executed notebook as Jupyter's outputs. */
final class Transcript {
  /** Of printed text. The terminal gets all of it. */
  private static final int MOST_TEXT = 1 << 20;

  @GuardedBy("this")
  private final List<ObjectNode> outputs = new ArrayList<>();

  @GuardedBy("this")
  private final StringBuilder text = new StringBuilder();

  private final Map<Boolean, Map<String, JsonNode>> forms =
      Map.of(true, new ConcurrentHashMap<>(), false, new ConcurrentHashMap<>());

  @GuardedBy("this")
  private String stream = "";

  @GuardedBy("this")
  private long printed;

  @GuardedBy("this")
  private boolean clearsNext;

  private final Set<String> passwords = ConcurrentHashMap.newKeySet();

  private volatile Optional<String> lock = Optional.empty();

  private final boolean wanted;

  /** One that is not {@code wanted} keeps no output. */
  Transcript(boolean wanted) {
    this.wanted = wanted;
  }

  synchronized void add(String type, JsonNode content) {
    if (!wanted
        || !type.matches("stream|error|execute_result|(update_)?display_data|clear_output")) {
      return;
    } else if (type.equals("clear_output") || clearsNext) {
      clearsNext = content.path("wait").asBoolean();
      if (!clearsNext) {
        outputs.clear();
        text.setLength(0);
        printed = 0;
      }
    }
    if (type.equals("stream")) {
      print(content.path("name").asText(), content.path("text").asText());
    } else if (type.equals("update_display_data")) {
      outputs.stream()
          .filter(shown -> shown.path("transient").equals(content.path("transient")))
          .forEach(shown -> shown.set("data", content.path("data")));
    } else if (!type.equals("clear_output")) {
      flush();
      outputs.add(content.<ObjectNode>deepCopy().put("output_type", type));
    }
  }

  synchronized void print(String name, String more) {
    if (printed < MOST_TEXT) {
      if (!name.equals(stream)) {
        flush();
      }
      stream = name;
      printed += more.length();
      text.append(more)
          .append(printed < MOST_TEXT ? "" : "\nenvspark: the saved output is cut here.\n");
    }
  }

  @GuardedBy("this")
  private void flush() {
    if (text.length() > 0) {
      outputs.add(
          Json.object()
              .put("output_type", "stream")
              .put("name", stream)
              .put("text", text.toString()));
      text.setLength(0);
    }
  }

  synchronized List<ObjectNode> outputs() {
    flush();
    return outputs.stream().map(output -> (ObjectNode) mended(output)).collect(toList());
  }

  /** Jupyter could open a notebook that holds a lone surrogate, but could not save it again. */
  private static JsonNode mended(JsonNode node) {
    if (node.isObject()) {
      ObjectNode copy = Json.object();
      node.forEachEntry((key, value) -> copy.set(Surrogates.replace(key), mended(value)));
      return copy;
    } else if (node.isArray()) {
      ArrayNode copy = Json.MAPPER.createArrayNode();
      node.forEach(item -> copy.add(mended(item)));
      return copy;
    }
    return node.isTextual() ? TextNode.valueOf(Surrogates.replace(node.asText())) : node;
  }

  /** The values that the cell's password forms have given it, which a report must not show. */
  Set<String> passwords() {
    return passwords;
  }

  void forgetLock() {
    lock = Optional.empty();
  }

  void keepLock(String kept) {
    lock = Optional.of(kept);
  }

  /** Present once an env cell has succeeded, and then empty text if it has none to keep. */
  Optional<String> lock() {
    return lock;
  }

  /** What parameters have given the forms of the whole {@code note}, or else of the cell. */
  Map<String, JsonNode> formValues(boolean note) {
    return requireNonNull(forms.get(note));
  }
}
