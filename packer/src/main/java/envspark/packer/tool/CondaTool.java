package envspark.packer.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import envspark.packer.cache.Cache;
import envspark.packer.format.ExplicitList;
import envspark.packer.model.Lock;
import envspark.packer.model.Platforms;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Json;
import envspark.packer.support.Progress;
import envspark.packer.support.Resources;
import envspark.packer.support.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The user's micromamba, mamba or conda, with their own settings. Only its JSON is interpreted. */
public final class CondaTool {
  private static final List<String> NAMES = List.of("micromamba", "mamba", "conda");

  private final Path program;
  private final Map<String, String> variables;
  private final Cache cache;

  private CondaTool(Path program, Map<String, String> variables, Cache cache) {
    this.program = program;
    this.variables = variables;
    this.cache = cache;
  }

  public static CondaTool find(Map<String, String> variables, Cache cache) {
    return findAll(variables, cache).get(0);
  }

  /** At least one, the quickest first. */
  static List<CondaTool> findAll(Map<String, String> variables, Cache cache) {
    List<CondaTool> tools = new ArrayList<>();
    String chosen = variables.getOrDefault(EnvsparkVariables.CONDA, "");
    // A shell that was set up for conda names its program, which is often not on the PATH.
    List<String> candidates = new ArrayList<>(NAMES);
    Stream.of("MAMBA_EXE", "CONDA_EXE")
        .map(variables::get)
        .filter(Objects::nonNull)
        .forEach(candidates::add);
    for (String name : chosen.isEmpty() ? candidates : List.of(chosen)) {
      Optional<Path> program =
          name.contains("/")
              ? Optional.of(Path.of(name).toAbsolutePath()).filter(Files::isExecutable)
              : Command.find(name, variables);
      program.ifPresent(found -> tools.add(new CondaTool(found, variables, cache)));
    }
    if (!tools.isEmpty()) {
      return tools;
    }
    throw new EnvsparkException(
        (chosen.isEmpty()
                ? "No conda tool is on the PATH."
                : EnvsparkVariables.CONDA + " names " + chosen + ", which is no program.")
            + " Install micromamba (https://mamba.readthedocs.io; one file, no root needed), mamba or conda,"
            + " or set "
            + EnvsparkVariables.CONDA
            + " to its path.");
  }

  /** Its path and version. */
  public String describe() throws IOException, InterruptedException {
    Command.Result result = command(List.of("--version"), Map.of()).run();
    if (result.exit != 0) {
      throw new EnvsparkException(
          program
              + " does not run. Install it again, or set "
              + EnvsparkVariables.CONDA
              + ".\n"
              + result.tail());
    }
    return program + ", " + result.out.strip().replace('\n', ' ');
  }

  public Path program() {
    return program;
  }

  /** Installs the lock's conda packages as a new {@code prefix}. The tool checks their digests. */
  public void install(Lock lock, Credentials typed, Path prefix, Progress progress)
      throws IOException, InterruptedException {
    link("create", lock, typed, prefix, progress);
  }

  /** The same into a {@code prefix} that has other packages, which stay as they are. */
  public void add(Lock lock, Credentials typed, Path prefix, Progress progress)
      throws IOException, InterruptedException {
    link("install", lock, typed, prefix, progress);
  }

  private void link(String verb, Lock lock, Credentials typed, Path prefix, Progress progress)
      throws IOException, InterruptedException {
    String stage = "Installing " + Sizes.count(lock.conda().size(), "package");
    progress.report(stage, 0);
    JsonNode info = info(Map.of());
    Credentials credentials = typed.plus(settings(info));
    try (Cache.Scratch scratch = cache.scratch();
        PackageCache packages = PackageCache.open(this, cache)) {
      boolean old = OldConda.is(info);
      Lock conda =
          old
              ? OldConda.withoutSha256(lock)
              : Lock.of(lock.platform(), lock.conda(), List.of(), Map.of());
      // conda finds a package in its cache by the very URL that is noted there, without secrets.
      Set<String> atHand =
          isConda()
              ? PackageCache.unpacked(PackageCache.folders(info), lock, credentials)
              : Set.of();
      Path list =
          Files.writeString(
              scratch.folder.resolve("explicit.txt"),
              ExplicitList.write(
                  conda.withUrls(url -> atHand.contains(url) ? url : credentials.forDownload(url)),
                  ""));
      // Not --quiet, which keeps micromamba from saying why it failed.
      List<String> create =
          List.of(verb, "--yes", "--prefix", prefix.toString(), "--file", list.toString());
      Map<String, String> extra = new HashMap<>(packages.variables);
      if (!lock.platform().equals(Platforms.host())) {
        Path guard =
            Files.writeString(
                scratch.folder.resolve("run_nothing.sh"),
                Resources.text(CondaTool.class, "run_nothing.sh"));
        extra.putAll(
            Map.of(
                "CONDA_SUBDIR",
                lock.platform(),
                "MAMBA_COMPILE_PYC",
                "false",
                "BASH_ENV",
                guard.toString(),
                EnvsparkVariables.Internal.FOREIGN_PREFIX,
                prefix.toString()));
      }
      if (old) {
        List<String> download = new ArrayList<>(create);
        download.add("--download-only");
        check(command(download, extra).run(), credentials);
        OldConda.checkDownloads(lock, PackageCache.folders(info(packages.variables)));
      }
      check(
          command(create, extra)
              .onTick(() -> progress.report(stage, linked(prefix) / (double) lock.conda().size()))
              .run(),
          credentials);
      StoredSecrets secrets = new StoredSecrets(credentials);
      secrets.removeCondas(prefix);
      secrets.removeFromDownloads(lock, prefix, PackageCache.folders(info));
    }
  }

  private void check(Command.Result install, Credentials credentials) {
    if (install.exit != 0) {
      throw new EnvsparkException(
          name()
              + " could not install the environment. Check the network, the disk and the lock's digests.\n"
              + credentials.redactOutput(install.tail()));
    }
  }

  /** The tool's settings as text. It does not apply their credentials to a list of URLs itself. */
  private String settings(JsonNode info) throws IOException {
    StringBuilder text = new StringBuilder();
    variables.forEach(
        (name, value) ->
            text.append(name.matches("(CONDA|MAMBA)_.*CHANNEL.*") ? value + "\n" : ""));

    for (JsonNode file :
        info.path(info.has("config_files") ? "config_files" : "populated config files")) {
      if (Files.isRegularFile(Path.of(file.asText()))) {
        text.append(Files.readString(Path.of(file.asText()), ISO_8859_1)).append('\n');
      }
    }
    return text.toString();
  }

  /**
   * The URLs of these {@code channels} under the user's settings, which add their own unless told
   * not to.
   */
  public Set<String> channelUrls(List<String> channels) throws IOException, InterruptedException {
    List<String> named =
        channels.stream().filter(name -> !name.equals("nodefaults")).collect(toList());
    // The tool lists these first, and then those of its settings.
    List<String> urls =
        Json.strings(
            info(named.isEmpty() ? Map.of() : Map.of("CONDA_CHANNELS", String.join(",", named)))
                .path("channels"));
    Set<String> allowed =
        urls.stream()
            .map(CondaTool::withoutPlatform)
            .distinct()
            .limit(channels.contains("nodefaults") ? named.size() : urls.size())
            .collect(toCollection(HashSet::new));
    if (!channels.contains("nodefaults")) {
      Json.strings(info(Map.of()).path("channels"))
          .forEach(url -> allowed.add(withoutPlatform(url)));
    }
    return allowed;
  }

  private static String withoutPlatform(String url) {
    return url.replaceFirst("/[\\w-]+/?$", "");
  }

  JsonNode info(Map<String, String> extra) throws IOException, InterruptedException {
    return json(command(List.of("info", "--json"), extra).run());
  }

  /** How long the tool may go without getting anywhere. */
  public Duration patience() {
    String seconds = variables.getOrDefault(EnvsparkVariables.TIMEOUT, "600");
    if (!seconds.matches("[1-9]\\d{0,6}")) {
      throw new EnvsparkException(
          EnvsparkVariables.TIMEOUT + " is '" + seconds + "'. Give a number of seconds.");
    }
    return Duration.ofSeconds(Long.parseLong(seconds));
  }

  public Optional<String> variable(String name) {
    return Optional.ofNullable(variables.get(name));
  }

  private static int linked(Path prefix) {
    String[] records =
        prefix.resolve("conda-meta").toFile().list((folder, name) -> name.endsWith(".json"));
    return records == null ? 0 : records.length;
  }

  String name() {
    return program.getFileName().toString();
  }

  /** mamba 1 was a front end to conda; mamba 2 is micromamba's twin. Only the former is Python. */
  public boolean isConda() throws IOException {
    try (InputStream in = Files.newInputStream(program)) {
      String start = new String(in.readNBytes(4096), ISO_8859_1);
      return !name().contains("mamba") || (start.startsWith("#!") && start.contains("import "));
    }
  }

  public Command command(List<String> arguments, Map<String, String> extra) {
    Map<String, String> all = new HashMap<>(variables);
    // The cache's prefixes are ours: they stay out of 'conda env list', and hold only their lock.
    all.put("CONDA_REGISTER_ENVS", "false");
    all.put("MAMBA_REGISTER_ENVS", "false");
    all.put("CONDA_NOTIFY_OUTDATED_CONDA", "false");
    // Such links would break when the package cache is cleaned.
    for (String name :
        List.of(
            "CONDA_ALWAYS_SOFTLINK",
            "CONDA_ALLOW_SOFTLINKS",
            "MAMBA_ALWAYS_SOFTLINK",
            "MAMBA_ALLOW_SOFTLINKS")) {
      all.put(name, "false");
    }

    all.keySet().removeAll(List.of("PYTHONPATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX"));
    all.putAll(extra);
    List<String> line = new ArrayList<>(List.of(program.toString()));
    line.addAll(arguments);
    if (arguments.get(0).equals("create") && !name().contains("mamba")) {
      line.add("--no-default-packages");
    }
    return new Command(line, all);
  }

  /** The JSON object that a run printed, or a missing node. */
  public static JsonNode json(Command.Result result) {
    try {
      return new ObjectMapper()
          .readTree(result.out.substring(Math.max(0, result.out.indexOf('{'))));
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }
}
