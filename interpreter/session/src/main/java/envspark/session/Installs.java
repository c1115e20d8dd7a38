package envspark.session;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The packages that cells have added with {@code %pip install} and its like. */
final class Installs {
  /** Flags that change nothing here. */
  private static final Set<String> IGNORED =
      Set.of("-y", "--yes", "-q", "-qq", "--quiet", "-U", "--upgrade", "--user");

  static final Installs NONE = new Installs(List.of(), List.of(), List.of());

  final List<String> channels;
  final List<String> conda;
  final List<String> pip;

  private Installs(List<String> channels, List<String> conda, List<String> pip) {
    this.channels = channels;
    this.conda = conda;
    this.pip = pip;
  }

  /** Reads the words after {@code install}. */
  static Installs of(String tool, List<String> words) {
    boolean isPip = tool.equals("pip");
    Set<String> valued =
        isPip
            ? Set.of(
                "-r", "-e", "-c", "-i", "--index-url", "--extra-index-url", "-f", "--find-links")
            : Set.of("-c", "--channel");
    List<String> channels = new ArrayList<>();
    List<String> packages = new ArrayList<>();
    for (Iterator<String> each = words.iterator(); each.hasNext(); ) {
      String word = each.next();
      if (valued.contains(word) && each.hasNext()) {
        (isPip ? packages : channels).add((isPip ? word + " " : "") + each.next());
      } else if (!word.startsWith("-") || (isPip && word.equals("--no-index"))) {
        packages.add(word);
      } else if (!IGNORED.contains(word)) {
        throw new EnvsparkException(
            word + " is not understood here. Remove it, or edit the environment's spec.");
      }
    }
    if (packages.isEmpty()) {
      throw new EnvsparkException("No package is named. Write one after 'install'.");
    }
    return new Installs(channels, isPip ? List.of() : packages, isPip ? packages : List.of());
  }

  Installs plus(Installs more) {
    return new Installs(
        both(channels, more.channels), both(conda, more.conda), both(pip, more.pip));
  }

  /** The lines that would make them part of the spec. */
  String advice() {
    String lines =
        conda.stream().map(line -> "\n  - " + line).collect(joining())
            + (pip.isEmpty() ? "" : "\n  - pip:")
            + pip.stream().map(line -> "\n    - " + line).collect(joining());
    return Credentials.redact(
        "to keep this beyond the session, add under 'dependencies:' in the spec:"
            + lines
            + (channels.isEmpty()
                ? ""
                : "\nand under 'channels:', if not there: " + String.join(", ", channels)));
  }

  private static List<String> both(List<String> one, List<String> other) {
    return Stream.concat(one.stream(), other.stream()).distinct().collect(toList());
  }
}
