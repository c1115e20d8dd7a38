package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads, line by line, a file to which a worker is still printing. */
final class OutputFile {
  private static final int LONGEST_LINE_BYTES = 2000;

  private final File file;
  private final String label;
  private final @Nullable RCrash crash;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private long position;
  private byte lastByte = '\n';

  /** Only R's files have a {@code crash}. */
  OutputFile(File file, String label, @Nullable RCrash crash) {
    this.crash = crash;
    this.file = file;
    this.label = label;
  }

  /**
   * Copies everything new to the executor's log. Each line that is now complete is also added to
   * {@code lines}, with the label before it, until that list has {@code limit} entries.
   *
   * @param ended whether the writer has ended, so that a last line counts even without a newline
   * @return how many lines were left out because of the limit
   */
  long readNewLines(boolean ended, List<String> lines, int limit) throws IOException {
    long omitted = 0;
    // The length is taken once, because we might never catch up with a busy worker.
    long size = file.length();
    if (size > position) {
      try (RandomAccessFile in = new RandomAccessFile(file, "r")) {
        in.seek(position);
        byte[] buffer = new byte[1 << 16];
        while (position < size) {
          int length = (int) Math.min(buffer.length, size - position);
          in.readFully(buffer, 0, length);
          position += length;
          int printed = crash == null ? length : crash.removeFrom(buffer, length);
          System.err.write(buffer, 0, printed);
          omitted += split(buffer, printed, lines, limit);
        }
      }
    }
    if (ended && crash != null) {
      crash.end();
    }
    if (ended && lastByte != '\n') {
      omitted += split(new byte[] {'\n'}, 1, lines, limit);
    }
    return omitted;
  }

  private long split(byte[] bytes, int length, List<String> lines, int limit) {
    long omitted = 0;
    for (int i = 0; i < length; i++) {
      if (bytes[i] == '\n') {
        if (lines.size() < limit) {
          lines.add("[" + label + "] " + new String(line.toByteArray(), UTF_8));
        } else {
          omitted++;
        }
        line.reset();
      } else if (bytes[i] != '\r' && lines.size() < limit) {
        // A progress bar redraws its line after a carriage return. Only its last state is kept.
        if (lastByte == '\r') {
          line.reset();
        }
        if (line.size() < LONGEST_LINE_BYTES) {
          line.write(bytes[i]);
        }
      }
      lastByte = bytes[i];
    }
    return omitted;
  }
}
