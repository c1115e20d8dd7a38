package envspark.driver.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.UUID;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Spark's jars as one zip, for {@code spark.yarn.archive}. Jars are compressed already, so the zip
 * stores them as they are. Its name and size then follow from a listing of the folder, and a start
 * that finds the zip in the store does not read the jars at all.
 */
final class JarsZip {
  /** Each entry has a local header and a header in the zip's directory. Both repeat its name. */
  private static final int ENTRY_HEADER_BYTES = 30 + 46;

  private static final int END_RECORD_BYTES = 22;

  private final File[] jars;

  JarsZip(File folder) throws IOException {
    File[] found = folder.listFiles(file -> file.isFile() && file.getName().endsWith(".jar"));
    if (found == null) {
      throw new IOException("Spark's jars cannot be read from " + folder);
    }
    Arrays.sort(found);
    jars = found;
  }

  StoredName name() {
    StringBuilder listing = new StringBuilder();
    for (File jar : jars) {
      listing.append(jar.getName() + " " + jar.length() + " " + jar.lastModified() + "\n");
    }
    UUID hash = UUID.nameUUIDFromBytes(listing.toString().getBytes(UTF_8));
    return StoredName.ofJars(hash.toString().replace("-", ""));
  }

  /** Returns how many bytes {@link #writeTo} writes. */
  long size() {
    long size = END_RECORD_BYTES;
    for (File jar : jars) {
      size += ENTRY_HEADER_BYTES + 2L * jar.getName().getBytes(UTF_8).length + jar.length();
    }
    return size;
  }

  void writeTo(OutputStream out) throws IOException {
    ZipOutputStream zip = new ZipOutputStream(out);
    for (File jar : jars) {
      try (FileChannel file = FileChannel.open(jar.toPath())) {
        CRC32 checksum = new CRC32();
        checksum.update(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()));
        ZipEntry entry = new ZipEntry(jar.getName());
        entry.setMethod(ZipEntry.STORED);
        entry.setSize(file.size());
        entry.setCrc(checksum.getValue());
        zip.putNextEntry(entry);
        Files.copy(jar.toPath(), zip);
      }
    }
    zip.finish();
  }
}
