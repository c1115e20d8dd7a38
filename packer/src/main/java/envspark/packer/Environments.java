package envspark.packer;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import envspark.packer.archive.Packer;
import envspark.packer.cache.Cache;
import envspark.packer.cache.Slot;
import envspark.packer.format.Definition;
import envspark.packer.format.Text;
import envspark.packer.install.ForeignPrefix;
import envspark.packer.install.ForeignR;
import envspark.packer.install.Installer;
import envspark.packer.install.NearInstall;
import envspark.packer.install.ReadyArchive;
import envspark.packer.model.Lock;
import envspark.packer.solve.Resolution;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.tool.NamedPrefixes;
import envspark.packer.tool.StoredSecrets;
import envspark.packer.tool.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/** The way in: resolves sources to locks, and opens their environments from the cache. */
public final class Environments {
  private final Map<String, String> variables;
  private final Cache cache;
  private final Tools tools;

  /** The process {@code variables} say where the cache and the conda tool are. */
  public Environments(Map<String, String> variables) throws IOException {
    this.variables = Map.copyOf(variables);
    this.cache = Cache.open(variables);
    this.tools = new Tools(this.variables, cache, this::tool);
    StoredSecrets.removeFrom(cache);
  }

  public Cache cache() {
    return cache;
  }

  /** Reads an environment file, and solves it if it is a spec that has no lock yet. */
  public Resolution resolve(Source source, Progress progress)
      throws IOException, InterruptedException {
    Resolution resolution = resolve(source, Optional.empty(), progress);
    resolution.record();
    return resolution;
  }

  /**
   * Writes the source's lock to {@code file}. The versions of a lock that is there are kept if they
   * can be.
   */
  public Resolution lock(Source source, Path file, Progress progress)
      throws IOException, InterruptedException {
    if (!Files.isDirectory(Folders.parent(file))) {
      throw new NoSuchFileException(Folders.parent(file).toString());
    }
    if (Files.exists(file) && Files.size(file) > 0) {
      Definition.checkIsExplicit(Text.of(file));
    }
    Resolution resolution = resolve(source, Optional.of(file), progress);
    resolution.record();
    if (!resolution.isSolved()) {
      resolution.write(file);
    }
    return resolution;
  }

  private Resolution resolve(Source source, Optional<Path> output, Progress progress)
      throws IOException, InterruptedException {
    return new SourceResolver(tools, source, progress).resolve(output);
  }

  /** Makes the source's environment ready unless it is cached, and keeps it until it is closed. */
  public Environment open(Source source, Progress progress)
      throws IOException, InterruptedException {
    Environment environment = prepare(source, progress);
    try {
      environment.record();
    } catch (IOException e) {
      environment.close();
      throw e;
    }
    return environment;
  }

  /** As {@link #open}, but writes no lock file until {@link Environment#record}. */
  public Environment prepare(Source source, Progress progress)
      throws IOException, InterruptedException {
    if (source.isDefinition()) {
      Resolution resolution = resolve(source, Optional.empty(), progress);
      source.pythons().check(resolution.lock);
      ForeignPrefix.check(resolution.lock);
      if (resolution.driver().isEmpty()) {
        return installed(resolution, source, progress);
      }
      Environment nodes = installed(resolution, source.forNodes(), progress);
      try {
        return installed(resolution.driver().get(), source, progress).withNodes(nodes);
      } catch (IOException | InterruptedException | RuntimeException e) {
        nodes.close();
        throw e;
      }
    }
    source.refuseAdditions();
    Path path =
        source.kind() == Source.Kind.NAME
            ? NamedPrefixes.find(source.value(), variables, cache)
            : Path.of(source.value());
    progress.report("Reading " + path, Progress.UNKNOWN);
    if (source.kind() == Source.Kind.ARCHIVE) {
      String hash = Digests.key(List.of("archive", Digests.ofFile(path)));
      return build(
          hash,
          source,
          Optional.empty(),
          prefix -> {
            ReadyArchive.install(path, prefix, variables, progress);
            StoredSecrets.removeFrom(prefix);
          },
          progress);
    }
    Optional<ForeignR> r = ForeignR.in(path);
    if (r.isPresent()) {
      return build(
          r.get().hash(),
          source,
          Optional.empty(),
          prefix -> r.get().install(prefix, progress),
          progress);
    }
    // The user may have changed it since last time, so it is known by its content.
    String hash = new Packer(cache, Environment.packOptions(source).build()).fingerprint(path);
    Slot slot = Slot.withoutPrefix(cache, hash);
    slot.touch(source.label());
    return new Environment(
        slot, path, source.withoutRunning(), Optional.empty(), tools, Optional.empty());
  }

  private Environment installed(Resolution resolution, Source source, Progress progress)
      throws IOException, InterruptedException {
    // For the first build alone: by a later one the running environment may be gone.
    AtomicReference<Optional<Environment>> running = new AtomicReference<>(source.running());
    try {
      return build(
          resolution.lock.hash(),
          source,
          Optional.of(resolution),
          prefix -> install(resolution, requireNonNull(running.get()), prefix, progress),
          progress);
    } finally {
      running.set(Optional.empty());
    }
  }

  private void install(
      Resolution resolution, Optional<Environment> running, Path prefix, Progress progress)
      throws IOException, InterruptedException {
    Optional<Lock> near = running.flatMap(Environment::resolution).map(known -> known.lock);
    if (near.isPresent()
        && running.get().isAsInstalled()
        && new NearInstall(running.get().prefix(), near.get(), resolution.lock)
            .install(tools, resolution.credentials, resolution.pipOptions, prefix, progress)) {
      return;
    }
    Folders.delete(prefix);
    Installer.install(
        tools, resolution.lock, resolution.credentials, resolution.pipOptions, prefix, progress);
  }

  /** An environment for envspark's own needs, apart so that the user's lock never changes. */
  public Environment tool(String what, List<String> dependencies, Progress progress)
      throws IOException, InterruptedException {
    String channel = variables.getOrDefault(EnvsparkVariables.TOOL_CHANNEL, "conda-forge");
    String spec =
        new ObjectMapper()
            .writeValueAsString(
                Map.of("channels", List.of(channel, "nodefaults"), "dependencies", dependencies));
    try {
      return open(
          Source.text(spec, cache.root()).label(what + ", for envspark").build(),
          (stage, fraction) ->
              progress.report(
                  "Fetching " + what + " for envspark, as the environment has none: " + stage,
                  fraction));
    } catch (EnvsparkException e) {
      throw new EnvsparkException(
          what
              + ", which envspark brings itself, could not be installed. If "
              + channel
              + " is out of reach, add it to the environment, or set "
              + EnvsparkVariables.TOOL_CHANNEL
              + ".\n"
              + e.getMessage(),
          e);
    }
  }

  private Environment build(
      String hash,
      Source source,
      Optional<Resolution> resolution,
      Slot.Builder builder,
      Progress progress)
      throws IOException, InterruptedException {
    return Environment.cached(hash, source, resolution, tools, builder, progress);
  }
}
