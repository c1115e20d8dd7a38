package envspark.driver.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.UUID;
import org.apache.commons.compress.archivers.ArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/**
 * Spark's jars as one tar file, for {@code spark.yarn.archive}. A node unpacks that sooner than a
 * zip. Its name and size follow from a listing of the folder, so a start that finds it in the store
 * does not read the jars at all.
 */
final class JarsTar {
  /** A header fills one record, and data is padded to whole ones. */
  private static final int RECORD = TarConstants.DEFAULT_RCDSIZE;

  private final File[] jars;

  JarsTar(File folder) throws IOException {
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
    long size = 2 * RECORD; // The end of the archive.
    for (File jar : jars) {
      int name = jar.getName().getBytes(UTF_8).length;
      // A long name is the data of an entry of its own, and ends in a zero.
      size += (name < TarConstants.NAMELEN ? 0 : sizeOfEntry(name + 1)) + sizeOfEntry(jar.length());
    }
    return size;
  }

  private static long sizeOfEntry(long data) {
    return RECORD + (data + RECORD - 1) / RECORD * RECORD;
  }

  void writeTo(OutputStream out) throws IOException {
    TarArchiveOutputStream stream = new TarArchiveOutputStream(out, RECORD, UTF_8.name());
    stream.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
    // Only this type has the same methods in the Commons Compress of every Spark.
    ArchiveOutputStream<TarArchiveEntry> tar = stream;
    for (File jar : jars) {
      TarArchiveEntry entry = new TarArchiveEntry(jar.getName());
      entry.setSize(jar.length());
      // By default it is the present, and tar warns on a node whose clock is behind.
      entry.setModTime(jar.lastModified());
      tar.putArchiveEntry(entry);
      Files.copy(jar.toPath(), tar);
      tar.closeArchiveEntry();
    }
    tar.finish();
  }
}
