package envspark.packer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The size and time of each file that installing left, so that later damage is noticed. */
final class Manifest {
  private Manifest() {}

  static void write(Path manifest, Path prefix) throws IOException {
    List<String> rows = rows(prefix).stream().sorted().collect(toList());
    Folders.write(manifest, String.join("\0", rows) + "\0" + rows.size());
  }

  /** Files added since do not count: programs write caches into their prefix. */
  static boolean holds(Path manifest, Path prefix) throws IOException {
    if (!Files.exists(manifest) || !Files.isDirectory(prefix)) {
      return false;
    }
    List<String> rows =
        Arrays.asList(new String(Files.readAllBytes(manifest), UTF_8).split("\0", -1));
    int count = rows.size() - 1;
    return rows.get(count).equals(Integer.toString(count))
        && rows(prefix).containsAll(rows.subList(0, count));
  }

  private static Set<String> rows(Path prefix) throws IOException {
    Set<String> rows = new HashSet<>();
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

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            // Names beyond ASCII read differently from one locale to the next.
            String name = file.toString().substring(start);
            String stable = name.chars().allMatch(c -> c < 128) ? name : file.toUri().getRawPath();
            rows.add(
                attributes.size()
                    + " "
                    + attributes.lastModifiedTime().to(TimeUnit.SECONDS)
                    + " "
                    + stable);
            return FileVisitResult.CONTINUE;
          }
        });
    return rows;
  }
}
