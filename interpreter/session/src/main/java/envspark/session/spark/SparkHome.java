package envspark.session.spark;

import static java.util.stream.Collectors.toList;

import envspark.packer.Environment;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The Spark in use: {@code SPARK_HOME}, else the environment's pyspark, else a cached one. */
public final class SparkHome implements Closeable {
  private static final Pattern CORE_JAR = Pattern.compile("spark-core_[\\d.]+-(.+)\\.jar");

  public final Path folder;
  public final String version;
  private final Closeable lease;

  private SparkHome(Path folder, Closeable lease) throws IOException {
    this.folder = folder;
    this.lease = lease;
    this.version =
        version(folder)
            .orElseThrow(
                () ->
                    new EnvsparkException(
                        "SPARK_HOME is "
                            + folder
                            + ", which has no jars/spark-core jar. Point it at a Spark installation, or unset it."));
  }

  public static SparkHome find(
      Map<String, String> variables, Optional<Path> prefix, Tools tools, Progress progress)
      throws IOException, InterruptedException {
    String chosen = variables.getOrDefault("SPARK_HOME", "");
    if (!chosen.isEmpty()) {
      return new SparkHome(Path.of(chosen).toAbsolutePath(), () -> {});
    }
    Optional<Path> own = prefix.isPresent() ? pyspark(prefix.get()) : Optional.empty();
    if (own.isPresent()) {
      return new SparkHome(own.get(), () -> {});
    }
    Environment cached = tools.spark(progress);
    return new SparkHome(pyspark(cached.prefix()).orElseThrow(), cached);
  }

  /** The version of the Spark that a prefix has as its pyspark. */
  public static Optional<String> versionIn(Path prefix) throws IOException {
    Optional<Path> own = pyspark(prefix);
    return own.isPresent() ? version(own.get()) : Optional.empty();
  }

  /** The zips of pyspark and py4j: the same that executors get. */
  public List<Path> pythonPath() throws IOException {
    return Folders.list(folder.resolve("python/lib")).stream()
        .filter(file -> file.toString().endsWith(".zip"))
        .collect(toList());
  }

  /** The site's spark-defaults.conf. */
  Map<String, String> defaults(Map<String, String> variables) throws IOException {
    String conf = variables.getOrDefault("SPARK_CONF_DIR", "");
    Path file =
        (conf.isEmpty() ? folder.resolve("conf") : Path.of(conf)).resolve("spark-defaults.conf");
    return Files.exists(file) ? SparkSettings.load(file) : Map.of();
  }

  private static Optional<Path> pyspark(Path prefix) throws IOException {
    return Python.in(prefix)
        .map(python -> python.sitePackages.resolve("pyspark"))
        .filter(home -> Files.isDirectory(home.resolve("jars")));
  }

  private static Optional<String> version(Path home) throws IOException {
    return Folders.list(home.resolve("jars")).stream()
        .map(jar -> CORE_JAR.matcher(jar.getFileName().toString()))
        .filter(Matcher::matches)
        .map(name -> name.group(1))
        .findFirst();
  }

  @Override
  public void close() throws IOException {
    lease.close();
  }
}
