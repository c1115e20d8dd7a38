package envspark.packer.archive;

import static java.util.stream.Collectors.joining;

import envspark.packer.cache.Cache;
import envspark.packer.contents.Entry;
import envspark.packer.contents.EntrySink;
import envspark.packer.contents.Inventory;
import envspark.packer.contents.PackOptions;
import envspark.packer.contents.PrefixText;
import envspark.packer.prefix.InstalledPackage;
import envspark.packer.prefix.NeutralPrefix;
import envspark.packer.relocate.Relocator;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import envspark.packer.support.UserFiles;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Packs conda prefixes. It only reads the prefix, and the same files give the same bytes. */
public final class Packer {
  /**
   * Part of every archive's and layer's key. Raise it when this code would pack the same files
   * differently; the scripts that it adds count by their content.
   */
  public static final String FORMAT_VERSION = "2";

  static final String STAGE = "Packing";

  /** More would add buffers and no speed: one thread feeds them all. */
  private static final int MOST_THREADS = 32;

  private static final int MOST_NAMED = 20;

  private final Cache cache;
  private final PackOptions options;

  public Packer(Cache cache, PackOptions options) {
    this.cache = cache;
    this.options = options;
  }

  /** Writes {@code output} whole or not at all: a failure leaves an existing file as it was. */
  public Result pack(Path prefix, Path output, Progress progress)
      throws IOException, InterruptedException {
    progress.report(STAGE, 0);
    try (Job job = new Job(prefix)) {
      return job.write(output, progress);
    }
  }

  /**
   * Writes the .tar.gz that change.sh turns an unpacked archive with the listing {@code before}
   * into this prefix's with, unless that is more than a {@code share} of the whole.
   *
   * @return the prefix's listing, if it did
   */
  public Optional<Listing> packChange(
      Path prefix, Listing before, double share, Path output, Progress progress)
      throws IOException, InterruptedException {
    progress.report(STAGE, 0);
    try (Job job = new Job(prefix)) {
      Listing after = job.list();
      Listing.Difference difference = new Listing.Difference(before, after);
      if (difference.share > share) {
        return Optional.empty();
      }
      job.inventory.narrow(
          difference::ships,
          Entry.generated("etc/envspark/removed", 0644, String.join("\0", difference.removed)));
      job.write(output, progress);
      return Optional.of(after);
    }
  }

  /** A key for what the prefix would pack to. */
  public String fingerprint(Path prefix) throws IOException, InterruptedException {
    try (Job job = new Job(prefix)) {
      return job.list().key();
    }
  }

  private static String describe(Set<String> stranded, Path prefix) {
    return "these binary files hold the path "
        + prefix
        + " in a way that cannot be rewritten, so they will look there on other machines too: "
        + stranded.stream().limit(MOST_NAMED).collect(joining(", "))
        + (stranded.size() > MOST_NAMED ? " and " + (stranded.size() - MOST_NAMED) + " more" : "")
        + ". Have them take the path from CONDA_PREFIX when they run"
        + (prefix.toString().length() < NeutralPrefix.PATH.length()
            ? ", or build them in an environment with a longer path."
            : ".");
  }

  /** The reading of one prefix, by a pool of threads. */
  private final class Job implements AutoCloseable {
    private final Path real;
    private final PrefixText text;
    private final ExecutorService pool =
        Tasks.pool("pack", Math.min(options.threads(), MOST_THREADS));
    private final Inventory inventory;

    Job(Path prefix) throws IOException, InterruptedException {
      try {
        InstalledPackage.checkIsPrefix(prefix);
        real = prefix.toRealPath();
        text =
            new PrefixText(
                List.of(real.toString(), prefix.toAbsolutePath().normalize().toString()),
                options.destPrefix().orElse(NeutralPrefix.PATH));
        inventory = Inventory.of(real, text, options, pool);
      } catch (IOException | InterruptedException | RuntimeException e) {
        pool.shutdownNow();
        throw e;
      }
    }

    private Supplier<Relocator> relocators(Consumer<String> stranded) {
      Map<Thread, Relocator> perThread = new ConcurrentHashMap<>();
      return () ->
          perThread.computeIfAbsent(
              Thread.currentThread(), thread -> new Relocator(inventory, text, options, stranded));
    }

    Listing list() throws IOException, InterruptedException {
      Listing listing = new Listing();
      Supplier<Relocator> relocators = relocators(name -> {});
      List<Future<String>> layers = new ArrayList<>();
      for (List<Entry> layer : inventory.layers()) {
        layer.removeIf(entry -> !Listing.covers(entry.name));
        layers.add(pool.submit(() -> Fingerprint.of(layer, relocators.get(), listing)));
      }
      for (Future<String> layer : layers) {
        Tasks.await(layer);
      }
      return listing;
    }

    Result write(Path output, Progress progress) throws IOException, InterruptedException {
      if (Folders.parent(UserFiles.destination(output)).toRealPath().startsWith(real)) {
        throw new EnvsparkException(
            "The archive "
                + output
                + " would lie in the environment that it holds. Write it elsewhere.");
      }
      Set<String> stranded = new ConcurrentSkipListSet<>();
      Result result =
          UserFiles.write(
              output,
              draft ->
                  Packer.this.write(inventory, relocators(stranded::add), pool, draft, progress));
      if (!stranded.isEmpty()) {
        progress.warn(describe(stranded, real));
      }
      return result;
    }

    @Override
    public void close() {
      pool.shutdownNow();
    }
  }

  private Result write(
      Inventory inventory,
      Supplier<Relocator> relocators,
      ExecutorService pool,
      Path file,
      Progress progress)
      throws IOException, InterruptedException {

    List<List<Entry>> layers = inventory.layers();
    if (options.format() == PackOptions.Format.TAR_GZ) {
      Meter meter = new Meter(progress, inventory.entries());
      LayeredWriter writer = new LayeredWriter(cache, options, pool, relocators, meter);
      return new Result(layers.size(), writer.write(layers, file), writer.listing);
    }
    if (options.format() == PackOptions.Format.ZIP) {
      try (ZipStream zip = new ZipStream(file, options)) {
        copy(ZipStream.withoutLinks(inventory.byName()), relocators.get(), zip, progress);
      }
    } else {
      try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 20)) {
        TarStream tar = new TarStream(out, options.namePrefix());
        copy(inventory.byName().values(), relocators.get(), tar, progress);
        tar.endArchive();
      }
    }
    return new Result(layers.size(), layers.size(), new Listing());
  }

  private static void copy(
      Collection<Entry> entries, Relocator relocator, EntrySink sink, Progress progress)
      throws IOException, InterruptedException {
    Meter meter = new Meter(progress, entries);
    for (Entry entry : entries) {
      relocator.copy(entry, sink);
      meter.count(entry);
    }
  }

  /** How much work a pack was. */
  public static final class Result {
    public final int layers;

    /** How many of the layers were not in the cache. */
    public final int compressed;

    /** Empty but for a .tar.gz. */
    public final Listing listing;

    private Result(int layers, int compressed, Listing listing) {
      this.listing = listing;
      this.layers = layers;
      this.compressed = compressed;
    }
  }
}
