package envspark.packer.solve;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import envspark.packer.cache.Cache;
import envspark.packer.format.Definition;
import envspark.packer.format.ExplicitList;
import envspark.packer.format.Requirements;
import envspark.packer.model.Additions;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.model.MatchSpecs;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Platforms;
import envspark.packer.model.Spec;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.SourceTree;
import envspark.packer.tool.Pip;
import envspark.packer.tool.RSources;
import envspark.packer.tool.Tools;
import envspark.packer.tool.UnsolvableException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOStream;

/** Solves one spec, unless the cache has the answer for that spec and those held versions. */
final class CachedSolve {
  final SpecKeys keys;
  private final Tools tools;
  private final Spec spec;
  private final Requirements requirements;
  private final List<String> dependencies;
  private final Credentials credentials;
  private final SolveOptions options;
  private final Progress progress;

  /** Empty for this machine's. */
  private final String glibc;

  CachedSolve(
      Tools tools, Spec written, Additions additions, SolveOptions options, Progress progress)
      throws IOException {
    this.tools = tools;
    this.spec = additions.withConda(written);
    this.requirements = Requirements.of(spec, additions);
    this.options = options;
    this.progress = progress;
    dependencies = new ArrayList<>(spec.dependencies());
    if (!requirements.isEmpty()
        && dependencies.stream()
            .map(Spec::packageName)
            .noneMatch(Set.of("python", "pip")::contains)) {
      dependencies.add("pip");
    }
    glibc = Platforms.glibc(options.glibc(), tools.variables);
    keys =
        new SpecKeys(
            spec,
            dependencies,
            requirements,
            options.platform(),
            glibc,
            VirtualPackages.keyParts(tools, glibc));
    List<String> urls = new ArrayList<>(spec.channels());
    urls.addAll(requirements.urls());
    urls.addAll(rUrls());
    spec.dependencies().stream()
        .filter(line -> line.contains("://"))
        .forEach(line -> urls.add(line.replaceFirst("::.*", "")));
    credentials = new Credentials(urls, tools.variables);
  }

  /** What the spec was solved to with nothing held, if it ever was. */
  Optional<Lock> cached() throws IOException {
    String key = requirements.isEmpty() ? keys.conda : keys.whole;
    Optional<Lock> open = read(file(key, Optional.empty(), false)).filter(options.pythons()::fits);
    return open.isPresent() ? open : read(file(key, Optional.empty(), true));
  }

  String platform() {
    return options.platform();
  }

  boolean isMetBy(Lock lock) {
    return dependencies.stream().allMatch(line -> MatchSpecs.isMet(line, lock))
        && options.pythons().fits(lock)
        && (lock.pip().isEmpty() || !requirements.isEmpty());
  }

  List<String> rUrls() {
    return Credentials.urlsIn(String.join("\n", spec.cran()));
  }

  List<String> pipUrls() {
    return requirements.urls();
  }

  /** Where the spec's conda packages can come from, as a lock would have it. */
  Set<String> channelUrls() throws IOException, InterruptedException {
    List<String> channels = new ArrayList<>(spec.channels());
    dependencies.stream()
        .filter(line -> line.contains("::"))
        .forEach(line -> channels.add(line.replaceFirst("(/(noarch|linux-\\w+))?::.*", "")));
    return tools
        .conda()
        .channelUrls(channels.stream().map(credentials::expand).collect(toList()))
        .stream()
        .map(credentials::forLock)
        .collect(toSet());
  }

  Resolution solve(Optional<Held> held) throws IOException, InterruptedException {
    boolean fresh = options.update() || !requirements.upgraded.isEmpty();
    Optional<SpecKeys> heldFor = held.flatMap(versions -> versions.keys);
    if (!fresh
        && heldFor.filter(same -> same.whole.equals(keys.whole)).isPresent()
        && changedSource(held.orElseThrow().lock).isEmpty()) {
      return resolution(held.orElseThrow().lock);
    }
    try (Closeable unused = tools.cache.build(file(keys.conda, held, false), progress)) {
      for (boolean inRange : List.of(false, true)) {
        Optional<Lock> whole =
            fresh || requirements.isEmpty()
                ? Optional.empty()
                : read(file(keys.whole, held, inRange));
        if (whole.filter(options.pythons()::fits).isPresent()
            && changedSource(whole.orElseThrow()).isEmpty()) {
          return resolution(whole.orElseThrow());
        }
      }
      Map<Path, Lock> solved = new HashMap<>();
      Lock lock =
          heldFor.filter(same -> same.conda.equals(keys.conda)).isPresent()
              ? held.orElseThrow().lock.withPip(List.of()).withVariables(Map.of())
              : condaHalf(held, false, solved);
      // The range is not asked for at first, so that a spec has one answer for all Sparks that can
      // run it.
      boolean inRange = false;
      if (!options.pythons().fits(lock)) {
        try {
          lock = condaHalf(held, true, solved);
          inRange = true;
        } catch (UnsolvableException pinned) {
          options.pythons().check(lock);
        }
      }
      if (!requirements.isEmpty()) {
        lock = lock.withPip(solvePip(lock, held));
        solved.put(file(keys.whole, held, inRange), lock);
      }
      return keep(solved, resolution(lock), fresh);
    }
  }

  /** Only when both halves are solved, so that a failure in pip's leaves both as they were. */
  private static Resolution keep(Map<Path, Lock> solved, Resolution resolution, boolean fresh)
      throws IOException {
    IORunnable write =
        () ->
            IOStream.of(solved.entrySet())
                .forEach(
                    entry ->
                        Folders.write(entry.getKey(), ExplicitList.write(entry.getValue(), "")));
    if (fresh) { // It replaces an answer that others have, so it waits until it is in use.
      resolution.cacheUpdates.add(write);
    } else {
      write.run();
    }
    return resolution;
  }

  /** The cache's answer, or else a new one, which is added to those {@code solved}. */
  private Lock condaHalf(Optional<Held> held, boolean inRange, Map<Path, Lock> solved)
      throws IOException, InterruptedException {
    Path file = file(keys.conda, held, inRange);
    Optional<Lock> known = options.update() ? Optional.empty() : read(file);
    if (known.isPresent()) {
      return known.get();
    }
    List<String> wanted = new ArrayList<>(dependencies);
    if (inRange) {
      wanted.add(options.pythons().dependency());
    }
    Lock lock =
        new RChoice(
                spec,
                held.map(versions -> versions.lock.r()).orElse(List.of()),
                new RSources(tools, credentials, progress))
            .solve(wanted, all -> solveConda(all, held));
    solved.put(file, lock);
    return lock;
  }

  private Lock solveConda(List<String> wanted, Optional<Held> held)
      throws IOException, InterruptedException {
    Solver solver = new Solver(tools.conda(), tools.cache, credentials);
    List<CondaPackage> packages =
        Held.keeping(
            held.map(
                    versions ->
                        versions.condaPins(plus(wanted, options.condaLimits()), options.platform()))
                .orElse(Map.of()),
            pins ->
                solver.solve(
                    spec.channels(),
                    wanted,
                    plus(pins, options.condaLimits()),
                    options.platform(),
                    options.glibc(),
                    progress));
    // Tools differ in which of a build's two archive formats, and which digest, they take.
    Map<String, CondaPackage> rows = new HashMap<>();
    held.ifPresent(
        versions -> versions.lock.conda().forEach(row -> rows.put(withoutFormat(row), row)));
    return Lock.of(
        options.platform(),
        packages.stream().map(row -> rows.getOrDefault(withoutFormat(row), row)).collect(toList()),
        List.of(),
        Map.of());
  }

  private static List<String> plus(List<String> lines, List<String> more) {
    return Stream.concat(lines.stream(), more.stream()).collect(toList());
  }

  private static String withoutFormat(CondaPackage row) {
    return row.url().replaceFirst("\\.(conda|tar\\.bz2)$", "");
  }

  /** pip must see which packages conda provides, so they are linked into a scratch prefix. */
  private List<PipPackage> solvePip(Lock conda, Optional<Held> held)
      throws IOException, InterruptedException {

    try (Cache.Scratch scratch = tools.cache.scratch();
        Tools.Toolbox toolbox = tools.toolbox(progress)) {
      Path prefix = scratch.folder.resolve("prefix");
      tools
          .conda()
          .install(
              conda,
              credentials,
              prefix,
              (stage, fraction) -> progress.report("Preparing to resolve pip packages", fraction));
      Pip pip = toolbox.pip(prefix, options.platform(), credentials);
      List<PipPackage> locked = pip.resolveLocked(requirements, glibc, spec.folder(), progress);
      if (!requirements.hasOpen()) {
        return locked;
      }
      return Held.keeping(
          held.map(versions -> versions.pipPins(requirements)).orElse(Map.of()),
          pins ->
              pip.resolve(
                  requirements,
                  locked,
                  plus(pins, options.pipLimits()),
                  glibc,
                  spec.folder(),
                  progress));
    }
  }

  /** A local pip source that is no longer what the lock says. */
  static Optional<Path> changedSource(Lock lock) throws IOException {
    for (PipPackage row : lock.pip()) {
      Optional<Path> path = row.localPath().filter(Files::exists);
      if (path.isPresent() && !SourceTree.digest(path.get()).equals(row.sha256())) {
        return path;
      }
    }
    return Optional.empty();
  }

  Resolution resolution(Lock lock) {
    List<Path> editable =
        requirements.projects.stream()
            .filter(project -> project.editable)
            .map(project -> project.path)
            .collect(toList());
    return new Resolution(
        lock.withVariables(spec.variables()),
        keys,
        credentials,
        requirements.indexOptions(),
        editable);
  }

  /**
   * Held versions, limits and a range of Pythons are inputs of a solve, so they are part of its
   * key.
   */
  private Path file(String key, Optional<Held> held, boolean inRange) throws IOException {
    List<String> inputs = new ArrayList<>(List.of(key));
    held.ifPresent(versions -> inputs.add(versions.lock.hash()));
    inputs.addAll(options.condaLimits());
    options.pipLimits().forEach(line -> inputs.add("pip " + line));
    if (inRange) {
      inputs.add(options.pythons().dependency());
    }
    return tools
        .cache
        .folder("specs")
        .resolve((inputs.size() == 1 ? key : Digests.key(inputs)) + ".lock");
  }

  private Optional<Lock> read(Path file) throws IOException {
    return Files.exists(file)
        ? Definition.readOwnLock(file, options.platform()).lock
        : Optional.empty();
  }
}
