package envspark.launch;

import static java.util.stream.Collectors.toList;

import envspark.packer.prefix.Python;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A folder that holds Spark. */
public final class SparkHome {
  private static final Pattern CORE_JAR =
      Pattern.compile("spark-core_([\\d.]+)-((\\d+)\\.(\\d+).*)\\.jar");

  /** The range of Sparks that the tests run on. An older one is refused. */
  public static final String OLDEST = "3.3";

  /** A newer Spark is used, with a notice. */
  public static final String NEWEST_TESTED = "4.1";

  public final Path folder;
  public final String version;
  public final String scala;
  final int major;
  final int minor;

  private SparkHome(Path folder, MatchResult core) {
    this.folder = folder;
    scala = core.group(1);
    version = core.group(2);
    major = Integer.parseInt(core.group(3));
    minor = Integer.parseInt(core.group(4));
  }

  static SparkHome at(Path folder) throws IOException {
    SparkHome spark =
        read(folder)
            .orElseThrow(
                () ->
                    new EnvsparkException(
                        "SPARK_HOME is "
                            + folder
                            + ", which has no jars/spark-core jar. Point it at a Spark installation, or unset it."));
    if (!spark.isSupported()) {
      throw new EnvsparkException(
          folder
              + " is Spark "
              + spark.version
              + ", and envspark needs "
              + OLDEST
              + " or newer. Point SPARK_HOME at another, or unset it.");
    }
    return spark;
  }

  static boolean isUsable(Path folder) throws IOException {
    return read(folder).filter(SparkHome::isSupported).isPresent();
  }

  private boolean isSupported() {
    return compareTo(OLDEST) >= 0;
  }

  /** The status line for a Spark that is newer than any that was tested. */
  public Optional<String> untestedNotice() {
    return compareTo(NEWEST_TESTED) <= 0
        ? Optional.empty()
        : Optional.of(
            "Spark "
                + version
                + " is newer than the Sparks that this envspark was tested with, "
                + OLDEST
                + " to "
                + NEWEST_TESTED
                + ". If something fails, run 'envspark doctor', or upgrade envspark.");
  }

  /** Compares with a release such as "4.1", whatever the patch. */
  private int compareTo(String release) {
    int[] other = Arrays.stream(release.split("\\.")).mapToInt(Integer::parseInt).toArray();
    return Arrays.compare(new int[] {major, minor}, other);
  }

  public boolean isAtLeast(int otherMajor, int otherMinor) {
    return major > otherMajor || (major == otherMajor && minor >= otherMinor);
  }

  /** Has R take this Spark's SparkR before the environment's, since executors get that one. */
  public void putSparkrFirst(Map<String, String> variables) {
    variables.merge(
        "R_LIBS", folder.resolve("R/lib").toString(), (own, sparks) -> sparks + ":" + own);
  }

  /** SparkR for executors. */
  public Optional<Path> sparkrZip() {
    return Optional.of(folder.resolve("R/lib/sparkr.zip")).filter(Files::exists);
  }

  /** The version of the Spark that a prefix has as its pyspark. */
  public static Optional<String> versionIn(Path prefix) throws IOException {
    Optional<Path> own = pysparkIn(prefix);
    return own.isPresent() ? read(own.get()).map(spark -> spark.version) : Optional.empty();
  }

  /** The zips of pyspark and py4j: the same that executors get. */
  public List<Path> pythonPath() throws IOException {
    return Folders.list(folder.resolve("python/lib")).stream()
        .filter(file -> file.toString().endsWith(".zip"))
        .collect(toList());
  }

  static Optional<Path> pysparkIn(Path prefix) throws IOException {
    return Python.in(prefix)
        .map(python -> python.sitePackages.resolve("pyspark"))
        .filter(home -> Files.isDirectory(home.resolve("jars")));
  }

  private static Optional<SparkHome> read(Path home) throws IOException {
    return Folders.list(home.resolve("jars")).stream()
        .map(jar -> CORE_JAR.matcher(jar.getFileName().toString()))
        .filter(Matcher::matches)
        .map(core -> new SparkHome(home, core))
        .findFirst();
  }
}
