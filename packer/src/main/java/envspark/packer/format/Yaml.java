package envspark.packer.format;

import static java.util.stream.Collectors.toList;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.NearMatch;
import java.io.StringReader;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** A YAML value that knows its line, and whose scalars stay text: {@code 3.10} is not 3.1. */
final class Yaml {
  private static final int MOST_NESTING = 20;
  private static final int LONGEST_LINE = 64 * 1024;

  private final @Nullable Node node;
  private final Text text;
  final int line;

  private Yaml(@Nullable Node node, Text text, int line) {
    this.node = node == null || node.getTag().equals(Tag.NULL) ? null : node;
    this.text = text;
    this.line = node == null ? line : node.getStartMark().getLine() + 1;
  }

  static Yaml parse(Text text) {
    for (int i = 0; i < text.lines.size(); i++) {
      String line = text.lines.get(i);
      // The scanner's time grows with the square of a token's length.
      if (line.length() > LONGEST_LINE) {
        throw text.error(i + 1, "the line is longer than the limit of 64 KiB. Split it.");
      }
      if (line.startsWith("\t") || line.matches(" *-? *\t.*")) {
        throw text.error(i + 1, "YAML cannot be indented with a tab. Use spaces.");
      }
    }
    LoaderOptions limits = new LoaderOptions();
    limits.setCodePointLimit(Definition.MOST_BYTES);
    limits.setNestingDepthLimit(MOST_NESTING);
    limits.setMaxAliasesForCollections(10_000);
    limits.setMergeOnCompose(true);
    try {
      return new Yaml(
          new org.yaml.snakeyaml.Yaml(limits)
              .compose(new StringReader(String.join("\n", text.lines))),
          text,
          1);
    } catch (MarkedYAMLException e) {
      Mark mark = e.getProblemMark();
      String context =
          e.getContextMark() == null
              ? ""
              : " (" + e.getContext() + " from line " + (e.getContextMark().getLine() + 1) + ")";
      throw text.error(
          mark.getLine() + 1,
          "this is not valid YAML: "
              + e.getProblem()
              + context
              + ". Check the indentation and brackets.");
    } catch (YAMLException e) {
      throw text.error(
          "this YAML cannot be read: "
              + e.getMessage()
              + ". Check that it is an environment file.");
    }
  }

  boolean isAbsent() {
    return node == null;
  }

  boolean isMap() {
    return node instanceof MappingNode;
  }

  /** Absent where this is no map, or has no such key. */
  Yaml get(String key) {
    return (isMap() ? map() : Map.<String, Yaml>of()).getOrDefault(key, new Yaml(null, text, line));
  }

  Map<String, Yaml> map() {
    Map<String, Yaml> map = new LinkedHashMap<>();
    for (NodeTuple pair : pairs()) {
      Yaml key = child(pair.getKeyNode());
      if (map.put(key.text(), child(pair.getValueNode())) != null) {
        throw key.error("'" + key.text() + "' is given twice. Merge the two.");
      }
    }
    return map;
  }

  Yaml required(String key) {
    if (get(key).isAbsent()) {
      throw error(
          "'"
              + key
              + "' is missing here."
              + (isMap()
                  ? NearMatch.nearest(key, map().keySet())
                      .filter(near -> !near.equals(key))
                      .map(near -> " Is '" + near + "' misspelt?")
                      .orElse("")
                  : "")
              + " Lock the environment again.");
    }
    return get(key);
  }

  void allowKeys(String format, Set<String> known) {
    for (NodeTuple pair : pairs()) {
      Yaml key = child(pair.getKeyNode());
      if (!known.contains(key.text())) {
        throw key.error(
            "'"
                + key.text()
                + "' is not a key of "
                + format
                + ". "
                + NearMatch.advice(key.text(), known));
      }
    }
  }

  private List<NodeTuple> pairs() {
    if (node instanceof MappingNode) {
      return ((MappingNode) node).getValue();
    } else if (node != null) {
      throw error("expected 'key: value' lines here.");
    }
    return List.of();
  }

  List<Yaml> list() {
    if (node instanceof SequenceNode) {
      return ((SequenceNode) node).getValue().stream().map(this::child).collect(toList());
    } else if (node != null) {
      throw error("expected a list here. Start each item with '- ', or write [a, b].");
    }
    return List.of();
  }

  /** Empty where absent. */
  String text() {
    if (node instanceof ScalarNode) {
      return ((ScalarNode) node).getValue();
    } else if (node != null) {
      throw error(
          "expected one value here, not a list or a map. Quote it if it holds ': ' or brackets.");
    }
    return "";
  }

  /** Whether a value without quotes goes on over the next lines. */
  boolean isFolded() {
    return node instanceof ScalarNode
        && ((ScalarNode) node).isPlain()
        && node.getEndMark().getLine() > node.getStartMark().getLine();
  }

  EnvsparkException error(String message) {
    return text.error(line, message);
  }

  private Yaml child(Node child) {
    return new Yaml(child, text, line);
  }
}
