package envspark.session.state;

import static java.util.stream.Collectors.toSet;

import envspark.packer.format.Requirements;
import envspark.packer.model.PipStep;
import envspark.packer.model.Spec;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the words of {@code pip install}. Each option keeps pip's meaning, or is refused. */
final class PipArguments {
  /** These change what pip prints, or ask for the notebook's own Python in other words. */
  static final Set<String> WITHOUT_EFFECT =
      Set.of(
          "-y",
          "--yes",
          "--quiet",
          "--verbose",
          "--user",
          "--system",
          "--break-system-packages",
          "--no-input",
          "--no-color",
          "--no-progress",
          "--disable-pip-version-check",
          "--no-warn-script-location",
          "--no-warn-conflicts",
          "--compile");

  private static final Set<String> VALUED_WITHOUT_EFFECT =
      Set.of("--progress-bar", "--root-user-action");

  /**
   * These go into a requirements file, since other users could read a password on a command line.
   */
  private static final Set<String> FOR_FILE = Set.of("--no-index", "--pre", "--prefer-binary");

  private static final Set<String> VALUED_FOR_FILE =
      Set.of("--extra-index-url", "--find-links", "--trusted-host", "--no-binary", "--only-binary");

  /** These name files, which are read now. As with pip, a later edit of one changes nothing. */
  private static final Set<String> FILES = Set.of("--requirement", "--constraint", "--editable");

  private static final Set<String> FOR_COMMAND =
      Set.of(
          "--upgrade",
          "--no-deps",
          "--force-reinstall",
          "--ignore-installed",
          "--require-hashes",
          "--no-cache-dir");

  private static final Set<String> VALUED_FOR_COMMAND = Set.of("--upgrade-strategy");

  private static final Map<String, String> SHORT =
      Map.of(
          "-r",
          "--requirement",
          "-c",
          "--constraint",
          "-e",
          "--editable",
          "-i",
          "--index-url",
          "-f",
          "--find-links",
          "-U",
          "--upgrade",
          "-I",
          "--ignore-installed",
          "-q",
          "--quiet",
          "-v",
          "--verbose");

  /** uv's names for what pip has too. */
  private static final Map<String, String> UVS =
      Map.of(
          "--requirements",
          "--requirement",
          "--constraints",
          "--constraint",
          "--default-index",
          "--index-url",
          "--reinstall",
          "--force-reinstall",
          "--no-cache",
          "--no-cache-dir",
          "-n",
          "--no-cache-dir",
          "--allow-insecure-host",
          "--trusted-host");

  private PipArguments() {}

  static PipStep parse(List<String> words, Path folder, boolean forUv) throws IOException {
    Map<String, String> aliases = new HashMap<>(SHORT);
    aliases.putAll(forUv ? UVS : Map.of());
    CommandLine typed =
        new CommandLine(
            words,
            names(
                aliases,
                List.of(
                    Set.of("--index-url"),
                    FILES,
                    VALUED_FOR_FILE,
                    VALUED_FOR_COMMAND,
                    VALUED_WITHOUT_EFFECT)),
            names(aliases, List.of(FOR_FILE, FOR_COMMAND, WITHOUT_EFFECT)));
    PipStep.Builder step = PipStep.in(folder);
    List<String> flags = new ArrayList<>();
    List<String> lines = new ArrayList<>();
    for (CommandLine.Option option : typed.options) {
      String name = aliases.getOrDefault(option.name, option.name);
      if (name.equals("--index-url")) {
        step.index(asOneWord(option.value, folder));
      } else if (FOR_COMMAND.contains(name)) {
        flags.add(name);
      } else if (VALUED_FOR_COMMAND.contains(name)) {
        flags.add(name + "=" + option.value);
      } else if (FOR_FILE.contains(name)) {
        lines.add(name);
      } else if (FILES.contains(name)) {
        lines.add(name.substring(1, 3) + " " + checked(option.value));
      } else if (VALUED_FOR_FILE.contains(name)) {
        lines.add(
            name
                + " "
                + (name.matches("--(find|extra).*")
                    ? asOneWord(option.value, folder)
                    : Command.quote(checked(option.value))));
      }
    }
    for (String operand : typed.operands) {
      lines.add(
          operand.matches(".*\\s[#-].*") || operand.startsWith("-")
              ? asFile(operand, folder)
              : checked(operand));
    }
    Requirements read = Requirements.of(Spec.in(folder).pip(lines).build());
    PipStep whole = step.flags(flags).lines(read.allLines()).constraints(read.constraints).build();
    if (whole.requirements().isEmpty()) {
      throw CommandLine.noPackage();
    }
    return whole;
  }

  /** The options in the {@code sets}, together with their {@code aliases}. */
  private static Set<String> names(Map<String, String> aliases, List<Set<String>> sets) {
    Set<String> names = sets.stream().flatMap(Collection::stream).collect(toSet());
    return Stream.concat(
            names.stream(),
            aliases.keySet().stream().filter(alias -> names.contains(aliases.get(alias))))
        .collect(toSet());
  }

  /** A URL as it is, and a local folder as a URL, which means the same wherever pip runs. */
  private static String asOneWord(String place, Path folder) {
    return checked(place).matches("[\\w+]+:.*")
        ? place.replace(" ", "%20")
        : folder.resolve(place).normalize().toUri().toString();
  }

  /** Makes a URL of a path that a requirements file would read as an option or a comment. */
  private static String asFile(String word, Path folder) {
    if (!Files.exists(folder.resolve(word))) {
      throw notARequirement(word);
    }
    return folder.resolve(word).normalize().toUri().toString();
  }

  private static String checked(String word) {
    if (!word.matches("[^#\\p{Cntrl}]\\P{Cntrl}*") || word.endsWith("\\")) {
      throw notARequirement(word);
    }
    return word.strip();
  }

  private static EnvsparkException notARequirement(String word) {
    return new EnvsparkException(
        "'"
            + word
            + "' is neither a requirement nor a file. Write a name and a version, as in requests==2.32.");
  }
}
