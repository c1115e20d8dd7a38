package envspark.packer;

import envspark.packer.archive.Filter;
import envspark.packer.archive.PackOptions;
import envspark.packer.archive.Packer;
import envspark.packer.cache.Cache;
import envspark.packer.conda.InstalledPackage;
import envspark.packer.support.Digests;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;

/** An environment that is ready on this machine. Pruning spares it until it is closed. */
public final class Environment implements Closeable {
  /** Spark ships its own pyspark to executors, and that one must be the one they use. */
  private static final List<Filter> FOR_SPARK =
      List.of(Filter.exclude("lib/python*/site-packages/pyspark/*"));

  private final Slot slot;
  private final Cache cache;
  private volatile boolean built;

  Environment(Slot slot, Cache cache, boolean built) {
    this.slot = slot;
    this.cache = cache;
    this.built = built;
  }

  public String hash() {
    return slot.hash;
  }

  public Path prefix() {
    return slot.prefix();
  }

  /** Whether anything had to be installed or packed since it was asked for. */
  public boolean wasBuilt() {
    return built;
  }

  /** Each conda package's version, by name. */
  public SortedMap<String, String> packages() throws IOException {
    return InstalledPackage.versions(prefix());
  }

  /** The {@code .tar.gz} for Spark's executors, packed on first use. */
  public Path archive(Progress progress) throws IOException, InterruptedException {
    PackOptions options = PackOptions.builder().filters(FOR_SPARK).build();
    String name =
        Digests.key(List.of(hash(), Packer.FORMAT_VERSION, options.filters().toString()))
            + ".tar.gz";
    return slot.ensureArchive(
        name,
        draft -> {
          built = true;
          new Packer(cache, options).pack(prefix(), draft, progress);
        },
        progress);
  }

  @Override
  public void close() throws IOException {
    slot.close();
  }
}
