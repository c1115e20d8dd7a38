package envspark.packer.format;

import static java.util.stream.Collectors.toList;

import envspark.packer.support.Inputs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The .python-version beside an environment file, as pyenv and uv write it. */
public final class PinnedPython {
  private static final Pattern VERSION =
      Pattern.compile("(?:c?python[-@]?)?(3\\.\\d+(?:\\.\\d+)?)(?:-\\S*)?");

  public final Path file;

  /** Empty where the file has one of pyenv's other names, such as that of a virtual environment. */
  public final Optional<String> version;

  private final String firstLine;

  private PinnedPython(Path file, List<String> lines) {
    this.file = file;
    this.firstLine = lines.get(0);
    this.version =
        lines.stream()
            .map(VERSION::matcher)
            .filter(Matcher::matches)
            .map(line -> line.group(1))
            .findFirst();
  }

  /** Empty if there is no such file, or if it says nothing. */
  public static Optional<PinnedPython> beside(Text text) throws IOException {
    Optional<Path> file =
        text.file.map(own -> own.resolveSibling(".python-version")).filter(Inputs::isFile);
    if (file.isEmpty()) {
      return Optional.empty();
    }
    List<String> lines =
        Text.of(file.get()).lines.stream()
            .map(String::strip)
            .filter(line -> !line.isEmpty() && !line.startsWith("#"))
            .collect(toList());
    return lines.isEmpty() ? Optional.empty() : Optional.of(new PinnedPython(file.get(), lines));
  }

  /** Why it has no {@link #version}, as the start of a sentence. */
  public String whyUnusable() {
    return file
        + " says '"
        + firstLine
        + "', and not a version of Python with its minor number, such as 3.13";
  }
}
