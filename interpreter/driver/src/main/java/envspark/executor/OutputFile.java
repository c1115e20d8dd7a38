package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.List;

/** A file that a task's worker prints into, read as it grows. */
final class OutputFile {
  private static final int LONGEST_LINE = 2000;

  private final File file;
  private final String label;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private long done;
  private boolean inLine;

  OutputFile(File file, String label) {
    this.file = file;
    this.label = label;
  }

  /**
   * Copies what is new to the log, and adds its whole lines to {@code lines} until those are {@code
   * most}. Once the task is {@code over}, the rest counts as a line.
   *
   * @return how many did not fit
   */
  long read(boolean over, List<String> lines, int most) throws IOException {
    long left = 0;
    // Not to its very end, which a busy worker would keep moving.
    long size = file.length();
    if (size > done) {
      try (RandomAccessFile in = new RandomAccessFile(file, "r")) {
        in.seek(done);
        byte[] buffer = new byte[1 << 16];
        while (done < size) {
          int length = (int) Math.min(buffer.length, size - done);
          in.readFully(buffer, 0, length);
          done += length;
          System.err.write(buffer, 0, length);
          left += take(buffer, length, lines, most);
        }
      }
    }
    return left + (over && inLine ? take(new byte[] {'\n'}, 1, lines, most) : 0);
  }

  private long take(byte[] bytes, int length, List<String> lines, int most) {
    long left = 0;
    for (int i = 0; i < length; i++) {
      inLine = bytes[i] != '\n';
      if (lines.size() >= most) {
        left += inLine ? 0 : 1;
      } else if (!inLine) {
        // Of a progress bar, which redraws itself, only the last state.
        lines.add(
            "["
                + label
                + "] "
                + new String(line.toByteArray(), UTF_8).replaceFirst("(?s).*\r(?!$)", ""));
      } else if (line.size() < LONGEST_LINE) {
        line.write(bytes[i]);
      }
      if (!inLine) {
        line.reset();
      }
    }
    return left;
  }
}
