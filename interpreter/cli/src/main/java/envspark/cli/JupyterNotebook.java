package envspark.cli;

import static java.util.stream.Collectors.toCollection;

import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.jupyter.CellReader;
import envspark.jupyter.Ipynb;
import envspark.jupyter.NotebookRewriter;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Json;
import envspark.packer.support.Surrogates;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** An .ipynb file. Its parameters are the variables of the cell tagged so, as for papermill. */
final class JupyterNotebook extends Notebook {
  private static final String INJECTED = "injected-parameters";
  private static final Pattern ASSIGNMENT =
      Pattern.compile("(?m)^([\\p{L}_][\\p{L}\\w.]*)[ \\t]*(?::[^=\\n]+)?(?:=(?!=)|<-)");

  private final ArrayNode cells;
  private final Set<String> told = new HashSet<>();
  private int executionCount;

  JupyterNotebook(Path file, ObjectNode root) {
    super(file, root);
    cells = (ArrayNode) root.path("cells");
  }

  @Override
  List<Step> steps() {
    List<String> refusals = new ArrayList<>();
    List<Step> steps = read(this::tellOnce, refusals::add);
    if (!refusals.isEmpty()) {
      throw new EnvsparkException(String.join("\n", refusals));
    }
    return steps;
  }

  private void tellOnce(String notice) {
    if (told.add(notice)) {
      Envspark.ERR.println("envspark: " + notice);
    }
  }

  /** Passes over the cells that are refused, since a conversion must go on to list them. */
  @Override
  boolean hasEnvCell() {
    return read(notice -> {}, refusal -> {}).stream()
        .flatMap(step -> step.cells.stream())
        .anyMatch(cell -> cell.kind() == Cell.Kind.ENV);
  }

  private List<Step> read(Consumer<String> notices, Consumer<String> refusals) {
    CellReader reader = CellReader.of(root);
    List<Step> steps = new ArrayList<>();
    for (int at = 0; at < cells.size(); at++) {
      JsonNode cell = cells.get(at);
      String place = "Cell " + (at + 1) + ": ";
      try {
        if (!Ipynb.code(cell).isBlank()) {
          List<Cell> read =
              Ipynb.cellsOf(
                  reader,
                  Ipynb.code(cell),
                  "",
                  Ipynb.lockIn(cell),
                  Folders.parent(file),
                  notice -> notices.accept(place + notice));
          steps.add(new Step((ObjectNode) cell, read, Json.object()));
        }
      } catch (IOException | EnvsparkException refusal) {
        refusals.accept(place + EnvsparkException.explain(refusal));
      }
    }
    return steps;
  }

  @Override
  Conversion convert(Optional<Cell> environment) throws IOException {
    List<String> remarks = NotebookRewriter.rewrite(root, environment);
    // Laid out as Jupyter does it, so that a diff shows only the changes.
    DefaultIndenter indenter = new DefaultIndenter(" ", "\n");
    DefaultPrettyPrinter layout =
        new DefaultPrettyPrinter(
                Separators.createDefaultInstance()
                    .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                    .withObjectEmptySeparator("")
                    .withArrayEmptySeparator(""))
            .withObjectIndenter(indenter)
            .withArrayIndenter(indenter);
    String text = Json.MAPPER.writer(layout).writeValueAsString(root);
    return new Conversion(Surrogates.escapeInJson(text) + "\n", remarks);
  }

  private static boolean isTagged(JsonNode cell, String tag) {
    return Json.strings(cell.at("/metadata/tags")).contains(tag);
  }

  @Override
  Set<String> inject(Map<String, String> parameters) {
    // An earlier run's values would otherwise take the place of defaults.
    cells.removeIf(cell -> isTagged(cell, INJECTED));
    OptionalInt at =
        IntStream.range(0, cells.size())
            .filter(i -> isTagged(cells.get(i), "parameters"))
            .findFirst();
    if (at.isEmpty()) {
      return Set.of();
    }
    CellReader reader = CellReader.of(root);
    Cell defaults = reader.readOwn(Ipynb.code(cells.get(at.getAsInt())));
    boolean r = defaults.kind() == Cell.Kind.R || defaults.kind() == Cell.Kind.SPARKLYR;
    if (!r && defaults.kind() != Cell.Kind.PYSPARK) {
      throw new EnvsparkException(
          "-p sets variables only in Python or R. Tag such a cell 'parameters', and pass its values on with z.put.");
    }
    Set<String> names = namesIn(defaults);
    String magic = r ? defaults.kind().name().toLowerCase(Locale.ROOT) : "envspark.pyspark";
    StringBuilder code =
        new StringBuilder(defaults.kind() == reader.plain() ? "" : "%%" + magic + "\n")
            .append("# Parameters\n");
    for (String name : names) {
      String value = parameters.get(name);
      if (value != null) {
        code.append(ParameterCode.assignment(name, value, r)).append('\n');
      }
    }
    ObjectNode cell =
        cells
            .insertObject(at.getAsInt() + 1)
            .put("cell_type", "code")
            .put("source", code.toString());
    cell.putObject("metadata").putArray("tags").add(INJECTED);
    if (root.path("nbformat_minor").asInt() >= 5) {
      cell.put("id", INJECTED);
    }
    return names;
  }

  private static Set<String> namesIn(Cell cell) {
    return ASSIGNMENT
        .matcher(cell.body())
        .results()
        .map(line -> line.group(1))
        .collect(toCollection(TreeSet::new));
  }

  @Override
  Set<String> parametersSetBy(Step step) {
    return isTagged(step.json, "parameters") || isTagged(step.json, INJECTED)
        ? step.cells.stream()
            .flatMap(cell -> namesIn(cell).stream())
            .collect(toCollection(TreeSet::new))
        : Set.of();
  }

  @Override
  void clearResults() {
    for (JsonNode cell : cells) {
      if (cell.path("cell_type").asText().equals("code")) {
        // The lock stays even if the cell is not reached, or fails.
        keepOnly(Ipynb.lockIn(cell), ((ObjectNode) cell).putNull("execution_count"));
      }
    }
  }

  private static void keepOnly(String lock, ObjectNode cell) {
    ArrayNode outputs = cell.putArray("outputs");
    if (!lock.isEmpty()) {
      outputs.add(Ipynb.holding(lock).put("output_type", "display_data"));
    }
  }

  @Override
  void record(Step step, Transcript transcript, boolean succeeded) {
    transcript.lock().ifPresent(lock -> keepOnly(lock, step.json));
    ArrayNode outputs =
        step.json.put("execution_count", ++executionCount).withArrayProperty("outputs");
    for (ObjectNode output : transcript.outputs()) {
      if (output.has("data")) {
        Ipynb.complete(output, output.path("output_type").asText(), executionCount);
      }
      outputs.add(
          output.retain(
              "output_type",
              "name",
              "text",
              "data",
              "metadata",
              "execution_count",
              "ename",
              "evalue",
              "traceback"));
    }
  }
}
