package envspark.launch;

import envspark.packer.support.Folders;
import envspark.packer.support.SourceTree;
import envspark.packer.support.Zips;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** Where an environment's R, SparkR and sparklyr are. */
public final class RSupport {
  private RSupport() {}

  public static boolean isIn(Path prefix) {
    return Files.exists(prefix.resolve("bin/Rscript"));
  }

  /** The folder of an installed R package. */
  public static Optional<Path> library(Path prefix, String name) {
    return Stream.of("site-library", "library")
        .map(folder -> prefix.resolve("lib/R").resolve(folder).resolve(name))
        .filter(Files::isDirectory)
        .findFirst();
  }

  /** sparklyr's jar for this Spark, if the environment has sparklyr. */
  public static Optional<Path> sparklyrJar(Path prefix, SparkHome spark) {
    // It has one only for each Spark whose interface changed, and 'master' for the newest.
    List<String> names = new ArrayList<>();
    for (int minor = spark.minor; minor >= 0; minor--) {
      names.add(spark.major + "." + minor);
    }
    names.add("master");
    return library(prefix, "sparklyr").stream()
        .flatMap(
            folder ->
                names.stream()
                    .map(
                        name ->
                            folder.resolve("java/sparklyr-" + name + "-" + spark.scala + ".jar")))
        .filter(Files::exists)
        .findFirst();
  }

  /** A SparkR that this Spark has not packed for executors: its own, else the environment's. */
  static Optional<Path> sparkrToAdd(SparkHome spark, Path prefix) {
    return Optional.of(spark.folder.resolve("R/lib/SparkR"))
        .filter(Files::isDirectory)
        .or(() -> library(prefix, "SparkR"))
        .filter(unused -> isIn(prefix) && spark.sparkrZip().isEmpty());
  }

  /** Spark looks for SparkR only in its own folder, which is not ours to write. This mirrors it. */
  static void mirror(Path home, Path sparkr, Path mirror) throws IOException {
    Path lib = Files.createDirectories(mirror.resolve("R/lib"));
    for (Path entry : Folders.list(home)) {
      if (!entry.endsWith("R")) {
        Files.createSymbolicLink(mirror.resolve(entry.getFileName()), entry);
      }
    }
    FileUtils.copyDirectory(sparkr.toFile(), lib.resolve("SparkR").toFile());
    Zips.write(SourceTree.files(sparkr), "SparkR/", lib.resolve("sparkr.zip"));
  }
}
