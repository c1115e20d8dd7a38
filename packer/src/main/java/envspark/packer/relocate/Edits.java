package envspark.packer.relocate;

import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.LinkedHashMap;
import java.util.Map;

/** Bytes that take the place of a file's own, or follow them, as it is read. */
final class Edits {
  private final Map<Long, byte[]> byPosition = new LinkedHashMap<>();
  private final long originalSize;
  private long size;

  Edits(long originalSize) {
    this.originalSize = originalSize;
    size = originalSize;
  }

  void put(long position, byte[] bytes) {
    byPosition.put(position, bytes);
    size = Math.max(size, position + bytes.length);
  }

  long size() {
    return size;
  }

  /** Edits {@code length} bytes that were read from the file's {@code position}. */
  void applyTo(byte[] read, int from, int length, long position) {
    byPosition.forEach(
        (at, bytes) -> {
          long start = Math.max(at, position);
          long end = Math.min(at + bytes.length, position + length);
          if (start < end) {
            System.arraycopy(
                bytes,
                (int) (start - at),
                read,
                from + (int) (start - position),
                (int) (end - start));
          }
        });
  }

  /** The edited file, for reading in blocks. */
  InputStream over(InputStream original) {
    if (byPosition.isEmpty()) {
      return original;
    }
    InputStream room = new ByteArrayInputStream(new byte[(int) (size - originalSize)]);
    return new FilterInputStream(new SequenceInputStream(original, room)) {
      private long position;

      @Override
      public int read(byte[] bytes, int from, int length) throws IOException {
        int read = in.read(bytes, from, length);
        applyTo(bytes, from, read, position);
        position += read;
        return read;
      }
    };
  }
}
