package envspark.packer.solve;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.format.Definition;
import envspark.packer.format.ExplicitList;
import envspark.packer.format.Requirements;
import envspark.packer.model.Additions;
import envspark.packer.model.Change;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.model.MatchSpecs;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Platforms;
import envspark.packer.model.Spec;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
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
  private static final String ANY_PYTHON = "";

  final SpecKeys keys;
  private final Tools tools;
  private final Spec written;
  private final Additions additions;
  private final Spec spec;
  private final PipSteps steps;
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
    this.written = written;
    this.additions = additions;
    this.spec = additions.withConda(written);
    this.requirements = Requirements.of(spec);
    this.steps = new PipSteps(requirements, additions.pip());
    this.options = options;
    this.progress = progress;
    dependencies = new ArrayList<>(spec.dependencies());
    if (steps.needPip()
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
            steps.history.subList(1, steps.history.size()),
            options.platform(),
            glibc,
            VirtualPackages.keyParts(tools, glibc));
    List<String> urls = new ArrayList<>(spec.channels());
    urls.addAll(steps.urls());
    urls.addAll(rUrls());
    spec.dependencies().stream()
        .filter(line -> line.contains("://"))
        .forEach(line -> urls.add(line.replaceFirst("::.*", "")));
    credentials = new Credentials(urls, tools.variables);
  }

  /** What the spec was solved to with nothing held, if it ever was. */
  Optional<Lock> cached() throws IOException {
    String key = steps.needPip() ? keys.whole : keys.conda;
    Optional<Lock> open = read(file(key, Optional.empty(), ANY_PYTHON));
    if (open.filter(options.pythons()::fits).isPresent()) {
      return open;
    }
    String python =
        steps.needPip() || open.isEmpty()
            ? options.pythons().key()
            : options.pythons().dependency(open.get());
    return read(file(key, Optional.empty(), python));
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
    boolean fresh = options.update() || steps.lookAgain();
    Optional<SpecKeys> heldFor = held.flatMap(versions -> versions.keys);
    if (!fresh
        && heldFor.filter(same -> same.whole.equals(keys.whole)).isPresent()
        && changedSource(held.orElseThrow().lock).isEmpty()) {
      Held same = held.orElseThrow();
      return resolution(
          same.lock,
          same.running.map(known -> known.editable).orElse(requirements.editable()),
          Map.of());
    }
    try (Closeable unused = tools.cache.build(file(keys.conda, held, ANY_PYTHON), progress)) {
      for (String python : List.of(ANY_PYTHON, options.pythons().key())) {
        Optional<Lock> whole =
            fresh || !steps.needPip() || !steps.fitInALock()
                ? Optional.empty()
                : read(file(keys.whole, held, python));
        if (whole.filter(options.pythons()::fits).isPresent()
            && changedSource(whole.orElseThrow()).isEmpty()) {
          return resolution(whole.orElseThrow());
        }
      }
      Map<Path, Lock> solved = new HashMap<>();
      Lock lock =
          heldFor.filter(same -> same.conda.equals(keys.conda)).isPresent()
              ? held.orElseThrow().lock.withPip(List.of()).withVariables(Map.of())
              : condaHalf(held, ANY_PYTHON, solved);
      // The range is not asked for at first, so that a spec has one answer for all Sparks that can
      // run it.
      Optional<Lock> refitted = withFittingPython(lock, held, solved);
      lock = refitted.orElse(lock);
      if (!steps.needPip()) {
        return keep(solved, resolution(lock), fresh);
      }
      PipSolve pip = solvePip(lock, held);
      if (refitted.isEmpty() && options.pythons().fits(lock)) {
        // One of pip's packages may be the one that decides the range.
        refitted = withFittingPython(lock.withPip(pip.rows()), held, solved);
        if (refitted.isPresent()) {
          lock = refitted.get();
          pip = solvePip(lock, held);
        }
      }
      lock = lock.withPip(pip.rows());
      if (pip.notes.isEmpty()) { // Otherwise they are to be heard the next time too.
        solved.put(
            file(keys.whole, held, refitted.isPresent() ? options.pythons().key() : ANY_PYTHON),
            lock);
      }
      Resolution resolution =
          resolution(
              lock,
              steps.all.isEmpty() ? requirements.editable() : List.copyOf(pip.editable.values()),
              pip.editable);
      resolution.notes.addAll(pip.notes);
      return keep(solved, resolution, fresh);
    }
  }

  /**
   * conda's packages solved again, with a Python in the range. Empty if the {@code lock} has one
   * already, or if the spec allows none and the range is only preferred.
   */
  private Optional<Lock> withFittingPython(Lock lock, Optional<Held> held, Map<Path, Lock> solved)
      throws IOException, InterruptedException {
    if (options.pythons().fits(lock)) {
      return Optional.empty();
    }
    try {
      return Optional.of(condaHalf(held, options.pythons().dependency(lock), solved));
    } catch (UnsolvableException pinned) {
      options.pythons().check(lock);
      return Optional.empty();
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
  private Lock condaHalf(Optional<Held> held, String python, Map<Path, Lock> solved)
      throws IOException, InterruptedException {
    Path file = file(keys.conda, held, python);
    Optional<Lock> known = options.update() ? Optional.empty() : read(file);
    if (known.isPresent()) {
      return known.get();
    }
    List<String> wanted = new ArrayList<>(dependencies);
    if (!python.equals(ANY_PYTHON)) {
      wanted.add(python);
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
    List<String> limits = plus(spec.condaConstraints(), options.condaLimits());
    List<String> lastChannels = new ArrayList<>(additions.earlierChannels());
    lastChannels.removeAll(plus(written.channels(), additions.channels()));
    List<CondaPackage> packages =
        Held.keeping(
            held.map(
                    versions ->
                        versions.condaPins(plus(wanted, limits), options.platform(), lastChannels))
                .orElse(Map.of()),
            pins ->
                solver.solve(
                    spec.channels(),
                    wanted,
                    plus(pins, limits),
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
  private PipSolve solvePip(Lock conda, Optional<Held> held)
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
      Optional<Resolution> running = held.flatMap(versions -> versions.running);
      PipSolve solve =
          new PipSolve(
              toolbox.pip(prefix, options.platform(), credentials),
              new Pip.Target(glibc, progress),
              requirements,
              steps,
              options.pipLimits(),
              running.or(options::running));
      Set<String> condas = nowFromConda();
      if (running.isEmpty()
          || !condas.isEmpty()
          || !isBasis(running.get(), conda)
          || !solve.continueFrom(running.get())) {
        Map<String, String> pins = new HashMap<>(held.map(Held::pipPins).orElse(Map.of()));
        pins.keySet().removeAll(condas);
        solve.fromStart(spec.folder(), pins);
      }
      return solve;
    }
  }

  /** The packages that installs have changed, and that an edit has since asked conda for. */
  private Set<String> nowFromConda() throws IOException {
    Additions before = options.running().map(Resolution::additions).orElse(Additions.NONE);
    Set<String> edited = before.isEmpty() ? Set.of() : before.editedIn(SpecRequests.of(written));
    return written.dependencies().stream()
        .map(Additions::condaName)
        .filter(edited::contains)
        .collect(toSet());
  }

  /**
   * Whether the {@code running} pip packages can stay as they are over these {@code conda} ones.
   */
  private boolean isBasis(Resolution running, Lock conda) throws IOException {
    return steps.follow(running)
        && options.pipLimits().isEmpty()
        && running.lock.platform().equals(conda.platform())
        && Change.between(running.lock, conda).stream()
            .noneMatch(
                change ->
                    change.origin() == Change.Origin.CONDA && change.kind() != Change.Kind.ADD)
        && changedSource(running.lock).filter(source -> !steps.nextReads(source)).isEmpty();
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

  Resolution resolution(Lock lock) throws IOException {
    return resolution(lock, requirements.editable(), Map.of());
  }

  /** {@code named} has those of the {@code editable} projects whose names pip has just told. */
  private Resolution resolution(Lock lock, List<Path> editable, Map<String, Path> named)
      throws IOException {
    Lock before = options.running().map(running -> running.lock).orElse(lock);
    return new Resolution(
            lock.withVariables(spec.variables()),
            keys,
            credentials,
            steps.installOptions(),
            editable)
        .after(
            additions.isEmpty()
                ? Additions.NONE
                : additions.done(steps.done(before, lock, named), SpecRequests.of(written)),
            steps.history);
  }

  /**
   * Held versions, limits and a range of Pythons are inputs of a solve, so they are part of its
   * key.
   */
  private Path file(String key, Optional<Held> held, String python) throws IOException {
    List<String> inputs = new ArrayList<>(List.of(key));
    held.ifPresent(versions -> inputs.add(versions.lock.hash()));
    inputs.addAll(options.condaLimits());
    options.pipLimits().forEach(line -> inputs.add("pip " + line));
    if (!python.equals(ANY_PYTHON)) {
      inputs.add(python);
    }
    return tools
        .cache
        .folder(CacheLayout.SPECS)
        .resolve((inputs.size() == 1 ? key : Digests.key(inputs)) + ".lock");
  }

  private Optional<Lock> read(Path file) throws IOException {
    return Files.exists(Inputs.content(file))
        ? Definition.readOwnLock(file, options.platform()).lock
        : Optional.empty();
  }
}
