package envspark.packer.tool;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.Json;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The conda tool's package cache, for one run of the tool. mamba locks all of it for as long as it
 * installs, and conda lets two installs unpack over each other. So one run at a time uses it as
 * usual. The others only read it, and download what it lacks into a folder of their own.
 */
public final class PackageCache implements Closeable {
  /** What to add to the tool's variables. */
  public final Map<String, String> variables;

  private final Closeable held;

  private PackageCache(Map<String, String> variables, Closeable held) {
    this.variables = variables;
    this.held = held;
  }

  public static PackageCache open(CondaTool tool, Cache cache)
      throws IOException, InterruptedException {
    Optional<Closeable> turn = cache.tryBuild(cache.path(CacheLayout.PACKAGES));
    if (turn.isPresent()) {
      return new PackageCache(Map.of(), turn.get());
    }
    String usual = folders(tool).stream().map(Path::toString).collect(joining(","));
    Cache.Scratch scratch = cache.scratch();
    Path own = Files.createDirectory(scratch.folder.resolve("packages"));
    return new PackageCache(
        Map.of(
            "CONDA_PKGS_DIRS",
            listable(own, scratch) + "," + usual,
            "MAMBA_USE_LOCKFILES",
            "false"),
        scratch);
  }

  /** One with no packages in it, which keeps the channels' indexes from run to run. */
  public static PackageCache empty(Cache cache) throws IOException, InterruptedException {
    Cache.Scratch scratch = cache.scratch();
    return new PackageCache(
        Map.of("CONDA_PKGS_DIRS", listable(cache.folder(CacheLayout.REPODATA), scratch)), scratch);
  }

  public static List<Path> folders(CondaTool tool) throws IOException, InterruptedException {
    return folders(tool.info(Map.of()));
  }

  static List<Path> folders(JsonNode info) {
    return info.path(info.has("pkgs_dirs") ? "pkgs_dirs" : "package cache")
        .valueStream()
        .map(folder -> Path.of(folder.asText()))
        .collect(toList());
  }

  /**
   * The {@code url} and a digest of a package that conda would link from one of these caches, or a
   * missing node.
   */
  public static JsonNode record(List<Path> caches, JsonNode linked) throws IOException {
    String name = linked.path("dist_name").asText();
    String url =
        linked.path("base_url").asText() + "/" + linked.path("platform").asText() + "/" + name;
    for (Path cache : caches) {
      Path unpacked = cache.resolve(name).resolve("info/repodata_record.json");
      JsonNode record =
          Files.isRegularFile(unpacked)
              ? new ObjectMapper().readTree(unpacked.toFile())
              : MissingNode.getInstance();
      // Another channel may have a package of the same name.
      if (!Credentials.strip(record.path("url").asText(url)).startsWith(Credentials.strip(url))) {
        continue;
      }
      for (String extension : List.of(".conda", ".tar.bz2")) {
        Path file = cache.resolve(name + extension);
        if (!record.has("sha256") && Files.isRegularFile(file)) {
          return JsonNodeFactory.instance
              .objectNode()
              .put("url", url + extension)
              .put("sha256", Digests.ofFile(file));
        }
      }
      if (record.has("url")) {
        return record;
      }
    }
    return MissingNode.getInstance();
  }

  /** The URLs of the lock's private packages that conda has unpacked, and noted without secrets. */
  static Set<String> unpacked(List<Path> caches, Lock lock, Credentials credentials)
      throws IOException {
    Set<String> urls = new HashSet<>();
    for (CondaPackage row : lock.conda()) {
      boolean isPrivate =
          !row.url().contains("$") && !credentials.forDownload(row.url()).equals(row.url());
      for (Path cache : isPrivate ? caches : List.<Path>of()) {
        Path file =
            cache
                .resolve(String.join("-", row.name(), row.version(), row.build()))
                .resolve("info/repodata_record.json");
        JsonNode record =
            Files.isRegularFile(file)
                ? Json.MAPPER.readTree(file.toFile())
                : MissingNode.getInstance();
        if (record.path("url").asText().equals(row.url())
            && Stream.of("sha256", "md5")
                .anyMatch(kind -> record.path(kind).asText().equals(row.digest()))) {
          urls.add(row.url());
        }
      }
    }
    return urls;
  }

  /** A link, since the tools split their variable at commas and expand each $ in it. */
  private static String listable(Path folder, Cache.Scratch scratch) throws IOException {
    return Files.createSymbolicLink(scratch.local().resolve("packages"), folder).toString();
  }

  @Override
  public void close() throws IOException {
    held.close();
  }
}
