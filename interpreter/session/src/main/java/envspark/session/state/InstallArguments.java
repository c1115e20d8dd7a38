package envspark.session.state;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.packer.model.Additions;
import envspark.packer.model.Lock;
import envspark.packer.model.RPackage;
import envspark.packer.model.RRequest;
import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the words of {@code %pip install} and its like. */
final class InstallArguments {
  /** These change only what a tool prints or asks. */
  private static final Set<String> QUIET =
      Set.of("-y", "--yes", "-q", "--quiet", "-v", "--verbose");

  private InstallArguments() {}

  /** Reads the words after {@code install}, whose relative paths start from {@code folder}. */
  static Additions parse(String tool, List<String> words, Path folder) throws IOException {
    switch (tool) {
      case "cran":
        return parseCran(words);
      case "pip":
      case "uv":
        return Additions.ofPip(PipArguments.parse(words, folder, tool.equals("uv")));
      default:
        return parseConda(words);
    }
  }

  private static Additions parseConda(List<String> words) {
    CommandLine line = new CommandLine(words, Set.of("-c", "--channel"), QUIET);
    if (line.operands.isEmpty()) {
      throw CommandLine.noPackage();
    }
    return Additions.ofConda(
        line.options.stream()
            .filter(option -> !QUIET.contains(option.name))
            .map(option -> option.value)
            .collect(toList()),
        line.operands);
  }

  /** From R's install.packages(), each word is one package, and there are no options. */
  private static Additions parseCran(List<String> lines) {
    for (String line : lines) {
      if (!RRequest.isWellFormed(line)) {
        throw new EnvsparkException(
            "'"
                + line
                + "' is not an R package. Give its name, or the path or URL of its .tar.gz.");
      }
    }
    return Additions.ofCran(lines);
  }

  /** Reads the words after {@code uninstall} or {@code remove}. */
  static Additions parseRemoval(List<String> words) {
    Set<String> flags = new HashSet<>(QUIET);
    flags.addAll(PipArguments.WITHOUT_EFFECT);
    List<String> names = new CommandLine(words, Set.of(), flags).operands;
    if (names.isEmpty() || names.stream().anyMatch(name -> !name.matches("\\w[\\w.-]*"))) {
      throw new EnvsparkException(
          "Name the packages to remove, without versions or options, as in: %pip uninstall six");
    }
    return Additions.removing(names);
  }

  /**
   * Tells the user what to write into the environment file in order to keep an install. The items
   * fit a YAML list in block or flow style. A {@code project}'s file is left to its own tool.
   */
  static String advice(Additions added, Optional<Lock> lock, boolean project) {
    String start = "to keep this beyond the session, ";
    if (!added.removed().isEmpty()) {
      return start
          + "take out of the environment's dependencies: "
          + String.join(", ", added.removed());
    }
    List<String> names =
        added.cran().stream()
            .flatMap(line -> RRequest.of(line).stream())
            .map(request -> request.name)
            .collect(toList());
    List<String> pip =
        added.pip().stream().flatMap(step -> step.asFile().stream()).collect(toList());
    if (project) {
      return Credentials.redact(
          start
              + "add to the project with its own tool: "
              + Stream.of(added.conda(), pip, names).flatMap(List::stream).collect(joining(", ")));
    }
    List<String> items = added.conda().stream().map(InstallArguments::quoted).collect(toList());
    if (lock.stream().allMatch(known -> known.r().isEmpty())) {
      names.forEach(name -> items.add(RPackage.condaName(name)));
    } else {
      addSection("cran", added.cran(), items);
    }
    addSection("pip", pip, items);
    return Credentials.redact(
        start
            + "add to the environment's dependencies: "
            + String.join(", ", items)
            + (added.channels().isEmpty()
                ? ""
                : "\nand to its channels, if not there: " + String.join(", ", added.channels())));
  }

  private static void addSection(String name, List<String> lines, List<String> items) {
    if (!lines.isEmpty()) {
      items.add(
          lines.stream()
              .map(InstallArguments::quoted)
              .collect(joining(", ", "{" + name + ": [", "]}")));
    }
  }

  private static String quoted(String line) {
    return line.matches("\\w[\\w.=<>!~*+-]*") ? line : Json.of(line).toString();
  }
}
