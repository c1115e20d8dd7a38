package envspark.packer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.packer.archive.Listing;
import envspark.packer.archive.Packer;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.cache.Slot;
import envspark.packer.prefix.Activation;
import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.commons.io.IOUtils;

/**
 * One environment's archives in the cache: a whole one, or a change to those of an environment that
 * is near it, which HDFS and the nodes are likely to have already.
 */
final class Archives implements Closeable {
  /** Each is one more file for a node to fetch and apply, and one more that must be kept. */
  private static final int MOST_CHANGES = 3;

  /** Of the whole. Beyond this a new base serves later changes better. */
  private static final double LARGEST_CHANGE = 0.25;

  private static final String RECIPE =
      Digests.key(List.of(Packer.FORMAT_VERSION, Activation.digestOfScripts()));
  private static final String PARTS = ".parts";
  private static final String FILES = ".files";

  private final Cache cache;
  private final Slot slot;
  private final Environment environment;
  private final String key;

  /** The slots of the archives that this one builds on. Using them keeps them from pruning too. */
  private final Deque<Slot> bases = new ConcurrentLinkedDeque<>();

  /** {@code variant} tells apart what is packed of one prefix. */
  Archives(Cache cache, Slot slot, Environment environment, String variant) {
    this.cache = cache;
    this.slot = slot;
    this.environment = environment;
    key = Digests.key(List.of(slot.hash, RECIPE, variant));
  }

  Path whole(Progress progress) throws IOException, InterruptedException {
    return slot.ensureArchive(
        key + ".tar.gz", draft -> save(environment.pack(draft, progress)), progress);
  }

  /** A whole archive, and then the changes to apply to it, if it {@code mayBuildOnOthers}. */
  List<Path> parts(boolean mayBuildOnOthers, Progress progress)
      throws IOException, InterruptedException {
    Path file = slot.file(key + PARTS);
    try (Closeable unused = cache.build(file, progress)) {
      Optional<Record> own = Record.read(file).filter(known -> mayBuildOnOthers);
      if (own.isPresent() && hold(own.get())) {
        return own.get().parts;
      }
      Set<String> packages = environment.packageIds();
      Optional<Record> near = mayBuildOnOthers ? nearest(packages) : Optional.empty();
      List<Path> parts =
          near.isPresent() && hold(near.get()) ? changeOf(near.get(), progress) : List.of();
      if (parts.isEmpty()) {
        if (!Files.exists(slot.file(key + FILES))) {
          Files.deleteIfExists(slot.file(key + ".tar.gz"));
        }
        parts = List.of(whole(progress));
      }
      new Record(file, parts, packages).write();
      return parts;
    }
  }

  /** What the {@link #parts} come to. */
  Listing listing() throws IOException {
    return Listing.read(slot.file(key + FILES));
  }

  private void save(Listing listing) throws IOException {
    Files.createDirectories(slot.file(""));
    listing.write(slot.file(key + FILES));
  }

  /** Empty where the change would be too large. */
  private List<Path> changeOf(Record base, Progress progress)
      throws IOException, InterruptedException {
    try (Cache.Scratch scratch = cache.scratch()) {
      Path change = scratch.folder.resolve("change.tar.gz");
      Optional<Listing> listing =
          environment.packChange(Listing.read(base.listing()), LARGEST_CHANGE, change, progress);
      if (listing.isEmpty()) {
        return List.of();
      }
      save(listing.get());
      // The store's pruning reads from the name what the file depends on.
      String name = key + ".on-" + base.key() + ".tar.gz";
      Files.deleteIfExists(slot.file(name));
      List<Path> parts = new ArrayList<>(base.parts);
      parts.add(slot.ensureArchive(name, draft -> Files.move(change, draft), progress));
      return parts;
    }
  }

  /** The packed environment that differs in the fewest packages, if it shares most of them. */
  private Optional<Record> nearest(Set<String> packages) throws IOException {
    List<Record> records = new ArrayList<>();
    for (Path folder : cache.entries(CacheLayout.ENVS)) {
      for (Path file : Folders.list(folder)) {
        if (file.toString().endsWith(PARTS)) {
          Record.read(file).ifPresent(records::add);
        }
      }
    }
    return records.stream()
        .filter(
            other ->
                other.parts.size() <= MOST_CHANGES && other.parts.stream().allMatch(Files::exists))
        // Not one that builds on this environment's own earlier archives.
        .filter(
            other ->
                other.parts.stream()
                    .noneMatch(part -> part.getFileName().toString().startsWith(key)))
        .filter(
            other -> 2 * other.shared(packages) > Math.max(packages.size(), other.packages.size()))
        .min(
            Comparator.<Record>comparingLong(
                    other -> other.packages.size() - 2 * other.shared(packages))
                .thenComparing(other -> other.parts.size()));
  }

  /** Keeps its parts until this is closed, and tells whether they are all undamaged. */
  private boolean hold(Record record) throws IOException, InterruptedException {
    for (Path part : record.parts) {
      Slot owner = Slot.withoutPrefix(cache, Folders.parent(part).getFileName().toString());
      bases.push(owner);
      if (!owner.hasArchive(part.getFileName().toString())) {
        return false;
      }
    }
    return Files.exists(record.listing());
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(bases.toArray(new Closeable[0]));
  }

  /** Three lines: how the archives were made, which they are, and the packages in them. */
  private static final class Record {
    final Path file;
    final List<Path> parts;
    final Set<String> packages;

    Record(Path file, List<Path> parts, Set<String> packages) {
      this.file = file;
      this.parts = parts;
      this.packages = packages;
    }

    static Optional<Record> read(Path file) throws IOException {
      List<String> lines;
      try {
        lines = Files.readAllLines(file, ISO_8859_1);
      } catch (NoSuchFileException neverPackedOrPruned) {
        return Optional.empty();
      }
      if (lines.size() != 3
          || !lines.get(0).equals(RECIPE)
          || !lines.get(1).matches("([\\w-]+/[\\w.-]+ ?)+")) {
        return Optional.empty();
      }
      List<Path> parts =
          Arrays.stream(lines.get(1).split(" "))
              .map(Folders.parent(file)::resolveSibling)
              .collect(toList());
      return Optional.of(
          new Record(file, parts, new HashSet<>(Arrays.asList(lines.get(2).split("/")))));
    }

    void write() throws IOException {
      String names =
          parts.stream()
              .map(part -> Folders.parent(part).getFileName() + "/" + part.getFileName())
              .collect(joining(" "));
      Folders.write(file, RECIPE + "\n" + names + "\n" + String.join("/", packages) + "\n");
    }

    String key() {
      return file.getFileName().toString().replace(PARTS, "");
    }

    Path listing() {
      return file.resolveSibling(key() + FILES);
    }

    long shared(Set<String> others) {
      return others.stream().filter(packages::contains).count();
    }
  }
}
