package envspark.packer;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.packer.archive.Listing;
import envspark.packer.archive.Packer;
import envspark.packer.cache.Pruning;
import envspark.packer.cache.Slot;
import envspark.packer.contents.Filter;
import envspark.packer.contents.PackOptions;
import envspark.packer.install.ForeignPrefix;
import envspark.packer.model.Change;
import envspark.packer.model.Platforms;
import envspark.packer.model.RPackage;
import envspark.packer.prefix.InstalledPackage;
import envspark.packer.prefix.OpenPrefix;
import envspark.packer.prefix.PackageFiles;
import envspark.packer.project.ProjectModules;
import envspark.packer.solve.Resolution;
import envspark.packer.support.Credentials;
import envspark.packer.support.Progress;
import envspark.packer.support.SourceTree;
import envspark.packer.tool.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import org.apache.commons.io.IOUtils;

/** An environment that is ready on this machine. Pruning spares it until it is closed. */
public final class Environment implements OpenPrefix {
  /** Spark ships its own pyspark to executors, and that one must be the one they use. */
  private static final Filter NO_PYSPARK = Filter.exclude("lib/python*/site-packages/pyspark/*");

  private final Slot slot;
  private final Path prefix;
  private final Source source;
  private final Optional<Resolution> resolution;
  private final Tools tools;

  /** Makes the prefix, if it is the cache's. */
  private final Optional<Slot.Builder> builder;

  private final Archives archives;
  private volatile boolean built;

  /** Where the nodes have another platform, and this is the driver's. */
  private Optional<Environment> nodes = Optional.empty();

  @GuardedBy("this")
  private List<Path> parts = List.of();

  Environment(
      Slot slot,
      Path prefix,
      Source source,
      Optional<Resolution> resolution,
      Tools tools,
      Optional<Slot.Builder> builder) {
    this.slot = slot;
    this.prefix = prefix;
    this.source = source;
    this.resolution = resolution;
    this.tools = tools;
    this.builder = builder;
    this.built = slot.wasBuilt();
    archives = new Archives(tools.cache, slot, this, "slim " + source.slim());
  }

  /**
   * Opens the cache's prefix with this {@code hash}, which the {@code builder} makes if need be.
   */
  static Environment cached(
      String hash,
      Source source,
      Optional<Resolution> resolution,
      Tools tools,
      Slot.Builder builder,
      Progress progress)
      throws IOException, InterruptedException {
    // A notebook that names its own environment again stays where it is, with all that it wrote.
    Optional<Environment> same =
        source.running().filter(running -> running.isCached() && running.slot.hash.equals(hash));
    Slot slot =
        same.isPresent()
            ? same.get().slot.share()
            : Slot.withPrefix(tools.cache, hash, builder, progress);
    try {
      slot.touch(source.label());
      if (slot.wasBuilt()) {
        Pruning.bound(tools.cache, tools.variables);
      }
    } catch (IOException | RuntimeException e) {
      slot.close();
      throw e;
    }
    return new Environment(
        slot, slot.prefix(), source.withoutRunning(), resolution, tools, Optional.of(builder));
  }

  static PackOptions.Builder packOptions(Source source) {
    boolean ready = source.kind() == Source.Kind.ARCHIVE;
    return PackOptions.builder()
        .filters(List.of(NO_PYSPARK))
        // An archive's maker, and the scripts of a lock's packages, left files out on purpose.
        .ignoreMissingFiles(ready || source.isDefinition())
        .ignoreEditablePackages(ready || !source.code().isEmpty());
  }

  Environment withNodes(Environment theirs) {
    nodes = Optional.of(theirs);
    return this;
  }

  /**
   * What executors get, and what a lock file holds: this one, unless the nodes have another
   * platform.
   */
  public Environment forNodes() {
    return nodes.orElse(this);
  }

  /** The nodes' platform. */
  public String platform() {
    return source.platform();
  }

  /** The hash of the executors' environment. */
  public String hash() {
    return forNodes().slot.hash;
  }

  /** What the user has yet to hear of its solve and its install. */
  public List<String> takeNotes() throws IOException {
    Environment shipped = forNodes();
    List<String> notes =
        new ArrayList<>(shipped.resolution.map(Resolution::takeNotes).orElse(List.of()));
    Set<String> unrun =
        platform().equals(Platforms.host()) ? Set.of() : ForeignPrefix.unrunScripts(shipped.prefix);
    if (!unrun.isEmpty()) {
      notes.add(
          "these packages have install scripts, which cannot run here for "
              + platform()
              + ", so the nodes lack what those would add: "
              + String.join(", ", unrun));
    }
    return notes;
  }

  @Override
  public Path prefix() {
    return prefix;
  }

  /** Empty for an environment that was installed or packed by someone else. */
  public Optional<Resolution> resolution() {
    return resolution;
  }

  /** Writes the lock file, if the source names one and it has changed. */
  public void record() throws IOException {
    Optional<Resolution> leading = forNodes().resolution;
    if (leading.isPresent()) {
      leading.get().record();
    }
  }

  /** The glibc that it was solved for. Empty for this machine's. */
  public String glibc() {
    return Platforms.glibc(source.glibc(), tools.variables);
  }

  public boolean isSlim() {
    return source.slim();
  }

  /** Whether anything had to be installed or packed since it was asked for. */
  public boolean wasBuilt() {
    return built || forNodes().built;
  }

  /** Whether its prefix had to be made. */
  public boolean wasInstalled() {
    return slot.wasBuilt();
  }

  /** Each package's version, by name. */
  public SortedMap<String, String> packages() throws IOException {
    SortedMap<String, String> packages = InstalledPackage.versions(prefix);
    resolution.ifPresent(
        known -> known.lock.pip().forEach(row -> packages.put(row.name(), row.version())));
    resolution.ifPresent(
        known ->
            known
                .lock
                .r()
                .forEach(row -> packages.put(RPackage.condaName(row.name()), row.version())));
    return packages;
  }

  /**
   * The same environment, opened once more and as it was installed, whatever has happened to this
   * one's files.
   */
  public Environment reopen(Progress progress) throws IOException, InterruptedException {
    Environment again =
        builder.isPresent()
            ? cached(slot.hash, source, resolution, tools, builder.get(), progress)
            : new Environment(
                Slot.withoutPrefix(tools.cache, slot.hash),
                prefix,
                source,
                resolution,
                tools,
                builder);
    try {
      return nodes.isPresent() ? again.withNodes(nodes.get().reopen(progress)) : again;
    } catch (IOException | InterruptedException | RuntimeException e) {
      again.close();
      throw e;
    }
  }

  /** Whether it is the cache's, and nothing has changed it. */
  public boolean isAsInstalled() throws IOException {
    return isCached() && slot.compare().isClean();
  }

  /** The files that were added to a cached prefix, or changed in it. Executors get none of them. */
  public List<Path> writtenFiles() throws IOException {
    return isCached() ? slot.compare().written() : List.of();
  }

  /** A whole {@code .tar.gz} for Spark's executors, packed unless it is there undamaged. */
  public Path archive(Progress progress) throws IOException, InterruptedException {
    return archives.whole(progress);
  }

  /**
   * What executors need: a whole archive, which may be that of an environment near this one, and
   * then the changes that make this one of it.
   */
  public synchronized List<Path> archives(Progress progress)
      throws IOException, InterruptedException {
    if (parts.isEmpty() || !parts.stream().allMatch(Files::exists)) {
      parts = archives.parts(true, progress);
    }
    return parts;
  }

  /** From here on, its {@link #archives} are one whole one. */
  public synchronized void standAlone(Progress progress) throws IOException, InterruptedException {
    parts = archives.parts(false, progress);
  }

  /** What its {@link #archives} come to, once they have been asked for. */
  public Listing listing() throws IOException {
    return archives.listing();
  }

  /**
   * Writes the change that makes this environment of one with the listing {@code before}, and
   * returns its own.
   */
  public Listing packChange(Listing before, Path file, Progress progress)
      throws IOException, InterruptedException {
    return packChange(before, 1, file, progress).orElseThrow();
  }

  Optional<Listing> packChange(Listing before, double share, Path file, Progress progress)
      throws IOException, InterruptedException {
    return packAsInstalled(
        (packer, clean) -> packer.packChange(clean, before, share, file, progress), progress);
  }

  Listing pack(Path file, Progress progress) throws IOException, InterruptedException {
    Listing listing =
        packAsInstalled((packer, clean) -> packer.pack(clean, file, progress).listing, progress);
    Pruning.bound(tools.cache, tools.variables);
    return listing;
  }

  /** A notebook that has the prefix open may have written into it, even while it was packed. */
  private <T> T packAsInstalled(Packing<T> packing, Progress progress)
      throws IOException, InterruptedException {
    built = true;
    Packer packer = new Packer(tools.cache, packOptions(source).slim(source.slim()).build());
    while (true) {
      try (Environment clean = reopen(progress)) {
        T result = packing.pack(packer, clean.prefix);
        if (!isCached() || clean.slot.compare().isClean()) {
          return result;
        }
      }
    }
  }

  /** Names and versions, by which environments are told to be near each other. */
  Set<String> packageIds() throws IOException {
    return packages().entrySet().stream().map(Object::toString).collect(toSet());
  }

  /** The files, relative to the prefix, of the package that a {@code change} is about. */
  public List<String> filesOf(Change change) throws IOException {
    return PackageFiles.of(prefix, change);
  }

  /** Whether the prefix is the cache's, and so stands for a lock or an archive. */
  public boolean isCached() {
    return builder.isPresent();
  }

  /** Where the project's own code is, as the user edits it. */
  public Set<Path> codeSources() throws IOException {
    Set<Path> paths = new LinkedHashSet<>(source.code());
    resolution.ifPresent(known -> paths.addAll(known.editable));
    for (Path project : unbuiltProjects()) {
      paths.addAll(ProjectModules.of(project));
    }
    return paths;
  }

  private List<Path> unbuiltProjects() {
    return resolution.stream()
        .flatMap(
            known -> known.projects.stream().filter(folder -> !known.editable.contains(folder)))
        .collect(toList());
  }

  /** Writes the project's own code as zips in {@code folder}, named by their content. */
  public List<Path> code(Path folder, Progress progress) throws IOException, InterruptedException {

    List<Path> zips = new ArrayList<>();
    try (Tools.Toolbox toolbox = tools.toolbox(progress)) {
      for (Path path : codeSources()) {
        boolean project = SourceTree.isProject(path);
        Path built =
            project
                ? toolbox
                    .pip(prefix, Platforms.host(), new Credentials(List.of(), tools.variables))
                    .wheel(path, progress)
                : path;
        zips.add(CodeZip.write(built, folder));
      }
    }
    for (Path project : unbuiltProjects()) {
      SortedMap<String, String> metadata = ProjectModules.metadata(project);
      if (!metadata.isEmpty() && !ProjectModules.mustBeBuilt(project)) {
        zips.add(CodeZip.write(metadata, folder));
      }
    }
    return zips;
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(archives, slot, nodes.orElse(null));
  }

  private interface Packing<T> {
    T pack(Packer packer, Path prefix) throws IOException, InterruptedException;
  }
}
