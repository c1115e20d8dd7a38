package envspark.jupyter;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Inputs;
import envspark.packer.support.Json;
import envspark.packer.support.LocalPaths;
import envspark.session.api.Cell;
import envspark.session.api.Table;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the cells of Jupyter's notebook files, with the locks that their env cells have saved. */
public final class Ipynb {
  /** In the metadata of one of an env cell's outputs. */
  private static final String LOCK = "envspark.lock";

  private static final Pattern RUN =
      Pattern.compile(
          "(?:[ \\t]*(?:#.*)?\\r?\\n)*%run[ \\t]+(?:([\"'])(.+\\.ipynb)\\1|([^\\s\"'{$-]\\S*\\.ipynb))[ \\t]*(?:#.*)?(?:\\r?\\n|\\z)");
  private static final int MOST_BYTES = 256 << 20;
  private static final int MOST_CELLS = 10_000;

  private Ipynb() {}

  /** A notebook of either kind, as JSON. */
  public static JsonNode readJson(Path file) throws IOException {
    if (Files.size(file) > MOST_BYTES) {
      throw new EnvsparkException(
          file + " is past the limit of 256 MB for a notebook. Clear its outputs.");
    }
    try (InputStream in = Files.newInputStream(Inputs.content(file))) {
      return Json.MAPPER.readTree(in);
    } catch (JsonProcessingException e) {
      String where = e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
      throw new EnvsparkException(
          file
              + " is not valid JSON"
              + where
              + ". Give a notebook as Zeppelin or Jupyter saved it.",
          e);
    }
  }

  /** Empty unless it is a code cell. */
  public static String code(JsonNode cell) {
    JsonNode source = cell.path("source");
    return !cell.path("cell_type").asText().equals("code")
        ? ""
        : source.isArray() ? String.join("", Json.strings(source)) : source.asText("");
  }

  static List<String> codeOf(JsonNode notebook) {
    return notebook.path("cells").valueStream().map(Ipynb::code).collect(toList());
  }

  public static String lockIn(JsonNode cell) {
    return cell.path("outputs")
        .valueStream()
        .map(output -> output.path("metadata").path(LOCK).asText())
        .reduce("", (one, other) -> other.isEmpty() ? one : other);
  }

  /** The content of an output that shows nothing, and holds the {@code lock}. */
  public static ObjectNode holding(String lock) {
    return (ObjectNode)
        Json.of(Map.of("data", Map.of("text/plain", ""), "metadata", metadataWith(lock)));
  }

  static Map<String, String> metadataWith(String lock) {
    return lock.isEmpty() ? Map.of() : Map.of(LOCK, lock);
  }

  /** Makes a {@code display} of a session's into one that Jupyter accepts and can show. */
  public static void complete(ObjectNode display, String type, int executionCount) {
    display.putIfAbsent("metadata", Json.object());
    if (type.equals("execute_result")) {
      display.put("execution_count", executionCount);
    }
    if (display.path("data").has(Table.MIME)) {
      Table table = new Table(display.path("data").path(Table.MIME)).bounded();
      ObjectNode data = display.putObject("data").put("text/plain", table.toText());
      if (table.prose.isEmpty()) {
        data.put("text/html", TableView.html(table));
      }
    }
  }

  /**
   * What a cell's {@code text} comes to: the cells of the notebooks that it starts by running, and
   * then its own. Relative paths start from the {@code folder}. The cell's {@code lock} also serves
   * an env cell of those notebooks that has saved none. What is left out goes to {@code notices}.
   */
  public static List<Cell> cellsOf(
      CellReader reader, String text, String id, String lock, Path folder, Consumer<String> notices)
      throws IOException {
    List<Cell> cells = new ArrayList<>();
    expand(reader, text, id, lock, folder, Set.of(), cells, notices);
    return cells;
  }

  private static void expand(
      CellReader reader,
      String given,
      String id,
      String lock,
      Path folder,
      Set<Path> within,
      List<Cell> cells,
      Consumer<String> notices)
      throws IOException {
    String text = reader.databricks().withNotebookFile(given);
    Matcher run = RUN.matcher(text);
    int at = 0;
    for (; run.region(at, text.length()).lookingAt(); at = run.end()) {
      Path file =
          LocalPaths.resolve(folder, Objects.toString(run.group(2), run.group(3))).toRealPath();
      Set<Path> deeper = new HashSet<>(within);
      if (!deeper.add(file) || cells.size() > MOST_CELLS) {
        throw new EnvsparkException(
            file
                + " runs itself, or more than "
                + MOST_CELLS
                + " cells. Check its %run lines for a loop.");
      }
      int number = 0;
      JsonNode notebook = readJson(file);
      CellReader itsReader = CellReader.of(notebook);
      for (JsonNode cell : notebook.path("cells")) {
        number++;
        if (!code(cell).isBlank()) {
          expand(
              itsReader,
              code(cell),
              file + "#" + cell.path("id").asText(Integer.toString(number)),
              lockIn(cell).isEmpty() ? lock : lockIn(cell),
              folder,
              deeper,
              cells,
              notices);
        }
      }
    }
    if (at == 0 || !text.substring(at).isBlank()) {
      for (Cell cell : reader.read(text.substring(at), notices)) {
        cells.add(cell.withId(cell.id().isEmpty() ? id : cell.id()).withLock(lock));
      }
    }
  }
}
