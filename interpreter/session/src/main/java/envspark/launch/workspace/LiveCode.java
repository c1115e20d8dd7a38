package envspark.launch.workspace;

import envspark.packer.project.ProjectModules;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.SourceTree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.file.PathUtils;

/**
 * Python's path for the project's code, such that a program imports the user's own files. It then
 * sees each edit, and a debugger stops in the file that the user has open. Only what comes out of a
 * build or a zip is a copy, and the files that it came from are noted in {@link Inputs}.
 */
public final class LiveCode {
  private final Path built;
  private final Path folder;
  private final Set<Path> path = new LinkedHashSet<>();

  /** The top-level modules and packages that are on the path so far. */
  private final Set<String> names = new HashSet<>();

  private LiveCode(Path built, Path folder) {
    this.built = built;
    this.folder = folder;
  }

  /**
   * Makes {@code folder} with links and copies, and returns the entries for the path. {@code built}
   * is the {@link Code#folder} of the same {@code sources}.
   */
  public static List<Path> write(Collection<Path> sources, Path built, Path folder)
      throws IOException {
    LiveCode code = new LiveCode(built, Files.createDirectories(folder));
    for (Path source : sources) {
      code.add(source);
    }
    code.copyTheRest();
    return new ArrayList<>(code.path);
  }

  private void add(Path source) throws IOException {
    if (!Inputs.isFolder(source)) {
      if (source.toString().endsWith(".py")) {
        link(source);
      } else {
        Inputs.content(source);
      }
    } else if (SourceTree.isProject(source)) {
      addProject(source);
    } else if (Inputs.exists(source.resolve("__init__.py"))) {
      link(source);
    } else {
      path.add(source);
      Folders.list(source).forEach(entry -> names.add(entry.getFileName().toString()));
    }
  }

  /** The folder around a module stays off the path, since executors do not get the rest of it. */
  private void link(Path module) throws IOException {
    String name = module.getFileName().toString();
    if (names.add(name)) {
      Files.createSymbolicLink(folder.resolve(name), module);
      path.add(folder);
    }
  }

  /**
   * The project's wheel says which modules it has. Each that the build has merely copied is taken
   * from its source.
   */
  private void addProject(Path project) throws IOException {
    Inputs.content(project.resolve("pyproject.toml"));
    Inputs.content(project.resolve("setup.py"));
    Inputs.content(project.resolve("setup.cfg"));
    Set<Path> roots = new LinkedHashSet<>(List.of(project.resolve("src"), project));
    for (Path module : ProjectModules.of(project)) {
      if (!module.equals(project)) {
        roots.addAll(List.of(module, Folders.parent(module)));
      }
    }
    List<Path> copied = new ArrayList<>();
    boolean generated = false;
    for (Path module : Folders.list(built)) {
      Optional<Path> source =
          roots.stream()
              .map(root -> root.resolve(module.getFileName()))
              .filter(Files::exists)
              .findFirst();
      if (source.isPresent() && isCopy(module, source.get())) {
        copied.add(source.get());
      } else if (source.isPresent() || module.toString().endsWith(".so")) {
        generated = true;
      }
    }
    for (Path source : copied) {
      Path root = Folders.parent(source);
      if (generated || root.equals(project)) {
        Inputs.names(root);
        link(source);
      } else {
        path.add(root);
        names.add(source.getFileName().toString());
      }
    }
    if (generated || copied.isEmpty()) {
      SourceTree.digest(project);
    }
  }

  private static boolean isCopy(Path module, Path source) throws IOException {
    Map<String, Path> files =
        Files.isDirectory(module) ? SourceTree.files(module) : Map.of("", module);
    for (Map.Entry<String, Path> file : files.entrySet()) {
      Path original = source.resolve(file.getKey());
      if (!Files.isRegularFile(original)
          || !PathUtils.fileContentEquals(file.getValue(), original)) {
        return false;
      }
    }
    return true;
  }

  private void copyTheRest() throws IOException {
    for (Path module : Folders.list(built)) {
      Path copy = folder.resolve(module.getFileName());
      if (names.add(module.getFileName().toString())) {
        if (Files.isDirectory(module)) {
          PathUtils.copyDirectory(module, copy);
        } else {
          Files.copy(module, copy);
        }
        path.add(folder);
      }
    }
  }
}
