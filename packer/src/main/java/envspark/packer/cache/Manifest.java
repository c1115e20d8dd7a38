package envspark.packer.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.toList;

import envspark.packer.support.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * A prefix beside the size and time of each file that installing left, so that changes are noticed.
 */
public final class Manifest {
  private final Path prefix;
  private final boolean whole;

  /** The files that are new, or not as they were. */
  private final List<Path> strays;

  private Manifest(Path prefix, boolean whole, Collection<Path> strays) {
    this.prefix = prefix;
    this.whole = whole;
    this.strays = strays.stream().sorted().collect(toList());
  }

  /** Returns the bytes of the files that it lists. */
  static long write(Path manifest, Path prefix) throws IOException {
    List<String> rows = rows(prefix).keySet().stream().sorted().collect(toList());
    Folders.write(manifest, String.join("\0", rows) + "\0" + rows.size());
    return rows.stream().mapToLong(row -> Long.parseLong(row.substring(0, row.indexOf(' ')))).sum();
  }

  static Manifest compare(Path manifest, Path prefix) throws IOException {
    // Through a link, another prefix's files would be taken for strays.
    if (!Files.exists(manifest) || !Files.isDirectory(prefix, NOFOLLOW_LINKS)) {
      return new Manifest(prefix, false, List.of());
    }
    List<String> rows =
        Arrays.asList(new String(Files.readAllBytes(manifest), UTF_8).split("\0", -1));
    int count = rows.size() - 1;
    Map<String, Path> found = rows(prefix);
    boolean whole =
        rows.get(count).equals(Integer.toString(count))
            && found.keySet().containsAll(rows.subList(0, count));
    rows.forEach(found::remove);
    return new Manifest(prefix, whole, found.values());
  }

  /** Whether all that was installed is there unchanged. */
  boolean isWhole() {
    return whole;
  }

  /** Whether it is whole, and has nothing more. */
  public boolean isClean() {
    return whole && strays.isEmpty();
  }

  /** The files that were added or changed, relative to the prefix. */
  public List<Path> written() {
    return strays.stream().map(prefix::relativize).collect(toList());
  }

  /** For a prefix that is whole. Executors would not have these files. */
  void removeAdded() throws IOException {
    for (Path stray : strays) {
      Files.deleteIfExists(stray);
      // Python would import an empty folder.
      for (Path folder = Folders.parent(stray);
          Folders.list(folder).stream().allMatch(left -> left.endsWith("__pycache__"));
          folder = Folders.parent(folder)) {
        Folders.delete(folder);
      }
    }
  }

  /** A change of packages waits for several of these walks, so they use every core. */
  private static Map<String, Path> rows(Path prefix) throws IOException {
    Map<String, Path> rows = new ConcurrentHashMap<>();
    try {
      addRows(prefix, prefix.toString().length(), rows);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
    return rows;
  }

  private static void addRows(Path folder, int start, Map<String, Path> rows) {
    List<Path> folders = new ArrayList<>();
    try (DirectoryStream<Path> children = Files.newDirectoryStream(folder)) {
      for (Path child : children) {
        try {
          BasicFileAttributes attributes =
              Files.readAttributes(child, BasicFileAttributes.class, NOFOLLOW_LINKS);
          if (!attributes.isDirectory()) {
            rows.put(row(child, start, attributes), child);
          } else if (!isRewritten(child)) {
            folders.add(child);
          }
        } catch (NoSuchFileException deleted) {
          // A notebook that has the prefix open may be deleting a file of its own.
        }
      }
    } catch (NoSuchFileException deleted) {
      // Or a folder.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    folders.parallelStream().forEach(inner -> addRows(inner, start, rows));
  }

  /** Python and fontconfig rewrite these as they see fit. */
  private static boolean isRewritten(Path folder) {
    return folder.endsWith("__pycache__") || folder.endsWith("var/cache");
  }

  private static String row(Path file, int start, BasicFileAttributes attributes) {
    // Names beyond ASCII read differently from one locale to the next.
    String name = file.toString().substring(start);
    String stable = name.chars().allMatch(c -> c < 128) ? name : file.toUri().getRawPath();
    return attributes.size()
        + " "
        + attributes.lastModifiedTime().to(TimeUnit.SECONDS)
        + " "
        + stable;
  }
}
