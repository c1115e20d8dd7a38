package envspark.launch.process;

import static java.util.Objects.requireNonNull;

import envspark.packer.support.Folders;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Copies the programs that children run out of this jar. */
public final class Payload {
  private Payload() {}

  /** Returns the copy, which has the same relative name in {@code folder}. */
  public static Path copy(String name, Path folder) throws IOException {
    return copy(name, folder, name);
  }

  public static Path copy(String name, Path folder, String as) throws IOException {
    Path copy = folder.resolve(as);
    Files.createDirectories(Folders.parent(copy));
    try (InputStream in =
        requireNonNull(Payload.class.getResourceAsStream("/envspark/session/" + name), name)) {
      Files.copy(in, copy, StandardCopyOption.REPLACE_EXISTING);
    }
    return copy;
  }
}
