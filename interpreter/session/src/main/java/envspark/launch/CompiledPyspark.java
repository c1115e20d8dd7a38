package envspark.launch;

import envspark.launch.process.Background;
import envspark.launch.process.Payload;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.prefix.Python;
import envspark.packer.support.Digests;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Spark's pyspark.zip with bytecode in it. Python cannot write any into a zip, so it would compile
 * pyspark anew in every worker. Another Python passes over the bytecode and reads the sources.
 */
public final class CompiledPyspark {
  private CompiledPyspark() {}

  /**
   * Empty until it has been made for this Spark and Python, which begins here, in the background.
   * Its lease goes to the {@code holder}.
   */
  public static Optional<Path> find(
      SparkHome spark, Path prefix, Cache cache, Consumer<Closeable> holder)
      throws IOException, InterruptedException {
    Path source = spark.folder.resolve("python/lib/pyspark.zip");
    Optional<Python> python = Python.in(prefix);
    if (python.isEmpty() || !Files.exists(source)) {
      return Optional.empty();
    }
    Path folder =
        cache
            .folder(CacheLayout.CODE)
            .resolve(
                Digests.key(
                    List.of(
                        source.toRealPath().toString(),
                        Files.size(source) + " " + Files.getLastModifiedTime(source),
                        python.get().version)));
    // Tracebacks and activation know Spark's own modules by this name.
    Path zip = folder.resolve("pyspark.zip");
    holder.accept(cache.use(folder));
    if (Files.exists(zip)) {
      Files.setLastModifiedTime(folder, FileTime.from(Instant.now()));
      return Optional.of(zip);
    } else if (Background.claim(
        folder, "pyspark " + spark.version + " for Python " + python.get().version)) {
      Background.start(
          folder,
          "\"$0\" -IB \"$@\"",
          python.get().executable,
          Payload.copy("python/compile_pyspark.py", folder),
          source.toRealPath(),
          zip);
    }
    return Optional.empty();
  }
}
