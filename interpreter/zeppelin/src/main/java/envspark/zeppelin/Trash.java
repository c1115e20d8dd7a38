package envspark.zeppelin;

import static java.util.stream.Collectors.toSet;

import envspark.packer.support.LocalPaths;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The notes in Zeppelin's trash. The server tells interpreters nothing of it, so its folder is
 * read.
 */
final class Trash {
  private static final Logger LOG = LoggerFactory.getLogger(Trash.class);
  private static final Pattern NOTE = Pattern.compile("(?s).*_([^_]+)\\.zpln");

  private final Optional<Path> folder;

  Trash() {
    folder =
        ServerSettings.read()
            .map(
                settings -> {
                  Path home =
                      Path.of(
                          System.getenv()
                              .getOrDefault(
                                  "ZEPPELIN_HOME",
                                  Objects.toString(settings.get("zeppelin.home"), "")));
                  return LocalPaths.resolve(
                          home, Objects.toString(settings.get("zeppelin.notebook.dir"), "notebook"))
                      .resolve("~Trash");
                });
  }

  /** Their ids. None where notes are not kept on this machine. */
  Set<String> notes() {
    if (folder.filter(Files::isDirectory).isEmpty()) {
      return Set.of();
    }
    try (Stream<Path> files = Files.walk(folder.get())) {
      return files
          .map(file -> NOTE.matcher(file.toString()))
          .filter(Matcher::matches)
          .map(note -> note.group(1))
          .collect(toSet());
    } catch (IOException | UncheckedIOException e) {
      LOG.debug("The trash cannot be read", e);
      return Set.of();
    }
  }
}
