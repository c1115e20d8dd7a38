package envspark.launch.process;

import static java.util.Objects.requireNonNull;

import envspark.packer.support.Folders;
import envspark.packer.support.Resources;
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

  public static String text(String name) {
    return Resources.text(Payload.class, "/" + ROOT + name);
  }

  public static Path copy(String name, Path folder, String as) throws IOException {
    Path copy = folder.resolve(as);
    Files.createDirectories(Folders.parent(copy));
    try (InputStream in =
        requireNonNull(Payload.class.getResourceAsStream("/" + ROOT + name), name)) {
      Files.copy(in, copy, StandardCopyOption.REPLACE_EXISTING);
    }
    return copy;
  }
}
