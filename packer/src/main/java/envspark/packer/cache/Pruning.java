package envspark.packer.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import envspark.packer.support.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * Lists the cache and removes from it. Solved locks are tiny and never removed, so a spec resolves
 * to the same lock afterwards.
 */
public final class Pruning {
  private static final String DEFAULT_BOUND = "30G";

  private Pruning() {}

  /** What can be removed, the longest unused first. */
  public static List<Item> list(Cache cache) throws IOException {
    // A running sandbox has handed out its Spark's path, and no process holds that.
    Path pin = cache.path(CacheLayout.SANDBOX).resolve("spark-home");
    Path pinned = Path.of(Files.exists(pin) ? Files.readString(pin) : "/");
    List<Item> items = new ArrayList<>();
    for (CacheLayout kind : CacheLayout.values()) {
      if (!kind.isPruned) {
        continue;
      }
      for (Path entry : cache.entries(kind)) {
        try {
          items.add(
              new Item(kind.fileName, entry, cache.isUsed(entry) || pinned.startsWith(entry)));
        } catch (NoSuchFileException removedMeanwhile) {
          // By another process's pruning.
        }
      }
    }
    items.sort(Comparator.comparing(item -> item.lastUse));
    return items;
  }

  /**
   * Removes the longest unused until {@code keptBytes} remain, sparing all used after {@code
   * since}.
   */
  public static List<Item> prune(Cache cache, long keptBytes, Instant since) throws IOException {
    List<Item> items = list(cache);
    long total = items.stream().mapToLong(item -> item.bytes).sum();
    List<Item> removed = new ArrayList<>();
    for (Item item : items) {
      if ((total > keptBytes || keptBytes == 0)
          && !item.inUse
          && item.lastUse.isBefore(since)
          && cache.removeIfUnused(item.path)) {
        total -= item.bytes;
        removed.add(item);
      }
    }
    return removed;
  }

  /** Holds the cache to {@link EnvsparkVariables#CACHE_MAX}. */
  public static void bound(Cache cache, Map<String, String> variables) throws IOException {
    for (Path entry : cache.entries(CacheLayout.ENVS)) {
      // What a process that was killed left half-built.
      if (!Files.exists(entry.resolve("source"))) {
        cache.removeIfUnused(entry);
      }
    }
    prune(
        cache,
        Sizes.parse(
            EnvsparkVariables.CACHE_MAX,
            variables.getOrDefault(EnvsparkVariables.CACHE_MAX, DEFAULT_BOUND)),
        Instant.now());
  }

  /** One entry of the cache. */
  public static final class Item {
    /** The {@link CacheLayout#fileName} of the folder that it lies in. */
    public final String kind;

    public final Path path;
    public final long bytes;
    public final Instant lastUse;
    public final String source;
    public final boolean inUse;

    private Item(String kind, Path path, boolean inUse) throws IOException {
      this.kind = kind;
      this.path = path;
      this.inUse = inUse;
      this.lastUse = Files.getLastModifiedTime(path).toInstant();
      this.source = read(path.resolve("source"));
      // A prefix has too many files to add up each time, so its size is noted when it is built.
      String prefix = read(path.resolve("size"));
      this.bytes =
          (prefix.matches("\\d{1,18}") ? Long.parseLong(prefix) : 0)
              + Folders.list(path).stream().mapToLong(file -> file.toFile().length()).sum();
    }

    private static String read(Path file) throws IOException {
      return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
    }
  }
}
