package envspark.packer.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
    if (!Files.exists(manifest) || !Files.isDirectory(prefix)) {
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

  private static Map<String, Path> rows(Path prefix) throws IOException {
    Map<String, Path> rows = new HashMap<>();
    int start = prefix.toString().length();
    Files.walkFileTree(
        prefix,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            // Python and fontconfig rewrite these as they see fit.
            boolean rewritten = folder.endsWith("__pycache__") || folder.endsWith("var/cache");
            return rewritten ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
          }

          /** A notebook that has it open may be deleting a file of its own. */
          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure)
              throws IOException {
            return failure instanceof NoSuchFileException
                ? FileVisitResult.CONTINUE
                : super.visitFileFailed(file, failure);
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            // Names beyond ASCII read differently from one locale to the next.
            String name = file.toString().substring(start);
            String stable = name.chars().allMatch(c -> c < 128) ? name : file.toUri().getRawPath();
            rows.put(
                attributes.size()
                    + " "
                    + attributes.lastModifiedTime().to(TimeUnit.SECONDS)
                    + " "
                    + stable,
                file);
            return FileVisitResult.CONTINUE;
          }
        });
    return rows;
  }
}
