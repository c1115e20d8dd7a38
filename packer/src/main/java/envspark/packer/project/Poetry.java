package envspark.packer.project;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.format.Text;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Platforms;
import envspark.packer.model.Spec;
import envspark.packer.support.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;

/**
 * Reads Poetry's tables and poetry.lock. Its constraints and markers are left to Poetry's own
 * library.
 */
final class Poetry {
  private Poetry() {}

  /** The {@code text} is the pyproject's own where there is no {@code lock}. */
  static Spec.Builder read(
      Text text, Pyproject pyproject, Optional<JsonNode> lock, Choices choices, Exporter exporter)
      throws IOException, InterruptedException {
    Set<String> chosen = pyproject.chosen(choices, true);
    List<String> standard = pyproject.requirements(chosen, choices);
    ObjectNode question =
        Json.object()
            .put("folder", text.folder.toString())
            .put("project", PipPackage.normalize(pyproject.name()))
            .put("machine", Platforms.machine(choices.platform))
            .put(
                "python",
                pyproject
                    .poetry
                    .at("/dependencies/python")
                    .asText(pyproject.project.path("requires-python").asText("*")));
    question.set("lines", Json.of(standard));
    question.set("tables", tables(pyproject, chosen, standard, choices));
    question.set("lock", lock.orElse(null));
    JsonNode answer = exporter.poetry(text, question);
    List<String> lines = lock.isPresent() ? indexes(lock.get()) : index(pyproject);
    lines.addAll(Json.strings(answer.path("lines")));
    List<Path> projects = new ArrayList<>(ProjectModules.around(text));
    answer.path("projects").forEach(folder -> projects.add(Path.of(folder.asText())));
    return PythonVersion.spec(text, answer.path("python").asText(), choices)
        .pip(lines)
        .lockedPip(Json.strings(answer.path("locked")))
        .projects(projects);
  }

  /** Pairs of a name and a constraint. */
  private static ArrayNode tables(
      Pyproject pyproject, Set<String> chosen, List<String> standard, Choices choices) {
    JsonNode poetry = pyproject.poetry;
    Set<String> asked =
        standard.stream().map(PipPackage::requirementName).collect(toCollection(HashSet::new));
    chosen.stream()
        .filter(name -> pyproject.isExtra(name, choices))
        .flatMap(name -> Json.strings(Pyproject.named(poetry.path("extras"), name)).stream())
        .forEach(name -> asked.add(PipPackage.requirementName(name)));
    ArrayNode pairs = Json.MAPPER.createArrayNode();
    // Beside PEP 621's list, this table only says more of the packages that are there.
    boolean adds = !pyproject.project.has("dependencies");
    add(
        poetry.path("dependencies"),
        (name, constraint) ->
            asked.contains(name) || (adds && !constraint.path("optional").asBoolean()),
        pairs);
    for (String group : chosen) {
      add(
          Pyproject.named(poetry.path("group"), group).path("dependencies"),
          (name, constraint) -> true,
          pairs);
    }
    add(poetry.path("dev-dependencies"), (name, constraint) -> chosen.contains("dev"), pairs);
    return pairs;
  }

  private static void add(JsonNode table, BiPredicate<String, JsonNode> wanted, ArrayNode pairs) {
    for (Map.Entry<String, JsonNode> entry : table.properties()) {
      String name = PipPackage.normalize(entry.getKey());
      for (JsonNode constraint :
          entry.getValue().isArray() ? entry.getValue() : List.of(entry.getValue())) {
        if (!name.equals("python") && wanted.test(name, constraint)) {
          pairs.addArray().add(name).add(constraint);
        }
      }
    }
  }

  /** pip takes a package from whichever index has it, which is safe only with a lock's hashes. */
  private static List<String> index(Pyproject pyproject) {
    JsonNode sources = pyproject.poetry.path("source");
    JsonNode only = sources.path(0);
    if (sources.size() > 1
        || only.has("secondary")
        || !only.path("priority").asText("primary").matches("primary|default")) {
      throw pyproject.text.error(
          "it takes packages from several indexes, and only Poetry knows which from which. Run 'poetry lock', and give poetry.lock.");
    }
    return Indexes.options(List.of(only.path("url").asText()));
  }

  private static List<String> indexes(JsonNode lock) {
    return Indexes.options(
        lock.path("package")
            .valueStream()
            .map(row -> row.path("source"))
            .filter(source -> source.path("type").asText("legacy").equals("legacy"))
            .map(source -> source.path("url").asText())
            .collect(toList()));
  }
}
