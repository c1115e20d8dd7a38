package envspark.launch.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import envspark.packer.support.Folders;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/** Copies the programs that children run out of this jar. */
public final class Payload {
  private static final String ROOT = "envspark/session/";

  private Payload() {}

  /** Returns the copy, which has the same relative name in {@code folder}. */
  public static Path copy(String name, Path folder) throws IOException {
    return copy(name, folder, name);
  }

  /** Copies all files of the folder {@code name}, and returns them. */
  public static List<Path> copyAll(String name, Path folder) throws IOException {
    Path home =
        Path.of(
            URI.create(
                Payload.class.getProtectionDomain().getCodeSource().getLocation().toString()));
    List<Path> copies = new ArrayList<>();
    // In the unit tests the classes are in a folder.
    try (FileSystem jar =
        Files.isDirectory(home) ? null : FileSystems.newFileSystem(home, (ClassLoader) null)) {
      for (Path file : Folders.list((jar == null ? home : jar.getPath("/")).resolve(ROOT + name))) {
        if (Files.isRegularFile(file)) {
          copies.add(copy(name + "/" + file.getFileName(), folder));
        }
      }
    }
    return copies;
  }

  public static Path copy(String name, Path folder, String as) throws IOException {
    Path copy = folder.resolve(as);
    Files.createDirectories(Folders.parent(copy));
    try (InputStream in = open(name)) {
      Files.copy(in, copy, StandardCopyOption.REPLACE_EXISTING);
    }
    return copy;
  }

  public static String text(String name) throws IOException {
    try (InputStream in = open(name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static InputStream open(String name) {
    return requireNonNull(Payload.class.getResourceAsStream("/" + ROOT + name), name);
  }
}
