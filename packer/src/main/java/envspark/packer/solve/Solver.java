package envspark.packer.solve;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.cache.Cache;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Platforms;
import envspark.packer.model.Spec;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Progress;
import envspark.packer.tool.CondaTool;
import envspark.packer.tool.PackageCache;
import envspark.packer.tool.StoredSecrets;
import envspark.packer.tool.UnsolvableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Has the conda tool choose the packages for a spec, and installs nothing. */
public final class Solver {
  private static final int MOST_MISSING = 10;

  private final CondaTool tool;
  private final Cache cache;
  private final Credentials credentials;

  public Solver(CondaTool tool, Cache cache, Credentials credentials) {
    this.tool = tool;
    this.cache = cache;
    this.credentials = credentials;
  }

  /**
   * Solves for {@code platform}, and for an older {@code glibc} than the host's if one is given.
   * The {@code pins} fix the versions of packages that are needed, and add none.
   */
  public List<CondaPackage> solve(
      List<String> channels,
      List<String> dependencies,
      Collection<String> pins,
      String platform,
      String glibc,
      Progress progress)
      throws IOException, InterruptedException {
    progress.report("Solving", Progress.UNKNOWN);
    Map<String, String> target = new HashMap<>(Map.of("CONDA_SUBDIR", platform));
    if (!glibc.isEmpty()) {
      target.put("CONDA_OVERRIDE_GLIBC", glibc);
    }
    // Nodes may have an older CPU than this machine, so no build for a newer one comes unasked.
    if (tool.variable("CONDA_OVERRIDE_ARCHSPEC").isEmpty()
        && dependencies.stream().noneMatch(line -> line.matches(".*(microarch|archspec).*"))) {
      target.put("CONDA_OVERRIDE_ARCHSPEC", Platforms.machine(platform));
    }
    List<String> remaining = new ArrayList<>(dependencies);
    remaining.addAll(pins);
    List<String> missing = new ArrayList<>();
    while (true) {
      Command.Result result = run(channels, remaining, target, "--json");
      JsonNode answer = CondaTool.json(result);
      if (result.exit == 0 && missing.isEmpty()) {
        List<JsonNode> records = records(answer.path("actions"));
        return packages(pins.isEmpty() ? records : needed(records, dependencies));
      }
      // conda stops at the first package that it cannot find, so ask again without that one.
      Set<String> absent = new HashSet<>();
      if (answer.path("exception_name").asText().startsWith("PackagesNotFound")) {
        answer.path("packages").forEach(spec -> absent.add(Spec.packageName(spec.asText())));
      }
      List<String> found =
          remaining.stream()
              .filter(spec -> absent.contains(Spec.packageName(spec)))
              .collect(toList());
      missing.addAll(found);
      remaining.removeAll(found);
      if (found.isEmpty() || remaining.isEmpty() || missing.size() > MOST_MISSING) {
        String cause =
            missing.isEmpty()
                ? cause(answer, result)
                : "Not in the channels: " + String.join(", ", missing);
        if (answer.has("solver_problems") && !answer.has("log_history")) {
          // Older mambas name the packages only in their plain output.
          cause = run(channels, remaining, target, "--quiet").tail();
        }
        String message =
            "The environment cannot be solved for "
                + platform
                + ". "
                + advice(dependencies)
                + "\n"
                + credentials.redactOutput(cause);
        boolean noChoice =
            !missing.isEmpty()
                || answer.has("solver_problems")
                || answer
                    .path("exception_name")
                    .asText()
                    .matches(".*(Unsatisfiable|PackagesNotFound|ResolvePackageNotFound).*");
        throw noChoice ? new UnsolvableException(message) : new EnvsparkException(message);
      }
    }
  }

  private static String advice(List<String> dependencies) {
    long exact =
        dependencies.stream().filter(line -> line.matches("[^=<> ]+==?[^=*]+=[^=*]+")).count();
    return exact > 2 && 2 * exact > dependencies.size()
        ? "Its rows have build strings, which belong to the platform and the channels that it was exported with. Export it with 'conda env export --from-history' or '--no-builds', or name those channels."
        : "Check the names, versions and channels.";
  }

  /** Channels and specs go through a file or variables, since a command line is public. */
  private Command.Result run(
      List<String> channels, List<String> dependencies, Map<String, String> target, String format)
      throws IOException, InterruptedException {
    List<String> urls = channels.stream().map(credentials::expand).collect(toList());
    List<String> specs = dependencies.stream().map(credentials::expand).collect(toList());
    // conda gives URLs and digests only for what it would download, so it gets no packages.
    try (Cache.Scratch scratch = cache.scratch();
        PackageCache packages =
            tool.isConda() ? PackageCache.empty(cache) : PackageCache.open(tool, cache)) {
      List<String> arguments =
          new ArrayList<>(
              List.of(
                  "create",
                  "--dry-run",
                  format,
                  "--yes",
                  "--prefix",
                  scratch.folder + "/prefix",
                  "--file"));
      Map<String, String> variables = new HashMap<>(target);
      variables.putAll(packages.variables);
      if (tool.isConda()) {
        arguments.add(Files.write(scratch.folder.resolve("specs.txt"), specs).toString());
        if (urls.remove("nodefaults") && !urls.isEmpty()) {
          arguments.add("--override-channels");
          variables.put("CONDARC", aliases(urls, arguments, scratch.folder).toString());
        } else if (!urls.isEmpty()) {
          variables.put("CONDA_CHANNELS", String.join(",", urls));
        }
      } else {
        Path file = scratch.folder.resolve("environment.yml");
        new ObjectMapper()
            .writeValue(file.toFile(), Map.of("channels", urls, "dependencies", specs));
        arguments.addAll(
            List.of(file.toString(), "--platform", requireNonNull(target.get("CONDA_SUBDIR"))));
      }
      Duration limit = tool.patience();
      return tool.command(arguments, variables)
          .limit(
              limit,
              "Solving was stopped after "
                  + limit.toSeconds()
                  + " s. Check that the channels answer, loosen old version pins, or raise "
                  + EnvsparkVariables.TIMEOUT
                  + ".")
          .run();
    } finally {
      if (tool.isConda()) {
        new StoredSecrets(credentials).removeFromIndexes(cache);
      }
    }
  }

  /** conda drops its own channels only for those on its command line, so URLs go by an alias. */
  private Path aliases(List<String> channels, List<String> arguments, Path scratch)
      throws IOException {
    Map<String, List<String>> aliases = new HashMap<>();
    for (String channel : channels) {
      String name = channel.contains("://") ? "envspark" + aliases.size() : channel;
      if (channel.contains("://")) {
        aliases.put(name, List.of(channel));
      }
      arguments.addAll(List.of("--channel", name));
    }
    Path folder = Files.createDirectory(scratch.resolve("condarc.d"));
    new ObjectMapper()
        .writeValue(
            folder.resolve("aliases.yml").toFile(), Map.of("custom_multichannels", aliases));
    Optional<Path> own = tool.variable("CONDARC").map(Path::of).filter(Files::isRegularFile);
    if (own.isPresent()) {
      Files.copy(own.get(), folder.resolve("user.yml"));
    }
    return folder;
  }

  private List<JsonNode> records(JsonNode actions) throws IOException, InterruptedException {
    Map<String, JsonNode> fetched = new HashMap<>();
    actions.path("FETCH").forEach(record -> fetched.put(record.path("name").asText(), record));
    List<JsonNode> records = new ArrayList<>();
    List<Path> caches = List.of();
    for (JsonNode linked : actions.path("LINK")) {
      String name = linked.path("name").asText();
      JsonNode record = linked.has("url") ? linked : fetched.getOrDefault(name, linked);
      if (!record.has("url")) {
        // The package caches that .condarc names cannot be switched off.
        caches = caches.isEmpty() ? PackageCache.folders(tool) : caches;
        record = PackageCache.record(caches, linked);
      }

      records.add(
          ((ObjectNode) linked.deepCopy())
              .setAll(record.isObject() ? (ObjectNode) record : (ObjectNode) linked));
    }
    return records;
  }

  /** The tools take a pin as a request, so what only a pin brought in is taken out again. */
  private static List<JsonNode> needed(List<JsonNode> records, List<String> dependencies) {
    Map<String, JsonNode> unreached = new HashMap<>();
    records.forEach(record -> unreached.put(record.path("name").asText(), record));
    Deque<String> wanted = new ArrayDeque<>(dependencies);
    while (!wanted.isEmpty()) {
      String name = Spec.packageName(wanted.pop());
      JsonNode record = unreached.remove(name);
      if (record != null) {
        if (!record.has("depends")) { // Then nothing can be known to be needless.
          return records;
        }
        record.path("depends").forEach(dependency -> wanted.add(dependency.asText()));
        if (name.equals("python")) { // The tools add it, and no record says so.
          wanted.add("pip");
        }
      }
    }
    return records.stream()
        .filter(record -> !unreached.containsKey(record.path("name").asText()))
        .collect(toList());
  }

  private List<CondaPackage> packages(List<JsonNode> records) {
    List<CondaPackage> packages = new ArrayList<>();
    for (JsonNode record : records) {
      String name = record.path("name").asText();
      String sha256 = record.path("sha256").asText("");
      packages.add(
          CondaPackage.of(
                  credentials.forLock(record.path("url").asText()),
                  sha256.isEmpty() ? record.path("md5").asText("") : sha256)
              .orElseThrow(() -> unusable("no URL for " + name)));
    }
    if (packages.isEmpty()) {
      throw unusable("no packages");
    }
    return packages;
  }

  private EnvsparkException unusable(String what) {
    return new EnvsparkException(
        tool.program()
            + " solved the environment but listed "
            + what
            + ". Update it, or set "
            + EnvsparkVariables.CONDA
            + " to another tool.");
  }

  private static String cause(JsonNode answer, Command.Result result) {
    List<String> messages = new ArrayList<>();
    for (JsonNode record : answer.path("log_history")) {
      String message = record.path("message").asText().strip();
      if (messages.stream().noneMatch(earlier -> earlier.contains(message))) {
        messages.add(message);
      }
    }
    if (answer.has("message")) {
      messages.add(answer.path("message").asText().strip());
    }
    return messages.isEmpty() ? result.tail() : String.join("\n", messages);
  }
}
