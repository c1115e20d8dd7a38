package envspark.packer.project;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.format.Text;
import envspark.packer.model.PipPackage;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.Json;
import envspark.packer.support.LocalPaths;
import envspark.packer.support.SourceTree;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Finds a project's own modules where build tools look for them. Shipping those needs no build and
 * no network, and leaves out the data that lies beside them.
 */
public final class ProjectModules {
  private static final Pattern PLAIN_BACKEND =
      Pattern.compile("(hatchling|poetry|flit_core|pdm|uv_build|setuptools)\\b.*");
  private static final Pattern NEEDS_BUILD =
      Pattern.compile("(?i).*(scm|vcs|version|cython|rust|cffi|pybind).*");
  private static final Pattern NOT_CODE =
      Pattern.compile("tests?|docs?|(setup|conftest|noxfile|test_.*)\\.py|.*[^\\w.].*|\\..*");

  private ProjectModules() {}

  /** The project that a file lies in, or none if its text was pasted or downloaded. */
  static List<Path> around(Text text) {
    return text.file.isPresent() ? List.of(text.folder) : List.of();
  }

  /**
   * Modules, packages and folders of them; or else the project's own folder, if it must be built.
   */
  public static List<Path> of(Path folder) throws IOException {
    Optional<Pyproject> pyproject = Pyproject.in(folder);
    if (mustBeBuilt(folder, pyproject)) {
      return List.of(folder);
    }
    List<Path> named = pyproject.isPresent() ? named(pyproject.get(), folder) : List.of();
    if (!named.isEmpty()) {
      return named;
    } else if (hasCode(folder.resolve("src"))) {
      return List.of(folder.resolve("src"));
    }
    return Folders.list(Inputs.names(folder)).stream()
        .filter(entry -> !NOT_CODE.matcher(entry.getFileName().toString()).matches())
        .filter(
            entry ->
                entry.toString().endsWith(".py") || Inputs.exists(entry.resolve("__init__.py")))
        .collect(toList());
  }

  public static boolean mustBeBuilt(Path folder) throws IOException {
    return mustBeBuilt(folder, Pyproject.in(folder));
  }

  private static boolean mustBeBuilt(Path folder, Optional<Pyproject> pyproject)
      throws IOException {
    return SourceTree.hasSetupScript(folder)
        || pyproject.filter(ProjectModules::needsBuild).isPresent();
  }

  private static boolean needsBuild(Pyproject pyproject) {
    JsonNode system = pyproject.root.path("build-system");
    return !PLAIN_BACKEND.matcher(system.path("build-backend").asText("setuptools")).matches()
        || pyproject.poetry.has("build")
        || pyproject.root.at("/tool/setuptools").has("ext-modules")
        || Json.strings(system.path("requires")).stream()
            .map(PipPackage::requirementName)
            .anyMatch(NEEDS_BUILD.asMatchPredicate());
  }

  /** Those that the build's settings name. */
  private static List<Path> named(Pyproject pyproject, Path folder) throws IOException {
    JsonNode tool = pyproject.root.path("tool");
    List<String> paths = Json.strings(tool.at("/hatch/build/targets/wheel/packages"));
    tool.at("/poetry/packages")
        .forEach(
            entry ->
                paths.add(entry.path("from").asText(".") + "/" + entry.path("include").asText()));
    paths.addAll(Json.strings(tool.at("/setuptools/packages/find/where")));
    paths.add(tool.at("/setuptools/package-dir").path("").asText());
    paths.add(tool.at("/uv/build-backend/module-root").asText());
    List<Path> found = new ArrayList<>();
    for (String name : paths) {
      Path path = LocalPaths.resolve(folder, name);
      if (!path.equals(folder.normalize()) && !found.contains(path) && hasCode(path)) {
        found.add(path);
      }
    }
    return found;
  }

  private static boolean hasCode(Path path) throws IOException {
    return Inputs.isFolder(path)
        ? SourceTree.files(path).keySet().stream().anyMatch(name -> name.endsWith(".py"))
        : path.toString().endsWith(".py") && Inputs.exists(path);
  }

  /**
   * By name, the file from which importlib.metadata reads the project's version, if it states one.
   */
  public static SortedMap<String, String> metadata(Path folder) throws IOException {
    SortedMap<String, String> files = new TreeMap<>();
    Pyproject.in(folder)
        .ifPresent(
            pyproject -> {
              String name = PipPackage.normalize(pyproject.name()).replace('-', '_');
              String version =
                  pyproject
                      .project
                      .path("version")
                      .asText(pyproject.poetry.path("version").asText());
              if ((name + "-" + version).matches("\\w+-[\\w.+!]+")) {
                files.put(
                    name + "-" + version + ".dist-info/METADATA",
                    "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n");
              }
            });
    return files;
  }
}
