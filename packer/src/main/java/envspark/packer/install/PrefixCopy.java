package envspark.packer.install;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.contents.PrefixText;
import envspark.packer.support.Folders;
import envspark.packer.support.Tasks;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Copies a prefix to a path of the same length. Files that mention the old path are rewritten, and
 * others are hard links where that is allowed.
 */
final class PrefixCopy {
  private static final int BUFFER = 1 << 20;

  private final Path from;
  private final Path to;
  private final PrefixText text;
  private final byte[] newPath;
  private final Predicate<String> leftOut;
  private final Predicate<String> shared;

  private PrefixCopy(
      Path from,
      Path to,
      Path oldPrefix,
      Path newPrefix,
      Predicate<String> leftOut,
      Predicate<String> shared) {
    this.shared = shared;
    this.from = from;
    this.to = to;
    this.leftOut = leftOut;
    text = new PrefixText(List.of(oldPrefix.toString()), newPrefix.toString());
    newPath = newPrefix.toString().getBytes(UTF_8);
  }

  /** Folders go too if all that was in them is {@code leftOut}. */
  static void copy(Path from, Path to, Predicate<String> leftOut, Predicate<String> shared)
      throws IOException, InterruptedException {
    new PrefixCopy(from, to, from, to, leftOut, shared).run();
  }

  /**
   * Copies all of a folder that was made in the {@code oldPrefix}, for use in the {@code
   * newPrefix}.
   */
  static void copyPart(Path from, Path to, Path oldPrefix, Path newPrefix)
      throws IOException, InterruptedException {
    new PrefixCopy(from, to, oldPrefix, newPrefix, name -> false, name -> false).run();
  }

  private void run() throws IOException, InterruptedException {
    Queue<Path> files = new ConcurrentLinkedQueue<>();
    folder(from, files);
    int threads = Math.min(8, Runtime.getRuntime().availableProcessors());
    ExecutorService pool = Tasks.pool("copy", threads);
    try {
      for (Future<Path> done :
          pool.invokeAll(Collections.<Callable<Path>>nCopies(threads, () -> files(files)))) {
        Tasks.await(done);
      }
    } finally {
      pool.shutdownNow();
      pool.awaitTermination(1, TimeUnit.MINUTES);
    }
  }

  private String nameOf(Path source) {
    return source.toString().substring(from.toString().length() + 1);
  }

  private Path target(Path source) {
    return to.resolve(from.relativize(source));
  }

  /** Tells whether anything of it is kept. */
  private boolean folder(Path folder, Queue<Path> files) throws IOException {
    Files.createDirectory(target(folder));
    List<Path> children = Folders.list(folder);
    boolean kept = children.isEmpty();
    for (Path child : children) {
      if (leftOut.test(nameOf(child))) {
        continue;
      }
      BasicFileAttributes kind =
          Files.readAttributes(child, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      if (kind.isDirectory()) {
        kept |= folder(child, files);
        continue;
      } else if (kind.isSymbolicLink()) {
        Path link = Files.readSymbolicLink(child);
        Files.createSymbolicLink(target(child), link.startsWith(from) ? target(link) : link);
      } else {
        files.add(child);
      }
      kept = true;
    }
    if (!kept) {
      Files.delete(target(folder));
    }
    return kept;
  }

  private Path files(Queue<Path> files) throws IOException, InterruptedException {
    byte[] buffer = new byte[BUFFER];
    for (Path file = files.poll(); file != null; file = files.poll()) {
      Tasks.checkInterrupt();
      Set<Long> mentions = mentions(file, buffer);
      if (mentions.isEmpty() && shared.test(nameOf(file))) {
        Files.createLink(target(file), file);
      } else {
        rewrite(file, mentions);
      }
    }
    return to;
  }

  private Set<Long> mentions(Path file, byte[] buffer) throws IOException {
    Set<Long> found = new HashSet<>();
    try (InputStream in = Files.newInputStream(file)) {
      long start = 0;
      for (int kept = 0; ; kept = newPath.length) {
        int length = kept + in.readNBytes(buffer, kept, BUFFER - kept);
        for (PrefixText.Match m = text.find(buffer, 0, length);
            m != null;
            m = text.find(buffer, m.end, length)) {
          found.add(start + m.start);
        }
        if (length < BUFFER) {
          return found;
        }
        // A mention may lie across the end of the buffer.
        System.arraycopy(buffer, BUFFER - newPath.length, buffer, 0, newPath.length);
        start += BUFFER - newPath.length;
      }
    }
  }

  private void rewrite(Path file, Set<Long> mentions) throws IOException {
    Path copy = target(file);
    try (FileChannel in = FileChannel.open(file);
        FileChannel out =
            FileChannel.open(copy, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      for (long done = 0; done < in.size(); ) {
        done += in.transferTo(done, in.size() - done, out);
      }
      for (long position : mentions) {
        out.write(ByteBuffer.wrap(newPath), position);
      }
    }
    // Bytecode is valid only while its source keeps its time.
    Files.setLastModifiedTime(copy, Files.getLastModifiedTime(file));
    Files.setPosixFilePermissions(copy, Files.getPosixFilePermissions(file));
  }
}
