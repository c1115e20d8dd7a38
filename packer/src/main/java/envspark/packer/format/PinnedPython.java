package envspark.packer.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads .python-version, as pyenv and uv write it. */
public final class PinnedPython {
  private static final Pattern PINNED =
      Pattern.compile("(?:c?python[-@]?)?(3\\.\\d+(?:\\.\\d+)?)(?:-\\S*)?");

  private PinnedPython() {}

  /** Empty without that file, and for pyenv's other names, such as 'system'. */
  public static String beside(Text text) throws IOException {
    Optional<Path> file =
        text.file.map(own -> own.resolveSibling(".python-version")).filter(Files::isRegularFile);
    return file.isEmpty()
        ? ""
        : Text.of(file.get()).lines.stream()
            .map(line -> PINNED.matcher(line.strip()))
            .filter(Matcher::matches)
            .map(line -> line.group(1))
            .findFirst()
            .orElse("");
  }
}
