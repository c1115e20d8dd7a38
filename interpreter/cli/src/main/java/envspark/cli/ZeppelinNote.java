package envspark.cli;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import envspark.zeppelin.Displays;
import envspark.zeppelin.Paragraphs;
import envspark.zeppelin.Translation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A .zpln file, or the note.json of an older Zeppelin. Its parameters are its forms. */
final class ZeppelinNote extends Notebook {
  /** Zeppelin's default for zeppelin.interpreter.output.limit. */
  private static final int LIMIT = 102_400;

  ZeppelinNote(Path file, ObjectNode root) {
    super(file, root);
  }

  private Translation translation() {
    return new Translation(root, !file.toString().matches("(?i).*\\.zpln"), overridden);
  }

  @Override
  List<Step> steps() {
    Translation translation = translation();
    List<Step> steps = new ArrayList<>();
    List<String> refusals = new ArrayList<>();
    int index = 0;
    for (JsonNode paragraph : root.path("paragraphs")) {
      String place = place(index++);
      if (Translation.isEnabled(paragraph)) {
        Translation.Paragraph translated = translation.of(paragraph);
        translated.refusals.forEach(refusal -> refusals.add(place + refusal));
        translated.cell().ifPresent(cell -> steps.add(step((ObjectNode) paragraph, cell)));
      }
    }
    if (!refusals.isEmpty()) {
      throw new EnvsparkException(file + " cannot run as it is.\n" + String.join("\n", refusals));
    }
    return steps;
  }

  private Step step(ObjectNode paragraph, Cell cell) {
    return new Step(
        paragraph,
        List.of(cell.withLock(paragraph.path("config").path(Paragraphs.LOCK).asText())),
        Json.of(
            Map.of(
                "paragraph", paragraph.at("/settings/params"), "note", root.path("noteParams"))));
  }

  /** The start of a line about a paragraph. */
  private String place(int index) {
    String title = root.path("paragraphs").path(index).path("title").asText("");
    return "Paragraph " + (index + 1) + (title.isBlank() ? "" : " (" + title.strip() + ")") + ": ";
  }

  /**
   * The cell of each paragraph, refused or not. It is empty for prose, and where it is disabled.
   */
  private List<Optional<Cell>> cells() {
    Translation translation = translation();
    return root.path("paragraphs")
        .valueStream()
        .map(one -> translation.of(one).cell().filter(cell -> Translation.isEnabled(one)))
        .collect(toList());
  }

  @Override
  boolean hasEnvCell() {
    return cells().stream()
        .flatMap(Optional::stream)
        .anyMatch(cell -> cell.kind() == Cell.Kind.ENV);
  }

  @Override
  Optional<Cell> impliedEnvironment() {
    return translation().environment();
  }

  @Override
  List<String> notices() {
    Translation translation = translation();
    List<String> notices = new ArrayList<>();
    int index = 0;
    for (JsonNode paragraph : root.path("paragraphs")) {
      String place = place(index++);
      if (Translation.isEnabled(paragraph)) {
        translation.of(paragraph).notices.forEach(notice -> notices.add(place + notice));
      }
    }
    return notices;
  }

  @Override
  Conversion convert(Optional<Cell> environment) throws IOException {
    Translation translation = translation();
    JsonEdits edits = new JsonEdits(file);
    List<String> remarks = new ArrayList<>();
    List<Optional<Cell>> cells = cells();
    // After the settings, so that Spark starts with them.
    int firstCode =
        IntStream.range(0, cells.size())
            .filter(i -> cells.get(i).filter(cell -> cell.kind() != Cell.Kind.SESSION).isPresent())
            .findFirst()
            .orElse(0);
    if (environment.isPresent() && cells.isEmpty()) {
      edits.replace("/paragraphs", Json.of(List.of(paragraphOf(environment.get()))));
    } else if (environment.isPresent()) {
      edits.insertBefore("/paragraphs/" + firstCode, paragraphOf(environment.get()));
    }
    for (int i = 0; i < cells.size(); i++) {
      JsonNode paragraph = root.path("paragraphs").path(i);
      Translation.Paragraph translated = translation.of(paragraph);
      if (paragraph.path("text").isTextual()) {
        edits.replaceText("/paragraphs/" + i + "/text", translated.text());
      }
      String place = place(i);
      translated.refusals.forEach(refusal -> remarks.add(place + refusal));
      translated.notices.forEach(notice -> remarks.add(place + notice));
    }
    return new Conversion(edits.result(), remarks);
  }

  private static JsonNode paragraphOf(Cell environment) {
    String options =
        new TreeMap<>(environment.options())
            .entrySet().stream()
                .map(option -> option.getKey() + "=\"" + option.getValue() + "\"")
                .collect(joining(", "));
    ObjectNode paragraph =
        Json.object()
            .put("id", "paragraph_envspark_env")
            .put("jobName", "paragraph_envspark_env")
            .put("status", "READY")
            .put(
                "text",
                "%envspark.env"
                    + (options.isEmpty() ? "" : "(" + options + ")")
                    + "\n"
                    + environment.body());
    paragraph.putObject("config").put("enabled", true);
    paragraph.set("settings", Json.of(Map.of("params", Map.of())));
    paragraph.withObjectProperty("settings").putObject("forms");
    return paragraph;
  }

  @Override
  Set<String> inject(Map<String, String> parameters) {
    return Set.of();
  }

  @Override
  void clearResults() {
    steps().forEach(step -> step.json.put("status", "READY").remove(List.of("results", "result")));
  }

  @Override
  void record(Step step, Transcript transcript, boolean succeeded) {
    ArrayNode results =
        step.json
            .put("status", succeeded ? "FINISHED" : "ERROR")
            .putObject("results")
            .put("code", succeeded ? "SUCCESS" : "ERROR")
            .putArray("msg");
    for (JsonNode output : transcript.outputs()) {
      if (output.has("data")) {
        Displays.of(output.path("data"), LIMIT)
            .forEach(shown -> results.addObject().put("type", shown.type).put("data", shown.data));
      } else {
        results
            .addObject()
            .put("type", "TEXT")
            .put(
                "data",
                output
                    .path("text")
                    .asText(String.join("\n", Json.strings(output.path("traceback"))) + "\n"));
      }
    }
    transcript
        .lock()
        .ifPresent(
            lock -> {
              step.json.withObjectProperty("config").put(Paragraphs.LOCK, lock);
              // The note's copy of a lock would be out of date otherwise.
              root.withObjectProperty("noteParams")
                  .put(Paragraphs.LOCK, lock)
                  .put(Paragraphs.LOCK_OWNER, step.json.path("id").asText());
            });
    transcript
        .formValues(false)
        .forEach(step.json.withObjectProperty("settings").withObjectProperty("params")::set);
    transcript.formValues(true).forEach(root.withObjectProperty("noteParams")::set);
  }
}
