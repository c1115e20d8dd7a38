package envspark.cli;

import static java.util.stream.Collectors.joining;

import envspark.launch.workspace.EnvironmentChoice;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.session.Session;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The flags with which {@code run}, {@code submit} and {@code shell} name an environment. */
final class EnvironmentArguments {
  @Option(
      names = "--env",
      paramLabel = "FILE",
      order = 1,
      description = "An environment file, a lock or a notebook.")
  @Nullable String file;

  @CommandLine.Mixin EnvironmentFlags flags = new EnvironmentFlags();

  @Option(
      names = "--env-name",
      paramLabel = "NAME",
      order = 2,
      description = "Or an installed environment's name.")
  void name(String name) {
    flags.set("name", name);
  }

  @Option(names = "--env-prefix", paramLabel = "DIR", order = 3, description = "Or its folder.")
  void prefix(String folder) {
    flags.set("prefix", folder);
  }

  @Option(
      names = "--env-archive",
      paramLabel = "URI",
      order = 4,
      description = "Or an archive, local or on HDFS.")
  void archive(String uri) {
    flags.set("archive", uri);
  }

  @Option(
      names = "--code",
      paramLabel = "PATH",
      order = 5,
      description = "The project's own code. Can be repeated.")
  void code(List<String> paths) {
    flags.set("code", String.join(":", paths));
  }

  @Option(
      names = "--lock",
      paramLabel = "FILE",
      order = 6,
      description = "Keep the environment's lock in this file.")
  void lock(String path) {
    flags.set("lock", path);
  }

  @Option(
      names = "--slim",
      order = 7,
      description = "Leave the compiler toolchain out of the archive.")
  void slim(boolean on) {
    flags.set("slim", on);
  }

  private long places() {
    return Stream.of("name", "prefix", "archive").filter(flags.given::containsKey).count()
        + (file == null ? 0 : 1);
  }

  void requireOne() {
    if (places() != 1) {
      throw new EnvsparkException(
          "Name one environment: with --env, --env-name, --env-prefix or --env-archive.");
    }
  }

  EnvironmentChoice choice() throws IOException {
    return file == null ? new EnvironmentChoice(flags.given, "", Path.of("")) : flags.choice(file);
  }

  /** The same flags, each as one word, with paths that mean the same from any folder. */
  List<String> absoluteFlags() {
    return flagsFor(new EnvironmentChoice(options(), "", Path.of("")).absoluteOptions());
  }

  /** Whether the flags would name other files in another folder. */
  boolean dependsOnWorkingFolder() {
    return !flagsFor(new EnvironmentChoice(options(), "", Path.of("/elsewhere")).absoluteOptions())
        .equals(absoluteFlags());
  }

  /** The file, name, folder or archive that was given. */
  String place() {
    return Stream.of("file", "name", "prefix", "archive")
        .map(option -> options().getOrDefault(option, ""))
        .collect(joining());
  }

  private Map<String, String> options() {
    Map<String, String> options = new HashMap<>(flags.given);
    if (file != null) {
      options.put("file", file);
    }
    return options;
  }

  private static List<String> flagsFor(Map<String, String> options) {
    List<String> words = new ArrayList<>();
    new TreeMap<>(options)
        .forEach(
            (option, value) -> {
              if (option.equals("slim") || option.equals("update")) {
                words.add("--" + option);
              } else if (option.matches("name|prefix|archive")) {
                words.add("--env-" + option + "=" + value);
              } else {
                words.add((option.equals("file") ? "--env" : "--" + option) + "=" + value);
              }
            });
    return words;
  }

  /**
   * The env cell to run before a notebook's code. Empty if the notebook has one, or if nothing is
   * given and the session is to look into the notebook's folder.
   */
  Optional<Cell> cellFor(Notebook notebook) throws IOException {
    if (places() == 0) {
      return notebook.hasEnvCell()
          ? Optional.empty()
          : flags.given.isEmpty()
              ? notebook.impliedEnvironment()
              : Optional.of(over(notebook.environment(), notebook));
    }
    requireOne();
    refuseSecond(notebook);
    Cell own =
        file != null && Notebook.isOne(Path.of(file))
            ? Notebook.read(Path.of(file)).environment()
            : Cell.of(Cell.Kind.ENV, flags.given, "");
    return Optional.of(
        Cell.of(Cell.Kind.ENV, choice().absoluteOptions(), own.body()).withLock(own.lock()));
  }

  static void refuseSecond(Notebook notebook) throws IOException {
    if (notebook.hasEnvCell()) {
      throw new EnvsparkException(
          notebook.file
              + " names its environment in an env cell. Name none on the command line, or delete that cell.");
    }
  }

  /** A cell of the notebook, with these flags over its options if it is an env cell. */
  Cell over(Cell cell, Notebook notebook) {
    if (cell.kind() != Cell.Kind.ENV || flags.given.isEmpty()) {
      return cell;
    }
    Cell adjusted = cell;
    for (Map.Entry<String, String> option :
        new EnvironmentChoice(Session.optionsOf(cell), cell.body(), Folders.parent(notebook.file))
            .under(flags.given)
            .absoluteOptions()
            .entrySet()) {
      adjusted = adjusted.with(option.getKey(), option.getValue());
    }
    return adjusted;
  }
}
