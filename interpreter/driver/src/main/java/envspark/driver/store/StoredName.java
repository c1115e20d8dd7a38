package envspark.driver.store;

import java.io.File;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * The name of a published file. There are three forms, where KEY and BASE are 32 hex digits:
 *
 * <pre>
 * KEY-SIZE.tar.gz           a whole environment
 * KEY-SIZE.on-BASE.tar.gz   a change, which nodes apply to the archive whose key is BASE
 * spark-KEY.tar             Spark's jars; a store may also hold them as spark-KEY.zip
 * </pre>
 *
 * <p>If a bad file has taken a name, the next copy gets -1, -2 and so on before the first dot.
 */
final class StoredName {
  private static final Pattern PUBLISHED =
      Pattern.compile(
          "(?<key>(spark-)?\\p{XDigit}{32})(-\\d+)*(\\.on-(?<base>\\p{XDigit}{32}))?\\.(zip|tar(\\.gz)?)");

  /** The part before the first dot, with which the names of all copies start. */
  final String stem;

  private final String extension;

  private StoredName(String stem, String extension) {
    this.stem = stem;
    this.extension = extension;
  }

  /**
   * Names an archive of the local cache. The size is included because two machines may pack the
   * same environment to different bytes, and each then needs its own file.
   */
  static StoredName ofArchive(File archive) {
    String[] parts = archive.getName().split("(?=\\.)", 2);
    return new StoredName(parts[0] + "-" + archive.length(), parts[1]);
  }

  static StoredName ofJars(String key) {
    return new StoredName("spark-" + key, ".tar");
  }

  /** Returns the file name of one copy. They are numbered from 0. */
  String copy(int number) {
    return stem + (number == 0 ? "" : "-" + number) + extension;
  }

  /** Tells our files from any others that a team keeps in the same folder. */
  static boolean isPublished(String fileName) {
    return PUBLISHED.matcher(fileName).matches();
  }

  /** Returns the key of a published file. */
  static String key(String fileName) {
    return PUBLISHED.matcher(fileName).replaceFirst("${key}");
  }

  /** Returns the key of the archive that this file applies to, if the file is a change. */
  static Optional<String> baseKey(String fileName) {
    Matcher parts = PUBLISHED.matcher(fileName);
    return parts.matches() ? Optional.ofNullable(parts.group("base")) : Optional.empty();
  }

  /** Returns the YARN tag that an application carries to show that it uses this file. */
  static String yarnTag(String fileName) {
    String tag = "envspark-file-" + fileName.toLowerCase(Locale.ROOT);
    // YARN refuses an application with a longer tag. Only the extension is ever cut off.
    return tag.substring(
        0, Math.min(tag.length(), YarnConfiguration.DEFAULT_RM_APPLICATION_MAX_TAG_LENGTH));
  }
}
