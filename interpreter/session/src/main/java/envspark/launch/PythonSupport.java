package envspark.launch;

import envspark.launch.process.Payload;
import envspark.packer.model.PythonRange;
import envspark.packer.model.Versions;
import envspark.packer.prefix.Python;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Zips;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Which Pythons a Spark works with, and what it needs added for some. */
public final class PythonSupport {
  private PythonSupport() {}

  /** The prefix's Python, if this Spark works with it. */
  public static Python require(Path prefix, SparkHome spark) throws IOException {
    Python python =
        Python.in(prefix)
            .orElseThrow(
                () ->
                    new EnvsparkException(
                        "The environment has no Python. Add python to its dependencies."));
    range(spark).check(python.version);
    return python;
  }

  static PythonRange range(SparkHome spark) {
    return range(spark.version);
  }

  private static PythonRange range(String sparkVersion) {
    Matcher release = Pattern.compile("\\d+\\.\\d+").matcher(sparkVersion);
    if (!release.lookingAt()) { // A pyspark from git has a commit in place of a version.
      return PythonRange.ANY;
    }
    Predicate<String> isAtLeast = other -> Versions.compare(release.group(), other) >= 0;
    String name = "Spark " + sparkVersion;
    if (isAtLeast.test("4.0")) {
      return PythonRange.from(name, isAtLeast.test("4.3") ? 11 : isAtLeast.test("4.1") ? 10 : 9);
    }
    // The cloudpickle of 3.3 fails on Python 3.11, and that of 3.5 on 3.14. Up to 3.4, pyspark
    // imports typing.io, which 3.13 dropped.
    return PythonRange.between(
        name, 9, isAtLeast.test("3.5") ? 13 : isAtLeast.test("3.4") ? 12 : 10);
  }

  /** Writes the zips that this Spark needs on this prefix's path into {@code folder}. */
  public static List<Path> modules(Path prefix, SparkHome spark, Path folder) throws IOException {
    if (spark.isAtLeast(4, 0)
        || Python.in(prefix).filter(python -> minor(python) >= 12).isEmpty()) {
      return List.of();
    }
    Path zip = folder.resolve("envspark-distutils.zip");
    Zips.write(
        new TreeMap<>(Map.of("version.py", Payload.copy("python/loose_version.py", folder))),
        "distutils/",
        zip);
    return List.of(zip);
  }

  /** Below any of Python 3 for Python 2. */
  private static int minor(Python python) {
    return python.version.startsWith("3.") ? Integer.parseInt(python.version.substring(2)) : -1;
  }

  /**
   * For the installed Spark, else for the environment's own pyspark. The Spark that envspark brings
   * takes any Python that is still maintained.
   */
  public static PythonRange range(Optional<Site> installed) {
    return installed
        .map(site -> range(site.spark))
        .orElse(PythonRange.ofPackage("pyspark", PythonSupport::range));
  }
}
