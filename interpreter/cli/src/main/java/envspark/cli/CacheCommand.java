package envspark.cli;

import static java.util.stream.Collectors.toList;

import envspark.launch.Remedies;
import envspark.launch.cluster.StoreClient;
import envspark.launch.protocol.Replies;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.cache.Pruning;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Sizes;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(description = "Lists or prunes the cache, and the store on HDFS.")
final class CacheCommand {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm").withZone(ZoneId.systemDefault());
  private static final String ROW = "%-14s %9s  %-16s  %s%n";

  /** The folders whose entries mean little to a user, and so share one row. */
  private static final Map<String, String> SUMMED =
      new TreeMap<>(
          Map.of(
              CacheLayout.LAYERS.fileName, "compressed packages, shared by archives",
              CacheLayout.CODE.fileName, "built wheels and R packages, SparkR and Java for nodes",
              CacheLayout.PROGRAMS.fileName, "what envspark exec needs to start a command at once",
              CacheLayout.CLASSES.fileName, "Spark's classes, from which drivers start sooner"));

  @Option(
      names = "--store",
      paramLabel = "PATH",
      scope = CommandLine.ScopeType.INHERIT,
      description =
          "A team's store on HDFS, or off (default: spark.envspark.store, else your own).")
  @Nullable String store;

  @CommandLine.Command(description = "Shows each environment's size, last use and source.")
  void list() throws IOException, InterruptedException {
    List<Pruning.Item> items = Pruning.list(Cache.open(System.getenv()));
    Envspark.OUT.printf(ROW, "ENTRY", "SIZE", "LAST USE", "SOURCE");
    for (Pruning.Item item : items) {
      if (!SUMMED.containsKey(item.kind)) {
        String name = String.format("%.12s", item.path.getFileName());
        Envspark.OUT.printf(
            ROW,
            name,
            Sizes.describe(item.bytes),
            item.inUse ? "in use" : TIME.format(item.lastUse),
            item.source);
      }
    }
    SUMMED.forEach(
        (kind, what) -> {
          List<Pruning.Item> group =
              items.stream().filter(item -> item.kind.equals(kind)).collect(toList());
          if (!group.isEmpty()) {
            Envspark.OUT.printf(
                ROW, kind, size(group), TIME.format(group.get(group.size() - 1).lastUse), what);
          }
        });
    Envspark.OUT.printf("%-14s %9s%n", "total", size(items));
    store(Instant.EPOCH)
        .ifPresent(
            listing ->
                listing.files.forEach(
                    file ->
                        Envspark.OUT.printf(
                            ROW,
                            "store",
                            Sizes.describe(file.bytes),
                            file.inUse ? "in use" : TIME.format(Instant.ofEpochMilli(file.lastUse)),
                            listing.root + "/" + file.name)));
  }

  @CommandLine.Command(
      description = "Removes what no running notebook or job uses. Solved versions are kept.")
  void prune(
      @Option(
              names = "--older-than",
              paramLabel = "DAYS",
              defaultValue = "0",
              description = "Spare what was used since.")
          int days,
      @Option(
              names = "--max-size",
              paramLabel = "SIZE",
              defaultValue = "0",
              description = "Stop at this size, such as 10G.")
          String size)
      throws IOException, InterruptedException {
    if (days < 0) {
      throw new EnvsparkException("--older-than is " + days + ". Give a number of days from 0 up.");
    }
    Cache cache = Cache.open(System.getenv());
    // Taking a scratch folder sweeps away those of processes that died.
    cache.scratch().close();
    Duration spared = Duration.ofDays(days);
    long kept = Sizes.parse("--max-size", size);
    // First, since it needs a Spark, which may itself be pruned. --max-size is for this machine.
    Optional<Replies.StoreListing> store =
        kept > 0 ? Optional.empty() : store(Instant.now().minus(spared));
    // The time is taken again, or what that Spark has just used would be spared.
    List<Pruning.Item> removed = Pruning.prune(cache, kept, Instant.now().minus(spared));
    Envspark.OUT.println(
        "Removed " + size(removed) + "; " + size(Pruning.list(cache)) + " remain.");
    if (store.isPresent()) {
      long bytes =
          store.get().files.stream()
              .filter(file -> file.removed)
              .mapToLong(file -> file.bytes)
              .sum();
      Envspark.OUT.println("Removed " + Sizes.describe(bytes) + " from " + store.get().root + ".");
    }
  }

  private Optional<Replies.StoreListing> store(Instant before)
      throws IOException, InterruptedException {
    try (TerminalProgress progress = new TerminalProgress()) {
      return StoreClient.list(
          store == null ? Map.of() : Map.of(StoreClient.SETTING, store),
          System.getenv(),
          before,
          progress);
    } catch (EnvsparkException e) {
      Envspark.ERR.println(
          "envspark: the store on HDFS is left out. "
              + Remedies.after(String.valueOf(e.getMessage())));
      return Optional.empty();
    }
  }

  private static String size(List<Pruning.Item> items) {
    return Sizes.describe(items.stream().mapToLong(item -> item.bytes).sum());
  }
}
