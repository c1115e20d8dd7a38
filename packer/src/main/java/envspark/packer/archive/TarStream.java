package envspark.packer.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.contents.Entry;
import envspark.packer.contents.EntrySink;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.TimeUnit;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.zip.ZipEncoding;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;

/**
 * Writes entries as GNU tar records with no end marker, so that layers can follow one another.
 * Commons Compress makes the headers; its own stream would copy all data in 512-byte pieces.
 */
final class TarStream extends EntrySink {
  private static final int RECORD = TarConstants.DEFAULT_RCDSIZE;
  private static final byte[] ZEROS = new byte[2 * RECORD];
  private static final ZipEncoding NAMES = ZipEncodingHelper.getZipEncoding(UTF_8);
  private static final FileTime TIME = FileTime.from(Entry.TIME, TimeUnit.SECONDS);

  private final OutputStream out;
  private final String namePrefix;
  private final byte[] header = new byte[RECORD];
  private int padding;

  TarStream(OutputStream out, String namePrefix) {
    this.out = out;
    this.namePrefix = namePrefix;
  }

  @Override
  public void begin(Entry entry, long size) throws IOException {
    boolean folder = entry.kind == Entry.Kind.FOLDER;
    String name = namePrefix + entry.name + (folder ? "/" : "");
    longName(TarConstants.LF_GNUTYPE_LONGLINK, entry.target);
    longName(TarConstants.LF_GNUTYPE_LONGNAME, name);
    byte plain = entry.kind == Entry.Kind.LINK ? TarConstants.LF_SYMLINK : TarConstants.LF_NORMAL;
    header(name, folder ? TarConstants.LF_DIR : plain, entry.mode, size, entry.target);
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    out.write(bytes, from, length);
  }

  /** Adds a file as it is, readable by all. */
  void addFile(String name, Path file) throws IOException {
    long size = Files.size(file);
    longName(TarConstants.LF_GNUTYPE_LONGNAME, namePrefix + name);
    header(namePrefix + name, TarConstants.LF_NORMAL, 0644, size, "");
    if (Files.copy(file, out) != size) {
      throw new IOException(file + " changed while it was being packed. Run this again.");
    }
  }

  /** Fills the last entry's record. */
  void endLayer() throws IOException {
    out.write(ZEROS, 0, padding);
    padding = 0;
  }

  void endArchive() throws IOException {
    endLayer();
    out.write(ZEROS);
  }

  private void longName(byte type, String name) throws IOException {
    byte[] bytes = (name + "\0").getBytes(UTF_8);
    if (bytes.length > TarConstants.NAMELEN) {
      header(TarConstants.GNU_LONGLINK, type, 0644, bytes.length, "");
      out.write(bytes);
    }
  }

  private void header(String name, byte type, int mode, long size, String target)
      throws IOException {
    endLayer();
    TarArchiveEntry record = new TarArchiveEntry(fitting(name), type, true);
    record.setMode(mode);
    record.setSize(size);
    record.setModTime(TIME);
    record.setLinkName(fitting(target));
    // Star mode writes sizes from 8 GiB on in binary.
    record.writeEntryHeader(header, NAMES, true);
    out.write(header);
    padding = (int) (-size & (RECORD - 1));
  }

  /** Readers ignore the short name after a long one, but take it for a folder if it ends in '/'. */
  private static String fitting(String name) {
    return name.getBytes(UTF_8).length < TarConstants.NAMELEN ? name : "long-name";
  }
}
