package envspark.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.packer.support.Surrogates;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/**
 * Changes single values of a JSON file and keeps every other byte, so that a diff shows only the
 * changes. Values are named by JSON pointers into the file as it was, such as {@code
 * /paragraphs/0/text}.
 */
final class JsonEdits {
  /** How many objects and arrays deep the values that can be named lie. */
  private static final int DEPTH = 4;

  private final String source;
  private final Map<String, Integer> starts = new HashMap<>();
  private final Map<String, Integer> ends = new HashMap<>();

  /** By the position at which each starts. */
  private final NavigableMap<Integer, Edit> edits = new TreeMap<>();

  JsonEdits(Path file) throws IOException {
    try {
      source = Files.readString(file);
    } catch (CharacterCodingException e) {
      throw new EnvsparkException(file + " is not in UTF-8. Save it in that encoding.", e);
    }
    // A space in place of a byte-order mark keeps the positions.
    try (JsonParser parser =
        Json.MAPPER.createParser(source.replaceFirst("\\A\\uFEFF", " ").toCharArray())) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token != JsonToken.FIELD_NAME) {
          note(token, parser);
        }
      }
    }
  }

  private void note(JsonToken token, JsonParser parser) throws IOException {
    String pointer = parser.getParsingContext().pathAsPointer().toString();
    if (!token.isStructEnd()) {
      starts.put(pointer, (int) parser.currentTokenLocation().getCharOffset());
    }
    if (parser.getParsingContext().getNestingDepth() > DEPTH) {
      parser.skipChildren();
    }
    parser.finishToken();
    ends.put(pointer, (int) parser.currentLocation().getCharOffset());
  }

  /** Replaces any value. */
  void replace(String pointer, JsonNode value) {
    edit(start(pointer), requireNonNull(ends.get(pointer)), written(value));
  }

  /** Replaces a string. The characters that stay are escaped as they were. */
  void replaceText(String pointer, String text) throws IOException {
    int end = requireNonNull(ends.get(pointer));
    String old = Json.MAPPER.readTree(source.substring(start(pointer), end)).asText();
    List<Integer> positions = new ArrayList<>();
    Map<Character, String> spellings = new HashMap<>();
    int at = start(pointer) + 1;
    for (int i = 0; i < old.length(); i++) {
      int length = source.charAt(at) != '\\' ? 1 : source.charAt(at + 1) == 'u' ? 6 : 2;
      positions.add(at);
      spellings.put(old.charAt(i), source.substring(at, at + length));
      at += length;
    }
    positions.add(at);
    int head = StringUtils.getCommonPrefix(old, text).length();
    int tail = 0;
    while (head + tail < Math.min(old.length(), text.length())
        && old.charAt(old.length() - 1 - tail) == text.charAt(text.length() - 1 - tail)) {
      tail++;
    }
    StringBuilder middle = new StringBuilder();
    for (int i = head; i < text.length() - tail; i++) {
      String quoted = written(Json.of(String.valueOf(text.charAt(i))));
      middle.append(
          spellings.getOrDefault(text.charAt(i), quoted.substring(1, quoted.length() - 1)));
    }
    edit(positions.get(head), positions.get(old.length() - tail), middle.toString());
  }

  /** Puts an item into an array, before the one that the pointer names. */
  void insertBefore(String pointer, JsonNode item) {
    int at = start(pointer);
    String indent = source.substring(source.substring(0, at).stripTrailing().length(), at);
    edit(at, at, written(item) + "," + indent);
  }

  /** The file's text with the changes. */
  String result() {
    StringBuilder result = new StringBuilder();
    int at = 0;
    for (Map.Entry<Integer, Edit> edit : edits.entrySet()) {
      result.append(source, at, edit.getKey()).append(edit.getValue().text);
      at = edit.getValue().end;
    }
    return result.append(source, at, source.length()).toString();
  }

  private int start(String pointer) {
    return requireNonNull(starts.get(pointer), pointer);
  }

  private static String written(JsonNode value) {
    return Surrogates.escapeInJson(value.toString());
  }

  /** Edits that start at one position follow each other, so insert before you replace. */
  private void edit(int start, int end, String text) {
    edits.merge(start, new Edit(end, text), (one, other) -> new Edit(end, one.text + other.text));
  }

  private static final class Edit {
    final int end;
    final String text;

    Edit(int end, String text) {
      this.end = end;
      this.text = text;
    }
  }
}
