package envspark.cli;

import static java.util.stream.Collectors.joining;

import envspark.launch.PythonSupport;
import envspark.launch.Site;
import envspark.launch.workspace.EnvironmentChoice;
import envspark.packer.Source;
import envspark.packer.cache.Cache;
import envspark.packer.model.PythonRange;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.session.Session;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The flags that say how to read and solve an environment file. */
final class SolveOptions {
  @Option(
      names = "--python",
      paramLabel = "VERSION",
      description = "The Python for a file that lists only pip's packages.")
  String python = "";

  @Option(
      names = "--environment",
      paramLabel = "NAME",
      description = "Which of pixi's environments.")
  String environment = "";

  @Option(
      names = "--groups",
      paramLabel = "A:B",
      description = "A project's dependency groups and extras, in place of its default ones.")
  String groups = "";

  @Option(
      names = "--glibc",
      paramLabel = "VERSION",
      description = "Solve for nodes with this older glibc.")
  String glibc = "";

  @Option(
      names = "--platform",
      paramLabel = "P",
      description = "The nodes' CPU, such as linux-64, where it is not this machine's.")
  String platform = "";

  @Option(
      names = "--update",
      description = "Solve again for the newest versions, and show what changed.")
  boolean update;

  /** Its lock should suit this machine's Spark, but may be meant for another. */
  Source.Builder source(String file, Cache cache) throws IOException, InterruptedException {
    PythonRange pythons;
    try (Site site = Site.installed(System.getenv(), cache).orElse(null)) {
      pythons = PythonSupport.range(Optional.ofNullable(site)).preferred();
    } catch (EnvsparkException unusable) { // Locking and packing need no Spark.
      pythons = PythonRange.ANY;
    }
    return choice(file, Map.of()).source(pythons);
  }

  /**
   * What a {@code file} names, which may be a notebook, under these flags and {@code more} options.
   */
  EnvironmentChoice choice(String place, Map<String, String> more) throws IOException {
    Path file = Path.of(place);
    Map<String, String> given = new HashMap<>(asOptions());
    given.putAll(more);
    given.values().removeIf(String::isEmpty);
    if (!Notebook.isOne(file)) {
      given.put("file", place);
      return new EnvironmentChoice(given, "", Path.of(""));
    }
    Cell cell = Notebook.read(file).environment();
    Map<String, String> options = new HashMap<>(Session.optionsOf(cell));
    // The command line's paths start from here, and the notebook's from its own folder.
    given.computeIfPresent("lock", (name, path) -> Path.of(path).toAbsolutePath().toString());
    given.computeIfPresent(
        "code",
        (name, paths) ->
            Stream.concat(
                    Arrays.stream(paths.split(":"))
                        .map(path -> Path.of(path).toAbsolutePath().toString()),
                    Stream.ofNullable(options.get("code")))
                .collect(joining(":")));
    options.putAll(given);
    return new EnvironmentChoice(options, cell.body(), Folders.parent(file))
        .adjusted(source -> source.carriedLock(cell.lock()));
  }

  /** Those that were given, as an env paragraph would have them. */
  SortedMap<String, String> asOptions() {
    SortedMap<String, String> options =
        new TreeMap<>(
            Map.of(
                "python",
                python,
                "environment",
                environment,
                "groups",
                groups,
                "glibc",
                glibc,
                "platform",
                platform));
    options.values().removeIf(String::isEmpty);
    if (update) {
      options.put("update", "true");
    }
    return options;
  }
}
