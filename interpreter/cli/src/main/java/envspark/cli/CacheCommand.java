package envspark.cli;

import static java.util.stream.Collectors.toList;

import envspark.packer.cache.Cache;
import envspark.packer.cache.Pruning;
import envspark.packer.support.Sizes;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(description = "Lists or prunes the cache.")
final class CacheCommand {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm").withZone(ZoneId.systemDefault());
  private static final String ROW = "%-14s %9s  %-16s  %s%n";

  @CommandLine.Command(description = "Shows each environment's size, last use and source.")
  void list() throws IOException {
    List<Pruning.Item> items = Pruning.list(Cache.open(System.getenv()));
    Envspark.OUT.printf(ROW, "ENTRY", "SIZE", "LAST USE", "SOURCE");
    for (Pruning.Item item : items) {
      if (item.kind.equals("envs") || item.kind.equals("downloads")) {
        String name = String.format("%.12s", item.path.getFileName());
        Envspark.OUT.printf(
            ROW,
            name,
            Sizes.describe(item.bytes),
            item.inUse ? "in use" : TIME.format(item.lastUse),
            item.source);
      }
    }
    Map<String, String> shared =
        new TreeMap<>(
            Map.of(
                "layers",
                "compressed packages, shared by archives",
                "code",
                "wheels of local projects"));
    shared.forEach(
        (kind, what) -> {
          List<Pruning.Item> group =
              items.stream().filter(item -> item.kind.equals(kind)).collect(toList());
          if (!group.isEmpty()) {
            Envspark.OUT.printf(
                ROW, kind, size(group), TIME.format(group.get(group.size() - 1).lastUse), what);
          }
        });
    Envspark.OUT.printf("%-14s %9s%n", "total", size(items));
  }

  @CommandLine.Command(
      description = "Removes what no running notebook or job uses. Specs keep their locks.")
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
    Cache cache = Cache.open(System.getenv());
    // Taking a scratch folder sweeps away those of processes that died.
    cache.scratch().close();
    List<Pruning.Item> removed =
        Pruning.prune(
            cache, Sizes.parse("--max-size", size), Instant.now().minus(Duration.ofDays(days)));
    Envspark.OUT.println(
        "Removed " + size(removed) + "; " + size(Pruning.list(cache)) + " remain.");
  }

  private static String size(List<Pruning.Item> items) {
    return Sizes.describe(items.stream().mapToLong(item -> item.bytes).sum());
  }
}
