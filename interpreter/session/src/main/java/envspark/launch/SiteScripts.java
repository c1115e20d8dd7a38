package envspark.launch;

import static java.util.stream.Collectors.toList;

import envspark.launch.process.Payload;
import envspark.packer.cache.Cache;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkVariables.Internal;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a spark-submit comes to, after its wrappers and spark-env.sh have had their say. They are
 * programs, so they are run, up to the point where Java would start.
 */
final class SiteScripts {
  private static final String MARK = "\0envspark-site\0";
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final String SHELLS_OWN =
      "_|SHLVL|PWD|OLDPWD|BASH_ENV|SPARK_BEELINE_OPTS|" + Internal.BASH_ENV + "|" + Internal.PROBE;

  final Map<String, String> variables;

  /** What wrappers have added to the command line. */
  final Map<String, String> settings;

  SiteScripts(Map<String, String> variables, Map<String, String> settings) {
    this.variables = variables;
    this.settings = settings;
  }

  /** Empty if the {@code program} leads to no Spark. */
  static Optional<SiteScripts> run(Path program, Map<String, String> host, Cache cache)
      throws IOException, InterruptedException {
    Map<String, String> probing = new HashMap<>(host);
    String[] parts;
    try (Cache.Scratch scratch = cache.scratch()) {
      probing.put(Internal.PROBE, Payload.copy("site_probe.sh", scratch.folder).toString());
      probing.put(Internal.BASH_ENV, host.getOrDefault("BASH_ENV", ""));
      // Bash expands this once, so the path may hold any character.
      probing.put("BASH_ENV", "$" + Internal.PROBE);
      parts =
          new Command(List.of(program.toString(), "--version"), probing)
              .limit(
                  PATIENCE,
                  program
                      + " did not answer within a minute. Check that '"
                      + program
                      + " --version' works.")
              .run()
              .out
              .split(MARK, -1);
    }
    if (parts.length != 3) {
      return Optional.empty();
    }
    Map<String, String> variables = new HashMap<>();
    for (String entry : parts[2].split("\0", -1)) {
      String[] pair = entry.split("=", 2);
      if (pair.length == 2) {
        variables.put(pair[0], pair[1]);
      }
    }
    variables.keySet().removeIf(name -> name.matches(SHELLS_OWN));
    host.forEach(
        (name, value) -> {
          if (name.matches(SHELLS_OWN)) {
            variables.put(name, value);
          }
        });
    List<String> added =
        Arrays.stream(parts[1].split("\0"))
            .dropWhile(word -> !word.endsWith("SparkSubmit"))
            .skip(1)
            .filter(word -> !word.equals("--version"))
            .collect(toList());
    return Optional.of(new SiteScripts(variables, new SubmitArguments(added, Map.of()).settings()));
  }

  Path home() {
    return Path.of(variables.getOrDefault("SPARK_HOME", "")).toAbsolutePath().normalize();
  }
}
