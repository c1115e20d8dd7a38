package envspark.session.state;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.packer.model.Additions;
import envspark.packer.model.Lock;
import envspark.packer.model.RPackage;
import envspark.packer.model.RRequest;
import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkException;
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

  private static String section(String name, List<String> lines) {
    return lines.isEmpty()
        ? ""
        : "\n  - " + name + ":" + lines.stream().map(line -> "\n    - " + line).collect(joining());
  }

  /** The lines that would make them part of the spec. */
  static String advice(Additions added, Optional<Lock> lock) {
    if (!added.removed().isEmpty()) {
      return "to keep this beyond the session, take out of the environment's 'dependencies:': "
          + String.join(", ", added.removed());
    }
    List<String> conda = new ArrayList<>(added.conda());
    List<String> cran = added.cran();
    if (lock.stream().allMatch(known -> known.r().isEmpty())) {
      cran.forEach(
          line ->
              RRequest.of(line).ifPresent(request -> conda.add(RPackage.condaName(request.name))));
      cran = List.of();
    }
    String lines =
        conda.stream().map(line -> "\n  - " + line).collect(joining())
            + section("pip", added.pip())
            + section("cran", cran);
    return Credentials.redact(
        "to keep this beyond the session, add under 'dependencies:' in the environment:"
            + lines
            + (added.channels().isEmpty()
                ? ""
                : "\nand under 'channels:', if not there: " + String.join(", ", added.channels())));
  }
}
