package envspark.launch.driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.support.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.apache.commons.io.IOUtils;

/** What the driver JVM writes to stderr, kept in the cache for those who need to look deeper. */
final class DriverLog implements Closeable {
  private static final int KEPT_FILES = 20;
  private static final long MOST_BYTES = 32 << 20;
  private static final int TAIL = 4000;

  final Path file;

  private final RandomAccessFile out;
  private final Closeable lease;
  private final StringBuilder tail = new StringBuilder();

  DriverLog(Cache cache) throws IOException, InterruptedException {
    Path folder = cache.folder(CacheLayout.LOGS);
    List<Path> old =
        Folders.list(folder).stream()
            .filter(log -> log.getFileName().toString().matches("driver-\\d+-\\d+\\.log"))
            .collect(toList());
    for (Path log : old.subList(0, Math.max(0, old.size() - KEPT_FILES))) {
      cache.removeIfUnused(log);
    }
    file = Files.createTempFile(folder, "driver-" + Instant.now().getEpochSecond() + "-", ".log");
    lease = cache.use(file);
    out = new RandomAccessFile(file.toFile(), "rw");
  }

  synchronized void write(String text) {
    tail.append(text);

    tail.delete(0, Math.max(0, tail.length() - TAIL));
    try {
      if (out.length() > MOST_BYTES) {
        out.setLength(0);
      }
      out.write(text.getBytes(UTF_8));
    } catch (IOException full) {
      // A full disk must not stop the job, and the tail is still at hand.
    }
  }

  /** The last lines that are neither routine nor part of a stack trace. */
  synchronized String tail() {
    return tail.toString()
        .lines()
        .skip(tail.length() < TAIL ? 0 : 1)
        .filter(
            line ->
                !line.isBlank()
                    && !line.matches("\\s+(at |\\.\\.\\. ).*|.* (INFO|WARN) .*|WARNING: .*"))
        .collect(joining("\n"));
  }

  @Override
  public synchronized void close() throws IOException {
    IOUtils.close(out, lease);
  }
}
