package envspark.packer.archive;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.SortedMap;
import java.util.zip.GZIPOutputStream;

/** Small archives of plain files, whose bytes depend only on those files' names and content. */
public final class TarGz {
  private TarGz() {}

  public static void write(SortedMap<String, Path> files, Path archive) throws IOException {
    try (OutputStream out =
        new GZIPOutputStream(new BufferedOutputStream(Files.newOutputStream(archive)))) {
      TarStream tar = new TarStream(out, "");
      for (Map.Entry<String, Path> file : files.entrySet()) {
        tar.addFile(file.getKey(), file.getValue());
      }
      tar.endArchive();
    }
  }
}
