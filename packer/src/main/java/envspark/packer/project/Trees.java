package envspark.packer.project;

import static java.util.stream.Collectors.toCollection;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import envspark.packer.format.Text;
import envspark.packer.support.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Parses TOML and JSON files, with errors that name the line. */
final class Trees {
  private Trees() {}

  static JsonNode toml(Text text) {
    return parse(new TomlMapper(), "TOML", text);
  }

  static JsonNode json(Text text) {
    return parse(
        new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS), "JSON", text);
  }

  private static JsonNode parse(ObjectMapper mapper, String format, Text text) {
    try {
      return mapper.readTree(String.join("\n", text.lines) + "\n");
    } catch (JsonProcessingException e) {
      String message =
          "this is not valid "
              + format
              + ": "
              + e.getOriginalMessage().replaceFirst("(?s)\\s*\\(start marker.*", "")
              + ". Correct it, or have its tool write it again.";
      throw e.getLocation() == null
          ? text.error(message)
          : text.error(e.getLocation().getLineNr(), message);
    }
  }

  /** The texts of a list, which may be absent. */
  static List<String> texts(JsonNode list, String what, Text text) {
    if (!(list.isArray() || list.isMissingNode())
        || list.valueStream().anyMatch(item -> !item.isTextual())) {
      throw text.error(what + " must be a list of texts, as in [\"a\", \"b\"].");
    }
    return Json.strings(list);
  }

  static Set<String> keys(JsonNode table) {
    return table.propertyStream().map(Map.Entry::getKey).collect(toCollection(LinkedHashSet::new));
  }
}
