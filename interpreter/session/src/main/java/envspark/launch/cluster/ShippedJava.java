package envspark.launch.cluster;

import envspark.launch.Site;
import envspark.launch.SparkSettings;
import envspark.launch.process.Payload;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.Zips;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/**
 * The driver's Java as a zip for the nodes, whose own may be too old for a Spark that is not the
 * site's.
 */
public final class ShippedJava {
  public static final String SETTING = "spark.envspark.shipJava";

  /** The folder of this Java in each container. */
  static final String LINK = "envspark-java";

  private static final List<String> HOMES =
      List.of("spark.executorEnv.JAVA_HOME", "spark.yarn.appMasterEnv.JAVA_HOME");

  private ShippedJava() {}

  /** Spark 3 runs on any Java that Hadoop does, and a site's own Spark suits its nodes. */
  static boolean isWanted(SparkSettings settings, Site site) {
    return settings.get(SETTING).isEmpty()
        ? !site.hasOwnSpark()
            && site.spark.isAtLeast(4, 0)
            && HOMES.stream().allMatch(key -> settings.get(key).isEmpty())
        : Boolean.parseBoolean(settings.get(SETTING));
  }

  static void use(SparkSettings settings) {
    HOMES.forEach(key -> settings.put(key, "./" + LINK));
  }

  /**
   * Ships it with an application that has no environment. The zip stays until the result is closed.
   */
  public static Closeable addTo(SparkSettings settings, Site site, Cache cache, Progress progress)
      throws IOException, InterruptedException {
    List<Closeable> leases = new ArrayList<>();
    if (isWanted(settings, site)) {
      settings.append(
          "spark.yarn.dist.archives",
          SparkSettings.uri(pack(site, cache, leases::add, progress)) + "#" + LINK);
      use(settings);
    }
    return () -> IOUtils.close(leases.toArray(new Closeable[0]));
  }

  /** The zip, whose lease goes to the {@code holder}. YARN makes all its files executable. */
  static Path pack(Site site, Cache cache, Consumer<Closeable> holder, Progress progress)
      throws IOException, InterruptedException {
    SortedMap<String, Path> files = runtime(site.java.folder);
    try (Cache.Scratch scratch = cache.scratch()) {
      Path starter = Payload.copy("node_java.sh", scratch.folder);
      List<String> identity = new ArrayList<>(List.of(Digests.ofFile(starter)));
      for (Path file : files.values()) {
        identity.add(file + " " + Files.size(file) + " " + Files.getLastModifiedTime(file));
      }
      files.put("bin/java", starter);
      Path folder = cache.folder(CacheLayout.CODE).resolve(Digests.key(identity));
      Path zip = folder.resolve(folder.getFileName() + ".zip");
      holder.accept(cache.use(folder));
      try (Closeable unused = cache.build(folder, progress)) {
        if (!Files.exists(zip)) {
          progress.report("Packing Java for the nodes", Progress.UNKNOWN);
          Zips.write(files, "", scratch.folder.resolve("java.zip"));
          Files.createDirectories(folder);
          Folders.replace(scratch.folder.resolve("java.zip"), zip);
        }
      }
      Files.setLastModifiedTime(folder, FileTime.from(Instant.now()));
      return zip;
    }
  }

  /**
   * The files of a Java, without a JDK's tools and sources. Links are followed, since distributions
   * keep some files in /etc.
   */
  private static SortedMap<String, Path> runtime(Path home) throws IOException {
    SortedMap<String, Path> files = new TreeMap<>();
    for (String part : List.of("bin/java", "conf", "jre", "lib")) {
      if (Files.exists(home.resolve(part))) {
        try (Stream<Path> all = Files.walk(home.resolve(part), FileVisitOption.FOLLOW_LINKS)) {
          all.filter(file -> Files.isRegularFile(file) && Files.isReadable(file))
              .filter(
                  file ->
                      !file.getFileName().toString().matches("src\\.zip|ct\\.sym|.*\\.password"))
              .forEach(file -> files.put("runtime/" + home.relativize(file), file));
        }
      }
    }
    return files;
  }
}
