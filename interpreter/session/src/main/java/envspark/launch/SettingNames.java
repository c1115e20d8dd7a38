package envspark.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import envspark.packer.support.Folders;
import envspark.packer.support.NearMatch;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.commons.text.similarity.LevenshteinDistance;

/**
 * Notices a misspelt Spark setting, which Spark itself would ignore. Users and libraries have
 * {@code spark.*} keys of their own, so only a name within a slip of the hand of one of Spark's is
 * pointed out, and none is refused.
 */
public final class SettingNames {
  /**
   * The classes that declare settings. Reading them needs no JVM of Spark's, and suits any Spark.
   */
  private static final Pattern DECLARING =
      Pattern.compile(
          ".*(/config/.*|Conf|ConfHelper|/HiveUtils|/SparkLauncher|/SparkContext)\\$?\\.class");

  /** A text in a class file: its tag, its length in two bytes, and here the start of a name. */
  private static final Pattern CONSTANT = Pattern.compile("(?s)\\x01\\x00(.)(?=spark\\.)");

  /** Any name may follow these. */
  private static final List<String> OPEN_PREFIXES =
      List.of(
          "spark.hadoop",
          "spark.hive",
          "spark.executorEnv",
          "spark.yarn.appMasterEnv",
          "spark.sql.catalog",
          "spark.metrics.conf",
          "spark.envspark");

  private static final Map<String, Set<String>> NAMES_BY_SPARK = new ConcurrentHashMap<>();

  private SettingNames() {}

  /** A status line for each of these keys that looks like a misspelt setting of this Spark. */
  public static List<String> advice(SparkHome spark, Collection<String> keys) throws IOException {
    List<String> lines = new ArrayList<>();
    for (String key : new TreeSet<>(keys)) {
      if (key.startsWith("spark.")
          && OPEN_PREFIXES.stream().noneMatch(prefix -> key.startsWith(prefix + "."))
          && !names(spark).contains(key)) {
        meant(key, names(spark))
            .or(() -> withMeantPrefix(key))
            .map(
                near ->
                    "'"
                        + key
                        + "' is not a setting of Spark "
                        + spark.version
                        + ". Did you mean '"
                        + near
                        + "'?")
            .ifPresent(lines::add);
      }
    }
    return lines;
  }

  private static Optional<String> withMeantPrefix(String key) {
    for (int dot = key.indexOf('.'); dot >= 0; dot = key.indexOf('.', dot + 1)) {
      Optional<String> prefix = meant(key.substring(0, dot), OPEN_PREFIXES);
      if (prefix.isPresent()) {
        return Optional.of(prefix.get() + key.substring(dot));
      }
    }
    return Optional.empty();
  }

  /** Two letters may be wrong or swapped, and in a short name one. */
  private static Optional<String> meant(String typed, Collection<String> known) {
    LevenshteinDistance slip =
        new LevenshteinDistance(typed.length() < "spark.".length() + 6 ? 1 : 2);
    return NearMatch.nearest(typed, known)
        .filter(
            name -> slip.apply(typed.toLowerCase(Locale.ROOT), name.toLowerCase(Locale.ROOT)) >= 0);
  }

  private static Set<String> names(SparkHome spark) throws IOException {
    String identity = spark.folder + " " + spark.version;
    Set<String> names = NAMES_BY_SPARK.get(identity);
    if (names == null) {
      names = new HashSet<>();
      for (Path jar : Folders.list(spark.folder.resolve("jars"))) {
        if (jar.getFileName().toString().matches("spark-.*\\.jar")) {
          addNames(jar, names);
        }
      }
      NAMES_BY_SPARK.put(identity, names);
    }
    return names;
  }

  private static void addNames(Path jar, Set<String> names) {
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (DECLARING.matcher(entry.getName()).matches()) {
          try (InputStream in = zip.getInputStream(entry)) {
            addNames(new String(in.readAllBytes(), ISO_8859_1), names);
          }
        }
      }
    } catch (IOException damaged) {
      // This is only advice. If Spark needs the jar, it will say so.
    }
  }

  private static void addNames(String classFile, Set<String> names) {
    Matcher constant = CONSTANT.matcher(classFile);
    while (constant.find()) {
      int end = Math.min(constant.end() + constant.group(1).charAt(0), classFile.length());
      String text = classFile.substring(constant.end(), end);
      if (text.matches("[\\w.-]*\\w")) {
        names.add(text);
      }
    }
  }
}
