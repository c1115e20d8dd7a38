package envspark.cli;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.Session;
import envspark.session.api.Cell;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The values of a cell's forms: those of the command line, else the saved ones, else the defaults.
 */
final class Forms {
  static final Forms NONE = new Forms(Json.object(), Map.of());

  private static final Pattern IN_CODE =
      Pattern.compile(
          "\\bz\\.(?:input|textbox|password|select|checkbox|note(?:Textbox|Password|Select|Checkbox))\\(\\s*(?:name\\s*=\\s*)?([\"'])(.+?)\\1");

  private final JsonNode saved;
  private final Map<String, String> parameters;

  /** The {@code saved} values are under {@code paragraph} and {@code note}. */
  Forms(JsonNode saved, Map<String, String> parameters) {
    this.saved = saved;
    this.parameters = parameters;
  }

  /** Those that can be seen without running the step: in its text, and from its last run. */
  static Set<String> namesIn(Notebook.Step step) {
    Set<String> names = new HashSet<>();
    step.json.at("/settings/forms").fieldNames().forEachRemaining(names::add);
    for (Cell cell : step.cells) {
      if (cell.kind() == Cell.Kind.SQL) {
        names.addAll(Session.formNames(cell));
      } else {
        IN_CODE.matcher(cell.body()).results().forEach(call -> names.add(call.group(2)));
      }
    }
    return names;
  }

  JsonNode value(JsonNode form, Transcript transcript) {
    String name = form.path("name").asText();
    boolean note = form.path("note").asBoolean();
    String given = parameters.get(name);
    if (given == null) {
      JsonNode value = saved.path(note ? "note" : "paragraph").path(name);
      return value.isMissingNode() ? form.path("default") : value;
    }
    String kind = form.path("kind").asText();
    List<String> values =
        kind.equals("checkbox")
            ? Arrays.stream(given.split(",")).filter(item -> !item.isEmpty()).collect(toList())
            : List.of(given);
    List<String> options =
        form.path("options").valueStream().map(option -> option.path(0).asText()).collect(toList());
    if (kind.matches("select|checkbox") && !options.containsAll(values)) {
      throw new EnvsparkException(
          "-p "
              + name
              + " "
              + given
              + " is not among that form's options. Use: "
              + String.join(", ", options));
    }
    JsonNode value = Json.of(kind.equals("checkbox") ? values : given);
    if (!kind.equals("password")) {
      transcript.formValues(note).put(name, value);
    }
    return value;
  }
}
