package envspark.packer.project;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.format.Text;
import envspark.packer.model.Lock;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Spec;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.packer.support.LocalPaths;
import envspark.packer.support.NearMatch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Reads one environment of a pixi.toml, or of a pyproject.toml's [tool.pixi]. */
final class PixiToml {
  private final Text text;
  private final List<String> channels = new ArrayList<>();
  private final List<String> conda = new ArrayList<>();
  private final List<String> condaConstraints = new ArrayList<>();
  private final List<String> pip = new ArrayList<>();
  private final List<String> pipConstraints = new ArrayList<>();
  private final Map<String, String> variables = new HashMap<>();
  private final Set<String> ignored = new TreeSet<>();
  private final List<String> notes = new ArrayList<>();
  private Optional<Path> pythonFile = Optional.empty();

  private PixiToml(Text text) {
    this.text = text;
  }

  /** Older files have [project] for [workspace]. */
  static boolean matches(JsonNode root) {
    return root.path("workspace").has("channels") || root.path("project").has("channels");
  }

  static Spec.Builder read(Text text, JsonNode root, Optional<Pyproject> pyproject, Choices choices)
      throws IOException {
    choices.refuseGroups(text);
    choices.refusePython(text);
    String name = choices.environment.isEmpty() ? "default" : choices.environment;
    JsonNode environment = root.path("environments").path(name);
    if (environment.isMissingNode() && !name.equals("default")) {
      Set<String> known = Trees.keys(root.path("environments"));
      known.add("default");
      throw text.error("it has no environment '" + name + "'. " + NearMatch.advice(name, known));
    }
    PixiToml pixi = of(text, root, environment, pyproject, choices);
    // pixi solves the environments of a group as one, so each limits the versions of the others.
    JsonNode group = environment.path("solve-group");
    for (JsonNode other : root.path("environments")) {
      if (group.isTextual()
          && other.path("solve-group").equals(group)
          && !other.equals(environment)) {
        pixi.limitBy(of(text, root, other, pyproject, choices));
      }
    }
    if (pixi.conda.isEmpty() && pixi.pip.isEmpty()) {
      throw text.error(
          "the environment '" + name + "' lists no packages. Add some with 'pixi add'.");
    }
    if (!pixi.ignored.isEmpty()) {
      pixi.notes.add("not applied, since only pixi can: " + String.join(", ", pixi.ignored));
    }
    return Spec.in(text.folder)
        .channels(pixi.channels.stream().distinct().collect(toList()))
        .dependencies(pixi.conda)
        .condaConstraints(pixi.condaConstraints)
        .pip(pixi.pip)
        .pipConstraints(pixi.pipConstraints)
        .variables(pixi.variables)
        .pythonFile(pixi.pythonFile)
        .notes(pixi.notes);
  }

  private static PixiToml of(
      Text text,
      JsonNode root,
      JsonNode environment,
      Optional<Pyproject> pyproject,
      Choices choices)
      throws IOException {
    PixiToml pixi = new PixiToml(text);
    List<String> features =
        Json.strings(environment.isArray() ? environment : environment.path("features"));
    pixi.add(environment, choices.platform);
    features.forEach(feature -> pixi.add(root.path("feature").path(feature), choices.platform));
    if (!environment.path("no-default-feature").asBoolean()) {
      pixi.add(root, choices.platform);
    }
    JsonNode workspace = root.path(root.has("workspace") ? "workspace" : "project");
    pixi.addSources(workspace);
    pixi.channels.add("nodefaults");
    if (pyproject.isPresent()) {
      pixi.add(pyproject.get(), features, choices);
    }
    return pixi;
  }

  private void limitBy(PixiToml other) {
    channels.addAll(other.channels);
    Stream.concat(other.conda.stream(), other.condaConstraints.stream())
        .filter(
            line -> line.contains(" ") && !conda.contains(line) && !condaConstraints.contains(line))
        .forEach(condaConstraints::add);
    other.pip.stream()
        .filter(line -> line.matches("\\w[^@;]*[<>=].*") && !pip.contains(line))
        .forEach(line -> pipConstraints.add(line.replaceFirst("\\[.*?]", "")));
  }

  /** pixi takes a pyproject's groups and extras as features, and its own lists for pip's. */
  private void add(Pyproject pyproject, List<String> features, Choices choices) throws IOException {
    Set<String> inConda =
        conda.stream().map(line -> PipPackage.normalize(Spec.packageName(line))).collect(toSet());
    pyproject
        .requirements(
            features.stream().map(PipPackage::normalize).collect(toSet()),
            new Choices(choices.platform, "", "", features))
        .stream()
        .filter(line -> !inConda.contains(PipPackage.requirementName(line)))
        .forEach(pip::add);
    if (!inConda.contains("python")) {
      Spec python =
          PythonVersion.spec(text, pyproject.project.path("requires-python").asText(), choices)
              .build();
      conda.addAll(python.dependencies());
      pythonFile = python.pythonFile();
      notes.addAll(python.notes());
    }
  }

  private void add(JsonNode feature, String platform) {
    addSources(feature);
    Map<String, JsonNode> limits = new LinkedHashMap<>();
    Map<String, JsonNode> condas = new LinkedHashMap<>();
    Map<String, JsonNode> pips = new LinkedHashMap<>();
    Map<String, JsonNode> values = new HashMap<>();
    JsonNode targets = feature.path("target");
    for (JsonNode table :
        List.of(feature, targets.path("unix"), targets.path("linux"), targets.path(platform))) {
      Stream.of("dependencies", "host-dependencies", "build-dependencies")
          .forEach(key -> table.path(key).forEachEntry(condas::put));
      table.path("constraints").forEachEntry(limits::put);
      table.path("pypi-dependencies").forEachEntry(pips::put);
      table.at("/activation/env").forEachEntry(values::put);
      if (table.path("activation").has("scripts")) {
        ignored.add("activation scripts");
      }
    }
    if (feature.path("system-requirements").has("cuda")) {
      ignored.add("the system requirement cuda (set CONDA_OVERRIDE_CUDA)");
    }
    if (feature.path("system-requirements").has("libc")) {
      ignored.add("the system requirement libc (give glibc=)");
    }
    condas.forEach((name, spec) -> conda.add(matchSpec(name, spec)));
    limits.forEach((name, spec) -> condaConstraints.add(matchSpec(name, spec)));
    pips.forEach(this::addPip);
    values.forEach(
        (name, value) -> {
          if (Lock.isVariableName(name) && !value.asText().matches("(?s).*[$`\0].*")) {
            variables.putIfAbsent(name, value.asText());
          } else {
            ignored.add("the variable " + name);
          }
        });
  }

  /** A workspace and each feature can say where packages come from, and how they are chosen. */
  private void addSources(JsonNode table) {
    for (String key : List.of("solve-strategy", "exclude-newer", "pypi-exclude-newer")) {
      refuse(key, table.path(key));
    }
    if (!table.path("channel-priority").asText("strict").equals("strict")) {
      refuse("channel-priority", table.path("channel-priority"));
    }
    table.path("channels").forEach(channel -> refuseOthers(channel, "channel|priority"));
    addChannels(table);
    addIndexes(table.path("pypi-options"));
  }

  private void refuse(String key, JsonNode value) {
    ToolSettings.refuse(
        value, "pixi", "'" + key + "'", "Run 'pixi lock', and give pixi.lock.", text);
  }

  /** Refuses each key of a {@code table} that does not match the pattern of those {@code known}. */
  private void refuseOthers(JsonNode table, String known) {
    table
        .propertyStream()
        .filter(entry -> !entry.getKey().matches(known))
        .forEach(entry -> refuse(entry.getKey(), entry.getValue()));
  }

  private void addChannels(JsonNode table) {
    table
        .path("channels")
        .valueStream()
        .sorted(Comparator.comparingInt(channel -> -channel.path("priority").asInt()))
        .map(channel -> channel.path("channel").asText(channel.asText()))
        .forEach(
            channel ->
                channels.add(
                    channel.startsWith(".")
                        ? LocalPaths.resolve(text.folder, channel).toUri().toString()
                        : channel));
  }

  private void addIndexes(JsonNode options) {
    if (options.has("extra-index-urls") || options.has("find-links")) {
      throw severalIndexes();
    } else if (options.has("index-url")) {
      pip.addAll(Indexes.options(List.of(options.path("index-url").asText())));
    }
    refuseOthers(options, "index-url|index-strategy|no-build-isolation|skip-wheel-filename-check");
  }

  /** pip takes a package from whichever index has the newest, where pixi keeps to the first. */
  private EnvsparkException severalIndexes() {
    return text.error(
        "it takes pip packages from several indexes, and only pixi knows which from which. Run 'pixi lock', and give pixi.lock.");
  }

  private String matchSpec(String name, JsonNode spec) {
    if (spec.has("path") || spec.has("git") || spec.has("url")) {
      throw text.error(
          name
              + " is built from source or named by its file, which only pixi can do. Publish it to a channel, or ship it with code=.");
    }
    refuseOthers(spec, "version|build|channel");
    String version =
        spec.path("version").asText(spec.isTextual() ? spec.asText() : "*").replace(" ", "");
    return (spec.has("channel") ? spec.path("channel").asText() + "::" : "")
        + name
        + (spec.has("build")
            ? " " + version + " " + spec.path("build").asText()
            : version.equals("*") ? "" : " " + version);
  }

  private void addPip(String name, JsonNode spec) {
    String extras =
        spec.has("extras") ? "[" + String.join(",", Json.strings(spec.path("extras"))) + "]" : "";
    String version = spec.path("version").asText(spec.asText());
    refuseOthers(spec, "version|extras|index|path|editable|git|rev|tag|branch|subdirectory|url");
    if (spec.has("index")) {
      throw severalIndexes();
    } else if (spec.has("path")) {
      Path path = LocalPaths.resolve(text.folder, spec.path("path").asText());
      // The project's own modules ship in any case.
      if (!path.equals(text.folder.normalize())
          || !text.file.filter(file -> file.endsWith("pyproject.toml")).isPresent()) {
        pip.add(
            (spec.path("editable").asBoolean() ? "-e ./" : "./")
                + text.folder.relativize(path)
                + extras);
      }
    } else if (spec.has("git")) {
      String revision =
          spec.path("rev").asText(spec.path("tag").asText(spec.path("branch").asText()));
      pip.add(
          name
              + extras
              + " @ "
              + GitUrls.forPip(
                  spec.path("git").asText(), revision, spec.path("subdirectory").asText()));
    } else {
      pip.add(
          name
              + extras
              + (spec.has("url")
                  ? " @ " + spec.path("url").asText()
                  : version.equals("*") ? "" : version));
    }
  }
}
