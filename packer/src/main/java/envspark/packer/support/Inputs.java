package envspark.packer.support;

import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * The files that a piece of work has read or looked for, as they were just before it did. While
 * they stay so, the work would give the same result again.
 *
 * <p>Code that reads a user's files asks this class's static methods, in place of those of {@link
 * Files}. They note nothing unless the thread is being {@link #watch watched}.
 */
public final class Inputs implements Closeable {
  /** What is remembered of a path. */
  public enum Aspect {
    /** One of "file", "folder", "other" and "absent". */
    KIND,
    /** The SHA-256 of a file. */
    CONTENT,
    /** Its size and time, as {@code stat -c '%s %.3Y'} prints them. */
    STAMP,
    /** The names in a folder, each followed by a slash, without hidden ones and __pycache__. */
    NAMES
  }

  /** A larger file, such as an archive, takes too long to read for each comparison. */
  private static final long MOST_BYTES_TO_READ = 1 << 20;

  private static final ThreadLocal<@Nullable Inputs> CURRENT = new InheritableThreadLocal<>();

  private final @Nullable Inputs outer = CURRENT.get();
  private final Map<Map.Entry<Aspect, Path>, String> seen = new LinkedHashMap<>();

  private Inputs() {}

  /** Takes the notes of this thread until it is closed. An outer watch gets none of them. */
  public static Inputs watch() {
    Inputs inputs = new Inputs();
    CURRENT.set(inputs);
    return inputs;
  }

  /** Notes a file that is about to be read, or that there is none. */
  @CanIgnoreReturnValue
  public static Path content(Path file) {
    if (CURRENT.get() != null && isFile(file)) {
      note(file.toFile().length() > MOST_BYTES_TO_READ ? Aspect.STAMP : Aspect.CONTENT, file);
    }
    return file;
  }

  /** Notes the size and time of a file or a folder, or that there is none. */
  public static void stamp(Path path) {
    if (exists(path)) {
      note(Aspect.STAMP, path);
    }
  }

  /** Notes which names a folder has, or that there is none. */
  @CanIgnoreReturnValue
  public static Path names(Path folder) {
    if (isFolder(folder)) {
      note(Aspect.NAMES, folder);
    }
    return folder;
  }

  @CanIgnoreReturnValue
  public static boolean exists(Path path) {
    note(Aspect.KIND, path);
    return Files.exists(path);
  }

  public static boolean isFile(Path path) {
    return exists(path) && Files.isRegularFile(path);
  }

  public static boolean isFolder(Path path) {
    return exists(path) && Files.isDirectory(path);
  }

  private static void note(Aspect aspect, Path path) {
    Inputs inputs = CURRENT.get();
    if (inputs != null) {
      synchronized (inputs) {
        inputs.seen.computeIfAbsent(
            Map.entry(aspect, path.toAbsolutePath()), key -> look(aspect, path));
      }
    }
  }

  /** The paths of which this aspect was noted, with what it was the first time. */
  public synchronized Map<Path, String> noted(Aspect aspect) {
    Map<Path, String> values = new LinkedHashMap<>();
    seen.forEach(
        (key, value) -> {
          if (key.getKey() == aspect) {
            values.put(key.getValue(), value);
          }
        });
    return values;
  }

  public synchronized boolean areUnchanged() {
    return seen.entrySet().stream()
        .allMatch(
            row -> look(row.getKey().getKey(), row.getKey().getValue()).equals(row.getValue()));
  }

  /** An aspect of a path as it is now. Empty if it cannot be read. */
  public static String look(Aspect aspect, Path path) {
    try {
      switch (aspect) {
        case CONTENT:
          try (InputStream in = Files.newInputStream(path)) {
            return DigestUtils.sha256Hex(in);
          }
        case STAMP:
          long millis = Files.getLastModifiedTime(path).toMillis();
          return String.format(
              Locale.ROOT, "%d %d.%03d", Files.size(path), millis / 1000, millis % 1000);
        case NAMES:
          List<Path> entries = Folders.list(path);
          return entries.stream()
              .map(entry -> entry.getFileName() + "/")
              .filter(name -> !name.startsWith(".") && !name.equals("__pycache__/"))
              .collect(joining());
        default:
          return Files.isRegularFile(path)
              ? "file"
              : Files.isDirectory(path) ? "folder" : Files.exists(path) ? "other" : "absent";
      }
    } catch (IOException e) {
      return "";
    }
  }

  @Override
  public void close() {
    CURRENT.set(outer);
  }
}
