package envspark.packer.project;

import envspark.packer.format.PinnedPython;
import envspark.packer.format.Text;
import envspark.packer.model.MatchSpecs;
import envspark.packer.model.Spec;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Which Python a project gets: the option's, else that of .python-version, else any that it allows.
 */
final class PythonVersion {
  private static final Pattern WHEEL = Pattern.compile("([\\w.]++)-[^-/\"]++-cp3(\\d{1,2})-cp3");

  private PythonVersion() {}

  /**
   * The start of a project's spec: pip, and a Python in the {@code range} that the project needs.
   * That may be empty.
   */
  static Spec.Builder spec(Text text, String range, Choices choices) throws IOException {
    String allowed =
        range
            .replaceAll("\\s", "")
            .replace("||", "|")
            .replaceAll("(?<![^,|])(?:==)?(3\\.\\d+)(?![^,|])", "==$1.*")
            .replaceFirst("^\\*$", "")
            .replaceFirst("^(?=\\d)", "==");
    Optional<PinnedPython> pinned =
        choices.python.isEmpty() ? PinnedPython.beside(text) : Optional.empty();
    String chosen = pinned.flatMap(file -> file.version).orElse(choices.python);
    if (chosen.isEmpty()) {
      return Spec.in(text.folder)
          .dependencies(List.of("python" + withWheels(allowed, text), "pip"))
          .notes(
              pinned
                  .map(file -> List.of(file.whyUnusable() + ", so it is not used"))
                  .orElse(List.of()));
    } else if (!chosen.matches("\\d+\\.\\d+(\\.\\d+)?")) {
      throw text.error("'" + chosen + "' is not a version of Python. Give one such as 3.13.");
    } else if (!allows(allowed, chosen)) {
      throw text.error(
          "it needs Python "
              + range
              + ", and "
              + (choices.python.isEmpty() ? ".python-version" : "python=")
              + " says "
              + chosen
              + ". Change one of them.");
    }
    return Spec.in(text.folder)
        .dependencies(List.of("python=" + chosen, "pip"))
        .pythonFile(pinned.map(used -> used.file));
  }

  private static boolean allows(String range, String version) {
    return MatchSpecs.allows(range, version)
        || (version.matches("\\d+\\.\\d+") && MatchSpecs.allows(range, version + ".99"));
  }

  /** A Python newer than a lock's wheels would have pip compile them all. */
  private static String withWheels(String range, Text text) {
    Map<String, Integer> newest = new HashMap<>();
    text.lines.stream()
        .filter(line -> line.length() < 4096)
        .flatMap(line -> WHEEL.matcher(line).results())
        .forEach(
            wheel -> newest.merge(wheel.group(1), Integer.parseInt(wheel.group(2)), Math::max));
    // The median, since some packages are locked for old Pythons alone.
    Optional<Integer> minor = newest.values().stream().sorted().skip(newest.size() / 2).findFirst();
    if (minor.isEmpty() || !allows(range, "3." + minor.get())) {
      return range;
    }
    String bound = "<3." + (minor.get() + 1);
    return range.isEmpty() ? bound : (range + "," + bound).replace("|", "," + bound + "|");
  }
}
