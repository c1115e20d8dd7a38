package envspark.packer.project;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import envspark.packer.format.Text;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Spec;
import envspark.packer.support.LocalPaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Reads uv.lock, whose format is private to uv, through uv's own export. */
final class UvLock {
  private UvLock() {}

  static Spec.Builder read(Text text, JsonNode lock, Choices choices, Exporter exporter)
      throws IOException, InterruptedException {
    Pyproject pyproject = Pyproject.beside(text);
    Set<String> chosen = pyproject.chosen(choices, false);
    Set<String> locked =
        lock.path("package").valueStream().map(row -> row.path("name").asText()).collect(toSet());
    for (String line : pyproject.requirements(chosen, choices)) {
      String name = PipPackage.requirementName(line);
      if (!line.contains(";") && !locked.contains(name)) {
        throw text.error("it lacks " + name + ", which pyproject.toml asks for. Run 'uv lock'.");
      }
    }
    List<String> options = new ArrayList<>(List.of("--no-default-groups"));
    for (String name : chosen) {
      if (pyproject.isExtra(name, choices)) {
        options.add("--extra=" + name);
      }
      if (pyproject.groups().stream().map(PipPackage::normalize).anyMatch(name::equals)) {
        options.add("--group=" + name);
      }
    }
    TomlMapper toml = new TomlMapper();
    JsonNode pylock = toml.readTree(exporter.uv(text, pyproject.text, options));
    Set<Path> projects = new LinkedHashSet<>(List.of(text.folder));
    for (Iterator<JsonNode> rows = pylock.path("packages").elements(); rows.hasNext(); ) {
      JsonNode folder = rows.next().path("directory");
      if (folder.isObject()) {
        projects.add(LocalPaths.resolve(text.folder, folder.path("path").asText()));
        rows.remove();
      }
    }
    return PythonVersion.spec(text, lock.path("requires-python").asText(), choices)
        .pylock(pylock.path("packages").isEmpty() ? "" : toml.writeValueAsString(pylock))
        .projects(List.copyOf(projects));
  }
}
