package envspark.cli;

import envspark.launch.PythonSupport;
import envspark.launch.Site;
import envspark.launch.workspace.EnvironmentChoice;
import envspark.packer.Source;
import envspark.packer.cache.Cache;
import envspark.packer.model.PythonRange;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.session.Session;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import picocli.CommandLine.Option;

/**
 * The flags that say how to read and solve an environment file. Each sets the env cell's option of
 * the same name, and {@link EnvironmentChoice} knows what those mean.
 */
final class EnvironmentFlags {
  /** Those that were given, as an env cell would have them. */
  final NavigableMap<String, String> given = new TreeMap<>();

  @Option(
      names = "--python",
      paramLabel = "VERSION",
      order = 11,
      description = "The Python for a file that lists only pip's packages.")
  void python(String version) {
    set("python", version);
  }

  @Option(
      names = "--environment",
      paramLabel = "NAME",
      order = 12,
      description = "Which of pixi's environments.")
  void environment(String name) {
    set("environment", name);
  }

  @Option(
      names = "--groups",
      paramLabel = "A:B",
      order = 13,
      description = "A project's dependency groups and extras, in place of its default ones.")
  void groups(String names) {
    set("groups", names);
  }

  @Option(
      names = "--glibc",
      paramLabel = "VERSION",
      order = 14,
      description = "Solve for nodes with this older glibc.")
  void glibc(String version) {
    set("glibc", version);
  }

  @Option(
      names = "--platform",
      paramLabel = "P",
      order = 15,
      description = "The nodes' CPU, such as linux-64, where it is not this machine's.")
  void platform(String platform) {
    set("platform", platform);
  }

  @Option(
      names = "--update",
      order = 16,
      description = "Solve again for the newest versions, and show what changed.")
  void update(boolean on) {
    set("update", on);
  }

  /** An empty value, as from a script's unset variable, counts as not given. */
  void set(String option, String value) {
    if (!value.isEmpty()) {
      given.put(option, value);
    }
  }

  void set(String option, boolean on) {
    set(option, on ? "true" : "");
  }

  /** Its lock should suit this machine's Spark, but may be meant for another. */
  Source.Builder source(String file, Cache cache) throws IOException, InterruptedException {
    PythonRange pythons;
    try (Site site = Site.installed(System.getenv(), cache).orElse(null)) {
      pythons = PythonSupport.range(Optional.ofNullable(site)).preferred();
    } catch (EnvsparkException unusable) { // Locking and packing need no Spark.
      pythons = PythonRange.ANY;
    }
    return choice(file).source(pythons);
  }

  /** What a file names, which may be a notebook, under these flags. */
  EnvironmentChoice choice(String place) throws IOException {
    Path file = Path.of(place);
    if (!Notebook.isOne(file)) {
      Map<String, String> options = new HashMap<>(given);
      options.put("file", place);
      return new EnvironmentChoice(options, "", Path.of(""));
    }
    Cell cell = Notebook.read(Inputs.content(file)).environment();
    return new EnvironmentChoice(Session.optionsOf(cell), cell.body(), Folders.parent(file))
        .adjusted(source -> source.carriedLock(cell.lock()))
        .under(given);
  }
}
