package envspark.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.jupyter.Ipynb;
import envspark.packer.model.Platforms;
import envspark.packer.project.FolderEnvironment;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Surrogates;
import envspark.packer.support.UserFiles;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A notebook file: the cells to run, and the same file with their results. */
abstract class Notebook {
  final Path file;
  final ObjectNode root;

  /** The names of the settings that the command line gives, so that its own do not count. */
  Set<String> overridden = Set.of();

  Notebook(Path file, ObjectNode root) {
    this.file = file;
    this.root = root;
  }

  static boolean isOne(Path file) {
    return file.toString().matches("(?i)(.*\\.(ipynb|zpln)|(.*/)?note\\.json)");
  }

  static Notebook read(Path file) throws IOException {
    JsonNode root = Ipynb.readJson(file);
    if (root.path("cells").isArray()) {
      return new JupyterNotebook(file, (ObjectNode) root);
    } else if (root.path("paragraphs").isArray()) {
      return new ZeppelinNote(file, (ObjectNode) root);
    }
    throw new EnvsparkException(
        file + " is not a notebook. Give a .zpln, a note.json or an .ipynb file.");
  }

  /** Reads them all at once, so that a mistyped cell fails before anything is built. */
  abstract List<Step> steps() throws IOException;

  /**
   * Has the notebook's variables take these values. Returns the names that it has such variables
   * for.
   */
  abstract Set<String> inject(Map<String, String> parameters);

  /** The variables that a step sets as the notebook's parameters. */
  Set<String> parametersSetBy(Step step) {
    return Set.of();
  }

  /**
   * This file in envspark's own cells. The {@code environment} is an env cell to add before the
   * first cell of code, and is given only to a notebook that has none.
   */
  abstract Conversion convert(Optional<Cell> environment) throws IOException;

  /** Empties the results of the cells that are about to run. */
  abstract void clearResults();

  /** Puts into a {@code step}'s cell what it has shown. */
  abstract void record(Step step, Transcript transcript, boolean succeeded);

  final void write(Path output) throws IOException {
    UserFiles.write(output, Surrogates.escapeInJson(root.toPrettyString()) + "\n");
  }

  boolean hasEnvCell() throws IOException {
    return steps().stream()
        .flatMap(step -> step.cells.stream())
        .anyMatch(cell -> cell.kind() == Cell.Kind.ENV);
  }

  /** An env cell for what the notebook names in another tool's way. */
  Optional<Cell> impliedEnvironment() {
    return Optional.empty();
  }

  /** What works otherwise here than in the tool that the notebook was written for. */
  List<String> notices() {
    return List.of();
  }

  /** Its last env cell, or else what it implies, or else one for the files beside it. */
  final Cell environment() throws IOException {
    Optional<Cell> named =
        steps().stream()
            .flatMap(step -> step.cells.stream())
            .filter(cell -> cell.kind() == Cell.Kind.ENV)
            .reduce((earlier, later) -> later)
            .or(this::impliedEnvironment);
    if (named.isPresent()) {
      return named.get().lasting();
    }
    return Cell.of(
        Cell.Kind.ENV,
        FolderEnvironment.find(Folders.parent(file), Platforms.host())
            .orElseThrow(
                () ->
                    new EnvsparkException(
                        file + " has no env cell, and no environment.yml beside it. Add one."))
            .options(),
        "");
  }

  /** One cell of the file. It stands for more than one where it runs another notebook. */
  static final class Step {
    final ObjectNode json;
    final List<Cell> cells;

    /** The values that were saved for its forms, under {@code paragraph} and {@code note}. */
    final JsonNode forms;

    Step(ObjectNode json, List<Cell> cells, JsonNode forms) {
      this.json = json;
      this.cells = cells;
      this.forms = forms;
    }
  }
}
