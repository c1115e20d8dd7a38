package envspark.packer.project;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.format.Text;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Spec;
import envspark.packer.support.Inputs;
import envspark.packer.support.Json;
import envspark.packer.support.LocalPaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads Pipfile.lock, which lists every package with its version and hashes. */
final class PipfileLock {
  private PipfileLock() {}

  static Spec.Builder read(Text text, JsonNode lock, Choices choices) throws IOException {
    Set<String> sections = Trees.keys(lock);
    sections.removeAll(List.of("_meta", "default"));
    Set<String> chosen = choices.groups(sections, List.of(), text);
    Map<String, String> lines = new TreeMap<>();
    Set<Path> projects = new LinkedHashSet<>(ProjectModules.around(text));
    // As for Pipenv, the default section's version wins.
    for (String section : Stream.concat(Stream.of("default"), chosen.stream()).collect(toList())) {
      for (Map.Entry<String, JsonNode> row : Pyproject.named(lock, section).properties()) {
        String place = row.getValue().path("path").asText(row.getValue().path("file").asText());
        if (place.matches("file:.*|[^:]+")
            && Inputs.isFolder(LocalPaths.resolve(text.folder, place))) {
          projects.add(LocalPaths.resolve(text.folder, place));
        } else {
          lines.putIfAbsent(
              PipPackage.normalize(row.getKey()), line(row.getKey(), row.getValue(), place, text));
        }
      }
    }
    JsonNode python = lock.at("/_meta/requires");
    String version =
        python.path("python_version").asText(python.path("python_full_version").asText());
    return PythonVersion.spec(text, version.matches("\\d") ? "" : version, choices)
        .pip(Indexes.options(lock.at("/_meta/sources").findValuesAsText("url")))
        .lockedPip(new ArrayList<>(lines.values()))
        .projects(List.copyOf(projects));
  }

  private static String line(String name, JsonNode row, String place, Text text) {
    String pin = row.path("version").asText();
    if (row.has("git")) {
      pin =
          " @ "
              + GitUrls.forPip(
                  row.path("git").asText(),
                  row.path("ref").asText(),
                  row.path("subdirectory").asText());
    } else if (!place.isEmpty()) {
      pin =
          " @ "
              + (place.matches("https?:.*")
                  ? place
                  : LocalPaths.resolve(text.folder, place).toUri());
    } else if (!pin.startsWith("==")) {
      throw text.error("it has no version for " + name + ". Run 'pipenv lock'.");
    }
    String line =
        name
            + pin
            + (row.has("markers") ? " ; " + row.path("markers").asText() : "")
            + Json.strings(row.path("hashes")).stream()
                .map(hash -> " --hash=" + hash)
                .collect(joining());
    if (!line.matches("\\w.*")) {
      throw text.error("its entry for '" + name + "' is malformed. Run 'pipenv lock'.");
    }
    return line;
  }
}
