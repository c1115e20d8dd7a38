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
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the words of {@code %pip install} and its like. */
public final class InstallArguments {
  /** Flags that change nothing here. */
  private static final Set<String> IGNORED = Set.of("-y", "--yes", "-q", "--quiet", "--user");

  private static final Set<String> UPGRADE = Set.of("-U", "--upgrade");

  private InstallArguments() {}

  /** Reads the words after {@code install}. */
  public static Additions parse(String tool, List<String> words) {
    if (tool.equals("cran")) {
      return parseCran(words);
    }
    boolean isPip = tool.equals("pip");
    Set<String> valued =
        isPip
            ? Set.of(
                "-r", "-e", "-c", "-i", "--index-url", "--extra-index-url", "-f", "--find-links")
            : Set.of("-c", "--channel");
    List<String> channels = new ArrayList<>();
    List<String> packages = new ArrayList<>();
    boolean upgrade = false;
    for (Iterator<String> each = words.stream().flatMap(InstallArguments::unbundled).iterator();
        each.hasNext(); ) {
      String word = each.next();
      if (valued.contains(word) && each.hasNext()) {
        (isPip ? packages : channels).add((isPip ? word + " " : "") + each.next());
      } else if (!word.startsWith("-") || (isPip && word.equals("--no-index"))) {
        packages.add(word);
      } else if (isPip && UPGRADE.contains(word)) {
        upgrade = true;
      } else if (!IGNORED.contains(word)) {
        throw new EnvsparkException(
            word
                + " is not understood here. Remove it, or edit the environment's list of packages.");
      }
    }
    if (packages.isEmpty()) {
      throw new EnvsparkException("No package is named. Write one after 'install'.");
    }
    return isPip
        ? Additions.of(channels, List.of(), packages, upgrade ? packages : List.of())
        : Additions.of(channels, packages, List.of(), List.of());
  }

  /** R's install.packages() gives whole lines. */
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
  public static Additions parseRemoval(List<String> words) {
    List<String> names =
        words.stream()
            .flatMap(InstallArguments::unbundled)
            .filter(word -> !IGNORED.contains(word))
            .collect(toList());
    if (names.isEmpty() || names.stream().anyMatch(name -> !name.matches("\\w[\\w.-]*"))) {
      throw new EnvsparkException(
          "Name the packages to remove, without versions or options, as in: %pip uninstall six");
    }
    return Additions.removing(names);
  }

  /** {@code -qU} is {@code -q -U}. */
  private static Stream<String> unbundled(String word) {
    return word.matches("-[qUy]+")
        ? word.chars().skip(1).mapToObj(letter -> "-" + (char) letter)
        : Stream.of(word);
  }

  /**
   * What would make them part of the spec, in words that fit a YAML list in either style. A {@code
   * project}'s file has a form of its own.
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
    if (project) {
      return Credentials.redact(
          start
              + "add to the project with its own tool: "
              + Stream.of(added.conda(), added.pip(), names)
                  .flatMap(List::stream)
                  .collect(joining(", ")));
    }
    List<String> items = added.conda().stream().map(InstallArguments::quoted).collect(toList());
    if (lock.stream().allMatch(known -> known.r().isEmpty())) {
      names.forEach(name -> items.add(RPackage.condaName(name)));
    } else {
      addSection("cran", added.cran(), items);
    }
    addSection("pip", added.pip(), items);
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
