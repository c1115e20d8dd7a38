package envspark.session.state;

import envspark.packer.support.LocalPaths;
import envspark.session.api.Cell;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The sizes and times that the files of an env cell had when it ran. Comparing those is quick
 * enough to do before every cell.
 */
public final class EnvironmentFiles {
  /** The files beside an environment file that can change what it means. */
  private static final List<String> NEIGHBOURS =
      List.of("pyproject.toml", "uv.toml", ".python-version", "requirements.txt");

  private final Map<Path, String> seen = new LinkedHashMap<>();
  private final Optional<Path> lock;

  /** Looks at the files that the {@code cell} names, and at {@code more}. */
  public EnvironmentFiles(Cell cell, Path folder, List<Path> more) {
    lock =
        Optional.ofNullable(cell.options().get("lock"))
            .map(path -> LocalPaths.resolve(folder, path));
    Optional.ofNullable(cell.options().get("file"))
        .map(path -> LocalPaths.resolve(folder, path))
        .filter(Files::exists)
        .ifPresent(
            file ->
                Stream.concat(Stream.of(file), NEIGHBOURS.stream().map(file::resolveSibling))
                    .forEach(this::look));
    more.forEach(this::look);
  }

  /** Looks at the lock file. Call it after the cell has run, so that our own write is no edit. */
  public void noteLockFile() {
    lock.ifPresent(this::look);
  }

  /** Whether one of the files has been saved since. Deleting a file does not count as an edit. */
  public boolean isEdited() {
    return seen.keySet().stream()
        .anyMatch(file -> Files.exists(file) && !stamp(file).equals(seen.get(file)));
  }

  private void look(Path file) {
    seen.put(file, stamp(file));
  }

  private static String stamp(Path file) {
    return file.toFile().lastModified() + " " + file.toFile().length();
  }
}
