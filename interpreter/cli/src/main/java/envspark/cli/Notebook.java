package envspark.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.session.Cell;
import envspark.session.process.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads the cells to run from a notebook file. */
final class Notebook {
  private Notebook() {}

  /** Reads them all first, so that a mistyped paragraph fails before anything is built. */
  static List<Cell> read(Path file) throws IOException {
    JsonNode root;
    try (InputStream in = Files.newInputStream(file)) {
      root = Json.MAPPER.readTree(in);
    } catch (JsonProcessingException e) {
      String where = e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
      throw new EnvsparkException(
          file
              + " is not valid JSON"
              + where
              + ". Give a notebook as Zeppelin or Jupyter saved it.",
          e);
    }
    if (!root.path("paragraphs").isArray()) {
      throw new EnvsparkException(file + " is not a notebook. Give a .zpln file.");
    }
    List<Cell> cells = new ArrayList<>();
    for (JsonNode paragraph : root.path("paragraphs")) {
      String text = paragraph.path("text").asText("");
      if (!text.isBlank() && paragraph.path("config").path("enabled").asBoolean(true)) {
        Cell.ofParagraph(text).ifPresent(cells::add);
      }
    }
    return cells;
  }
}
