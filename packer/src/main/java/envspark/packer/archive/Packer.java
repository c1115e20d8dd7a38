package envspark.packer.archive;

import static java.util.stream.Collectors.joining;

import envspark.packer.cache.Cache;
import envspark.packer.contents.Entry;
import envspark.packer.contents.EntrySink;
import envspark.packer.contents.Inventory;
import envspark.packer.contents.PackOptions;
import envspark.packer.contents.PrefixText;
import envspark.packer.prefix.InstalledPackage;
import envspark.packer.relocate.Relocator;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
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
    PrefixText prefixText = prefixText(prefix);
    Path real = prefix.toRealPath();
    if (Folders.parent(output).toRealPath().startsWith(real)) {
      throw new EnvsparkException(
          "The archive "
              + output
              + " would lie in the environment that it holds. Write it elsewhere.");
    }
    ExecutorService pool = pool();
    Path draft = Folders.aside(output);
    try {
      Inventory inventory = Inventory.of(real, prefixText, options, pool);
      Set<String> stranded = new ConcurrentSkipListSet<>();
      Result result =
          write(inventory, relocators(inventory, prefixText, stranded::add), pool, draft, progress);
      Folders.replace(draft, output);
      if (!stranded.isEmpty()) {
        progress.warn(describe(stranded, real));
      }
      return result;
    } finally {
      pool.shutdownNow();
      Files.deleteIfExists(draft);
    }
  }

  private static String describe(Set<String> stranded, Path prefix) {
    return "these binary files hold the path "
        + prefix
        + " in a way that cannot be rewritten, so they will look there on other machines too: "
        + stranded.stream().limit(MOST_NAMED).collect(joining(", "))
        + (stranded.size() > MOST_NAMED ? " and " + (stranded.size() - MOST_NAMED) + " more" : "")
        + ". Have them take the path from CONDA_PREFIX when they run"
        + (prefix.toString().length() < PrefixText.NEUTRAL.length()
            ? ", or build them in an environment with a longer path."
            : ".");
  }

  /** A key for what the prefix would pack to, less the caches that programs keep in it. */
  public String fingerprint(Path prefix) throws IOException, InterruptedException {
    PrefixText prefixText = prefixText(prefix);
    ExecutorService pool = pool();
    try {
      Inventory inventory = Inventory.of(prefix.toRealPath(), prefixText, options, pool);
      Supplier<Relocator> relocators = relocators(inventory, prefixText, name -> {});
      List<Future<String>> layers = new ArrayList<>();
      for (List<Entry> layer : inventory.layers()) {
        layer.removeIf(
            entry -> entry.name.contains("__pycache__") || entry.name.startsWith("var/cache/"));
        if (!layer.isEmpty()) {
          layers.add(pool.submit(() -> Fingerprint.of(layer, relocators.get())));
        }
      }
      List<String> parts = new ArrayList<>();
      for (Future<String> layer : layers) {
        parts.add(Tasks.await(layer));
      }
      return Digests.key(parts);
    } finally {
      pool.shutdownNow();
    }
  }

  private PrefixText prefixText(Path prefix) throws IOException {
    InstalledPackage.checkIsPrefix(prefix);
    return new PrefixText(
        List.of(prefix.toRealPath().toString(), prefix.toAbsolutePath().normalize().toString()),
        options.destPrefix().orElse(PrefixText.NEUTRAL));
  }

  private ExecutorService pool() {
    return Tasks.pool("pack", Math.min(options.threads(), MOST_THREADS));
  }

  private Supplier<Relocator> relocators(
      Inventory inventory, PrefixText prefix, Consumer<String> stranded) {
    Map<Thread, Relocator> perThread = new ConcurrentHashMap<>();
    return () ->
        perThread.computeIfAbsent(
            Thread.currentThread(), thread -> new Relocator(inventory, prefix, options, stranded));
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
      int compressed =
          new LayeredWriter(cache, options, pool, relocators, meter).write(layers, file);
      return new Result(layers.size(), compressed);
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
    return new Result(layers.size(), layers.size());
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

    private Result(int layers, int compressed) {
      this.layers = layers;
      this.compressed = compressed;
    }
  }
}
