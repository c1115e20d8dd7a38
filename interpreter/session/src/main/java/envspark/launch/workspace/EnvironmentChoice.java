package envspark.launch.workspace;

import static java.util.stream.Collectors.toList;

import envspark.packer.Source;
import envspark.packer.model.Platforms;
import envspark.packer.model.PythonRange;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.LocalPaths;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** The options by which a paragraph or a command names its environment. */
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

  /** Flags among the {@code options} are there only if they are on. */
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

  /** Has {@code next} add to the source. */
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
        .update(options.containsKey("update"))
        .slim(options.containsKey("slim"))
        .code(code);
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
