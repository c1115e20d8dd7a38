package envspark.packer.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.contents.Entry;
import envspark.packer.contents.EntrySink;
import envspark.packer.relocate.Relocator;
import java.io.IOException;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a layer, and each file in it, by all its relocated bytes. Sizes and times cannot: an
 * edit may keep both, and making another prefix moves the change time of every hard-linked file.
 *
 * <p>Two CRCs make a 64-bit check at the speed of memory, several times that of SHA-256. They guard
 * against accidents, which is enough in a cache that only its owner can write.
 */
final class Fingerprint extends EntrySink {
  private static final long ODD = 0x9e3779b97f4a7c15L;

  private final CRC32 first = new CRC32();
  private final CRC32C second = new CRC32C();
  private final @Nullable EntrySink next;
  private final Listing listing;
  private @Nullable Entry open;
  private long openSize;
  private long layer;
  private long length;

  /** Passes all on to {@code next}, if there is one, and notes each file in the {@code listing}. */
  Fingerprint(@Nullable EntrySink next, Listing listing) {
    this.next = next;
    this.listing = listing;
  }

  static String of(List<Entry> layer, Relocator relocator, Listing listing)
      throws IOException, InterruptedException {
    Fingerprint fingerprint = new Fingerprint(null, listing);
    for (Entry entry : layer) {
      relocator.copy(entry, fingerprint);
    }
    return fingerprint.end();
  }

  @Override
  public void begin(Entry entry, long size) throws IOException {
    endEntry();
    open = entry;
    openSize = size;
    byte[] header =
        (entry.kind + entry.name + '\0' + entry.target + '\0' + size + ' ' + entry.mode + '\0')
            .getBytes(UTF_8);
    add(header, 0, header.length);
    if (next != null) {
      next.begin(entry, size);
    }
  }

  @Override
  public void write(byte[] bytes, int from, int count) throws IOException {
    add(bytes, from, count);
    if (next != null) {
      next.write(bytes, from, count);
    }
  }

  /** The layer's, once all of it has been written. */
  String end() {
    endEntry();
    return Long.toHexString(layer) + "-" + length;
  }

  private void endEntry() {
    if (open != null) {
      long value = first.getValue() << 32 | second.getValue();
      listing.add(open.name, value, openSize);
      layer = Long.rotateLeft(layer * ODD, 29) ^ value;
      first.reset();
      second.reset();
      open = null;
    }
  }

  private void add(byte[] bytes, int from, int count) {
    first.update(bytes, from, count);
    second.update(bytes, from, count);
    length += count;
  }
}
