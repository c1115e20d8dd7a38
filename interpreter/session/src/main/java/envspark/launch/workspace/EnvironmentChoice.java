package envspark.launch.workspace;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.packer.Source;
import envspark.packer.model.Platforms;
import envspark.packer.model.PythonRange;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.LocalPaths;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * How a cell or a command names its environment. Both come here in one form, the options of an env
 * cell, and this is the only class that knows what each option means.
 */
public final class EnvironmentChoice {
  public static final Set<String> OPTIONS =
      Set.of(
          "file",
          "name",
          "prefix",
          "archive",
          "python",
          "environment",
          "groups",
          "lock",
          "update",
          "code",
          "glibc",
          "platform",
          "slim");

  private static final List<String> PLACES = List.of("file", "name", "prefix", "archive");

  private final Map<String, String> options;
  private final String body;
  private final Path folder;
  private UnaryOperator<Source.Builder> adjustment = source -> source;

  /** Relative paths in the {@code options} and the {@code body} start from the {@code folder}. */
  public EnvironmentChoice(Map<String, String> options, String body, Path folder) {
    this.options = options;
    this.body = body;
    this.folder = folder;
    List<String> given =
        PLACES.stream().filter(options::containsKey).map(place -> place + "=").collect(toList());
    if (body.lines().anyMatch(line -> !line.isBlank() && !line.strip().startsWith("#"))) {
      given.add("inline");
    }
    if (given.size() != 1) {
      throw new EnvsparkException(
          given.isEmpty()
              ? "No environment is named. Write an environment.yml or a lock here, or give file=, name=, prefix= or archive=."
              : "The environment is named more than once ("
                  + String.join(", ", given)
                  + "). Keep one.");
    }
  }

  /**
   * This choice with the options of a command line over its own. Their paths start from the working
   * directory, and their code is added to the cell's.
   */
  public EnvironmentChoice under(Map<String, String> commandLine) {
    Map<String, String> given = new HashMap<>(commandLine);
    given.values().removeIf(String::isEmpty);
    given.computeIfPresent("lock", (name, path) -> absolute(path));
    given.computeIfPresent(
        "code",
        (name, paths) ->
            Stream.concat(
                    Arrays.stream(paths.split(":")).map(EnvironmentChoice::absolute),
                    items("code").stream())
                .collect(joining(":")));
    options.forEach(given::putIfAbsent);
    return new EnvironmentChoice(given, body, folder).adjusted(adjustment);
  }

  /** The options, with paths that mean the same from any folder. */
  public Map<String, String> absoluteOptions() {
    UnaryOperator<String> fixed =
        path -> LocalPaths.resolve(folder, path).toAbsolutePath().toString();
    Map<String, String> all = new HashMap<>(options);
    for (String option : List.of("file", "prefix", "archive", "lock")) {
      all.computeIfPresent(
          option, (name, path) -> remote().equals(Optional.of(path)) ? path : fixed.apply(path));
    }
    all.computeIfPresent(
        "code", (name, paths) -> items(name).stream().map(fixed).collect(joining(":")));
    return all;
  }

  private static String absolute(String path) {
    return Path.of(path).toAbsolutePath().toString();
  }

  /** Lets the caller give the source what no option can, such as a notebook's saved lock. */
  public EnvironmentChoice adjusted(UnaryOperator<Source.Builder> next) {
    adjustment = next;
    return this;
  }

  /** The environment file or the archive, if it is on a file system of Hadoop's. */
  Optional<String> remote() {
    return Optional.ofNullable(options.getOrDefault("file", options.get("archive")))
        .filter(uri -> uri.matches("(?!file:)\\w+:/.*"));
  }

  /** For a command that solves or packs, and so starts no Spark that could reach HDFS. */
  public Source.Builder source(PythonRange pythons) {
    if (remote().isPresent()) {
      throw new EnvsparkException(
          "This command reads only local files. Copy it here with: hdfs dfs -get "
              + remote().get());
    }
    return source(Optional.empty(), pythons);
  }

  /** With {@code download} as the local copy of a {@link #remote} file. */
  public Source.Builder source(Optional<Path> download, PythonRange pythons) {
    Source.Builder source;
    if (options.containsKey("file")) {
      source =
          download.isPresent()
              ? Source.copy(download.get(), text("file"), folder)
              : Source.file(path("file"));
    } else if (options.containsKey("name")) {
      source = Source.name(text("name"));
    } else if (options.containsKey("prefix")) {
      source = Source.prefix(path("prefix"));
    } else if (options.containsKey("archive")) {
      source =
          download.isPresent()
              ? Source.archive(download.get()).label(text("archive"))
              : Source.archive(path("archive"));
    } else {
      source = Source.text(body, folder);
    }
    if (options.containsKey("lock")) {
      source.lockFile(path("lock"));
    }
    List<Path> code =
        items("code").stream().map(path -> LocalPaths.resolve(folder, path)).collect(toList());
    return adjustment
        .apply(source)
        .python(text("python"))
        .pythons(pythons)
        .environment(text("environment"))
        .groups(items("groups"))
        .glibc(text("glibc"))
        .platform(options.getOrDefault("platform", Platforms.host()))
        .update(isOn(options, "update"))
        .slim(isOn(options, "slim"))
        .code(code);
  }

  /** Reads an option that is true or false. Its name alone, as in {@code (slim)}, means true. */
  public static boolean isOn(Map<String, String> options, String name) {
    String value = options.getOrDefault(name, "false").toLowerCase(Locale.ROOT);
    if (!Set.of("true", "false", name).contains(value)) {
      throw new EnvsparkException(name + "=" + value + " is not understood. Write true or false.");
    }
    return !value.equals("false");
  }

  private String text(String option) {
    return options.getOrDefault(option, "");
  }

  private List<String> items(String option) {
    return Arrays.stream(text(option).split(":")).filter(item -> !item.isEmpty()).collect(toList());
  }

  private Path path(String option) {
    return LocalPaths.resolve(folder, text(option));
  }
}
