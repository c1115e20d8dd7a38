package envspark.packer.project;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import envspark.packer.format.EmptyFiles;
import envspark.packer.format.Text;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Spec;
import envspark.packer.support.Inputs;
import envspark.packer.support.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a pyproject.toml asks for: PEP 621's dependencies and extras, PEP 735's groups, and
 * Poetry's.
 */
final class Pyproject {
  private static final Pattern WITH_EXTRAS = Pattern.compile("\\s*([\\w.-]+)\\s*\\[([^\\]]*)]\\s*");

  final Text text;
  final JsonNode root;
  final JsonNode project;
  final JsonNode poetry;

  Pyproject(Text text, JsonNode root) {
    this.text = text;
    this.root = root;
    project = root.path("project");
    poetry = root.at("/tool/poetry");
  }

  static Optional<Pyproject> in(Path folder) throws IOException {
    Path file = folder.resolve("pyproject.toml");
    if (!Inputs.isFile(file)) {
      return Optional.empty();
    }
    Text text = Text.of(file);
    return Optional.of(new Pyproject(text, Trees.toml(text)));
  }

  /** The one that a {@code lock} was made from, which says what is in each group. */
  static Pyproject beside(Text lock) throws IOException {
    Pyproject found =
        (lock.file.isPresent() ? in(lock.folder) : Optional.<Pyproject>empty())
            .orElseThrow(
                () ->
                    lock.error(
                        "this lock is read together with its pyproject.toml. Put the two in one local folder, and name the lock with file=."));
    EmptyFiles.refuse(found.text);
    return found;
  }

  /** Many hold only the settings of linters. */
  boolean listsPackages() {
    return project.isObject() || poetry.isObject() || root.has("dependency-groups");
  }

  String name() {
    return project.path("name").asText(poetry.path("name").asText());
  }

  Set<String> extras() {
    Set<String> names = Trees.keys(project.path("optional-dependencies"));
    names.addAll(Trees.keys(poetry.path("extras")));
    return names;
  }

  Set<String> groups() {
    Set<String> names = Trees.keys(root.path("dependency-groups"));
    names.addAll(Trees.keys(poetry.path("group")));
    if (poetry.has("dev-dependencies") || root.at("/tool/uv").has("dev-dependencies")) {
      names.add("dev");
    }
    return names;
  }

  /** Unless others are chosen, those that 'uv sync' or 'poetry install' takes. */
  Set<String> chosen(Choices choices, boolean byPoetry) {
    return chosen(choices, byPoetry, Set.of());
  }

  /** With {@code more} groups than the usual tables have. */
  private Set<String> chosen(Choices choices, boolean allByDefault, Set<String> more) {
    Set<String> known = groups();
    known.addAll(more);
    JsonNode uvs = root.at("/tool/uv/default-groups");
    Collection<String> defaults = uvs.isArray() ? Json.strings(uvs) : List.of("dev");
    if (allByDefault || uvs.asText().equals("all")) {
      defaults =
          known.stream()
              .filter(name -> !poetry.path("group").path(name).path("optional").asBoolean())
              .collect(toList());
    }
    if (!choices.groups.isEmpty()) {
      known.addAll(extras());
    }
    Set<String> chosen = choices.groups(known, defaults, text);
    Deque<String> ahead = new ArrayDeque<>(chosen);
    while (!ahead.isEmpty()) {
      String group = ahead.pop();
      List<String> included =
          named(root.path("dependency-groups"), group).findValuesAsText("include-group");
      Stream.concat(
              included.stream(),
              Json.strings(named(poetry.path("group"), group).path("include-groups")).stream())
          .map(PipPackage::normalize)
          .filter(chosen::add)
          .forEach(ahead::add);
    }
    return chosen;
  }

  /**
   * Whether a chosen name stands for an extra. A default group does not bring the extra of its
   * name.
   */
  boolean isExtra(String name, Choices choices) {
    return !choices.groups.isEmpty()
        && extras().stream().map(PipPackage::normalize).anyMatch(name::equals);
  }

  /** The standard tables' requirements for the main dependencies and the {@code chosen} groups. */
  List<String> requirements(Set<String> chosen, Choices choices) {
    Deque<String> ahead =
        new ArrayDeque<>(Trees.texts(project.path("dependencies"), "'dependencies'", text));
    for (String group : chosen) {
      named(root.path("dependency-groups"), group)
          .valueStream()
          .filter(JsonNode::isTextual)
          .forEach(line -> ahead.add(line.asText()));
      if (isExtra(group, choices)) {
        ahead.addAll(extra(group));
      }
    }
    if (chosen.contains("dev")) {
      ahead.addAll(Json.strings(root.at("/tool/uv/dev-dependencies")));
    }
    Set<String> seen = new HashSet<>();
    List<String> lines = new ArrayList<>();
    while (!ahead.isEmpty()) {
      String line = ahead.pop().strip();
      Matcher own = WITH_EXTRAS.matcher(line);
      if (!line.matches("\\w.*")) {
        throw text.error(
            "'" + line + "' is not a requirement. Write a name and a version, as in requests>=2.");
      } else if (!seen.add(line)) {
        continue;
      }
      // One extra takes in others by naming the project itself, which no index has.
      if (own.matches()
          && PipPackage.normalize(own.group(1)).equals(PipPackage.normalize(name()))) {
        Arrays.stream(own.group(2).split(","))
            .forEach(name -> ahead.addAll(extra(PipPackage.normalize(name.strip()))));
      } else {
        lines.add(line);
      }
    }
    return lines;
  }

  private List<String> extra(String name) {
    return Trees.texts(
        named(project.path("optional-dependencies"), name), "The extra '" + name + "'", text);
  }

  /** The entry of a table by its normalized name. */
  static JsonNode named(JsonNode table, String name) {
    return table
        .propertyStream()
        .filter(entry -> PipPackage.normalize(entry.getKey()).equals(name))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(MissingNode.getInstance());
  }

  /** For a project that does not use Poetry. */
  Spec.Builder read(Choices choices) throws IOException {
    // Without a lock of uv's, the groups of a project of PDM's are those that PDM would install.
    JsonNode pdms = root.at("/tool/pdm/dev-dependencies");
    Set<String> chosen = chosen(choices, pdms.isObject(), Trees.keys(pdms));
    List<String> lines = requirements(chosen, choices);
    for (String group : chosen) {
      Trees.texts(named(pdms, group), "The group '" + group + "'", text)
          .forEach(line -> lines.add(line.replace("file:///${PROJECT_ROOT}", ".")));
    }
    List<String> dynamic = Json.strings(project.path("dynamic"));
    if (dynamic.contains("dependencies")) {
      JsonNode files = root.at("/tool/setuptools/dynamic/dependencies/file");
      // Otherwise only the project's build can tell them.
      lines.addAll(
          files.isMissingNode()
              ? List.of("-e .")
              : (files.isArray() ? Json.strings(files) : List.of(files.asText()))
                  .stream().map(file -> "-r " + file).collect(toList()));
    }
    return ToolSettings.apply(
        this,
        PythonVersion.spec(text, project.path("requires-python").asText(), choices).pip(lines));
  }
}
