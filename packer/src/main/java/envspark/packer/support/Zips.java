package envspark.packer.support;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Zips whose bytes depend only on their files' names and content. */
public final class Zips {
  private Zips() {}

  /** Writes the {@code files} by name, each after {@code root}. */
  public static void write(SortedMap<String, Path> files, String root, Path zip)
      throws IOException {
    Set<String> folders = new HashSet<>();
    try (ZipOutputStream out =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(zip)))) {
      for (Map.Entry<String, Path> file : files.entrySet()) {
        String name = root + file.getKey();
        // Python finds a package without __init__.py only by its folder's entry.
        for (int slash = name.indexOf('/'); slash >= 0; slash = name.indexOf('/', slash + 1)) {
          if (folders.add(name.substring(0, slash))) {
            out.putNextEntry(entry(name.substring(0, slash + 1)));
          }
        }
        out.putNextEntry(entry(name));
        Files.copy(file.getValue(), out);
      }
    }
  }

  private static ZipEntry entry(String name) {
    ZipEntry entry = new ZipEntry(name);
    entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
    return entry;
  }
}
