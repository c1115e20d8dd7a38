package envspark.launch.process;

import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Work that fills a folder of the cache once, and that only makes later starts quicker. */
public final class Background {
  /** After this, work that has left no result is taken to have failed. */
  private static final Duration LONGEST = Duration.ofMinutes(30);

  private Background() {}

  /** Makes the {@code folder} anew for the caller, unless another is at work in it. */
  public static boolean claim(Path folder, String label) throws IOException {
    if (Files.exists(folder)
        && Files.getLastModifiedTime(folder).toInstant().plus(LONGEST).isBefore(Instant.now())) {
      Folders.delete(folder);
    }
    if (!folder.toFile().mkdir()) {
      return false;
    }
    Files.writeString(folder.resolve("source"), label);
    return true;
  }

  /**
   * Runs a shell {@code script} there. It outlives this process, or a short run would never get to
   * its end.
   */
  public static void start(Path folder, String script, Object... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                "/bin/sh",
                "-c",
                "setsid nice -n 19 /bin/sh -c \"$0\" \"$@\" </dev/null >log 2>&1 &",
                // Linux shares the CPU among sessions first, and nice counts only within one.
                "{ echo 19 >/proc/self/autogroup; } 2>/dev/null; " + script));
    Arrays.stream(arguments).map(Object::toString).forEach(command::add);
    new ProcessBuilder(command).directory(folder.toFile()).start().onExit().join();
  }
}
