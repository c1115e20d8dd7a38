package envspark.packer.cache;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The entries that commands under {@code envspark exec} use. No JVM runs beside such a command to
 * hold locks for it, so it has a marker: a file named PID-START@HOST that lists the entries, one to
 * a line. START tells the process from a later one with the same id. exec.sh writes markers too.
 */
public final class RunningCommands {
  private static final Pattern NAME = Pattern.compile("(\\d{1,18})-\\d+@(.*)");

  /** Nothing tells whether a process on another machine lives, so its marker counts this long. */
  private static final Duration TRUST_ELSEWHERE = Duration.ofDays(1);

  private RunningCommands() {}

  /** Keeps the {@code entries} for as long as the process lives. */
  public static void mark(Cache cache, long pid, List<Path> entries) throws IOException {
    Optional<String> name = markerOf(pid);
    if (name.isPresent()) {
      Folders.write(cache.folder(CacheLayout.RUNNING).resolve(name.get()), text(cache, entries));
    }
  }

  /** The content of a marker for these {@code entries}. */
  public static String text(Cache cache, List<Path> entries) {
    StringBuilder text = new StringBuilder();
    entries.forEach(entry -> text.append(cache.root().relativize(entry)).append('\n'));
    return text.toString();
  }

  /** Whether a living command uses the {@code entry}. Removes the markers of the dead. */
  static boolean use(Cache cache, Path entry) throws IOException {
    String line = cache.root().relativize(entry).toString();
    for (Path marker : Folders.list(cache.path(CacheLayout.RUNNING))) {
      Matcher name = NAME.matcher(marker.getFileName().toString());
      try {
        if (name.matches() && !isAlive(marker, name)) {
          Files.delete(marker);
        } else if (name.matches() && Files.readAllLines(marker, ISO_8859_1).contains(line)) {
          return true;
        }
      } catch (NoSuchFileException removedMeanwhile) {
        // Another process has found it dead.
      }
    }
    return false;
  }

  private static boolean isAlive(Path marker, Matcher name) throws IOException {
    return name.group(2).equals(host())
        ? markerOf(Long.parseLong(name.group(1))).equals(Optional.of(name.group()))
        : Files.getLastModifiedTime(marker)
            .toInstant()
            .plus(TRUST_ELSEWHERE)
            .isAfter(Instant.now());
  }

  /** Empty if the process has ended, even if its parent has not asked for its status yet. */
  private static Optional<String> markerOf(long pid) throws IOException {
    String status;
    try {
      status = Files.readString(Path.of("/proc/" + pid + "/stat"), ISO_8859_1);
    } catch (IOException ended) {
      return Optional.empty();
    }
    // The program's name, in brackets, may hold any character.
    String[] fields = status.substring(status.lastIndexOf(')') + 2).split(" ", -1);
    return fields[0].equals("Z")
        ? Optional.empty()
        : Optional.of(pid + "-" + fields[19] + "@" + host());
  }

  private static String host() throws IOException {
    // Files.readString begins with a read of one byte, after which this file gives no more.
    return Files.readAllLines(Path.of("/proc/sys/kernel/hostname"), ISO_8859_1).get(0);
  }
}
