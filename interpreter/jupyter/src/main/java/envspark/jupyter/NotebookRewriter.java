package envspark.jupyter;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/** Rewrites a notebook of another tool in envspark's own cells, and keeps all else. */
public final class NotebookRewriter {
  private final CellReader reader;
  private final PlainLanguage language;
  private final boolean hasIds;
  private final ArrayNode converted = Json.MAPPER.createArrayNode();
  private boolean isConfigured;

  private NotebookRewriter(ObjectNode notebook) {
    reader = CellReader.of(notebook);
    language = PlainLanguage.nearest(reader.plain());
    hasIds = notebook.path("nbformat_minor").asInt() >= 5;
  }

  /**
   * Changes the {@code notebook}, and puts the {@code environment} first. Returns what needs a
   * person. A cell that cannot be translated stays as it is.
   */
  public static List<String> rewrite(ObjectNode notebook, Optional<Cell> environment) {
    NotebookRewriter rewriter = new NotebookRewriter(notebook);
    environment.ifPresent(rewriter::addNew);
    List<String> remarks = new ArrayList<>();
    for (JsonNode cell : notebook.path("cells")) {
      String place = "Cell " + (rewriter.converted.size() + 1) + ": ";
      rewriter.converted.add(cell);
      try {
        if (!Ipynb.code(cell).isBlank()) {
          rewriter.rewrite((ObjectNode) cell, remark -> remarks.add(place + remark));
        }
      } catch (EnvsparkException refusal) {
        remarks.add(place + refusal.getMessage());
      }
    }
    notebook.withArrayProperty("cells").removeAll().addAll(rewriter.converted);
    PlainLanguage language = rewriter.language;
    ObjectNode metadata = notebook.withObjectProperty("metadata");
    metadata.set("kernelspec", language.kernelSpec().put("name", language.kernelName));
    metadata.set("language_info", language.languageInfo());
    return remarks;
  }

  private void rewrite(ObjectNode json, Consumer<String> remarks) {
    String text = Ipynb.code(json);
    String run = reader.databricks().withNotebookFile(text);
    if (!run.equals(text)) {
      setSource(json, run);
      return;
    }
    List<Cell> cells = reader.read(text, remarks);
    Optional<String> prose = Databricks.prose(text);
    if (prose.isPresent()) {
      json.put("cell_type", "markdown").remove(List.of("outputs", "execution_count"));
      setSource(json, prose.get());
    } else if (!cells.isEmpty() && !isOwn(text, cells)) {
      setSource(json, CellMagics.write(cells.get(0), language.kind));
      cells.stream().skip(1).forEach(this::addNew);
    }
    if (cells.stream().anyMatch(cell -> cell.id().equals(Sparkmagic.CONFIGURE_ID))) {
      if (isConfigured) {
        remarks.accept(
            "This %%configure replaced the earlier one, but session cells add up. Check the settings of both.");
      }
      isConfigured = true;
    }
  }

  /** Whether the new kernel reads these {@code cells} from the {@code text} as it is. */
  private boolean isOwn(String text, List<Cell> cells) {
    try {
      return cells.equals(List.of(CellMagics.parse(text, language.kind)));
    } catch (EnvsparkException borrowedFlags) {
      return false;
    }
  }

  private void addNew(Cell cell) {
    ObjectNode json = converted.addObject().put("cell_type", "code").putNull("execution_count");
    if (hasIds) {
      json.put("id", UUID.randomUUID().toString());
    }
    json.putObject("metadata");
    json.putArray("outputs");
    setSource(json, CellMagics.write(cell, language.kind));
  }

  private static void setSource(ObjectNode json, String text) {
    json.set("source", Json.of(text.split("(?<=\n)")));
  }
}
