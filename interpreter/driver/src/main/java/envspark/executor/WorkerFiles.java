package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.driver.support.Death;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the files in which {@code crashes.py} records how each Python worker has ended. */
final class WorkerFiles {
  private static final Pattern CONTENT =
      Pattern.compile("(?s)(\\d+)\n(.*?)(?:\nended (-?\\d+) (\\d+)\n)?");

  private static final Pattern FRAME =
      Pattern.compile("  File \"(/.*\\.py)\", line ([1-9]\\d*) in .*");

  /** The daemon hears of a worker's end at about the same time as Spark does. */
  private static final int POLLS = 50;

  private static final long POLL_MILLIS = 20;

  private final File folder;

  WorkerFiles(File folder) {
    this.folder = folder;
  }

  /** Fills in the end of the task's worker. Of several, the others have ended because it has. */
  void describe(Death death) throws InterruptedException {
    for (int poll = 0; poll < POLLS && death.status == null; poll++) {
      Thread.sleep(poll == 0 ? 0 : POLL_MILLIS);
      List<File> files = Arrays.asList(files());
      files.sort(Comparator.comparingLong(File::lastModified));
      for (File file : files) {
        Matcher content = read(file);
        if (death.status == null
            && content.matches()
            && Long.parseLong(content.group(1)) == death.task) {
          death.language = "Python";
          if (content.group(3) != null) {
            death.status = Integer.valueOf(content.group(3));
            death.peak = (int) (Long.parseLong(content.group(4)) >> 10);
          }
          death.error = content.group(2).isEmpty() ? death.error : withSource(content.group(2));
        }
      }
      if (death.language.isEmpty()) {
        return;
      }
    }
  }

  /** faulthandler gives no source lines, and the files are on this machine. */
  private static String withSource(String dump) {
    StringBuilder result = new StringBuilder();
    for (String line : dump.split("\n", -1)) {
      result.append(line).append('\n');
      Matcher frame = FRAME.matcher(line);
      if (frame.matches()) {
        try (Stream<String> source = Files.lines(new File(frame.group(1)).toPath())) {
          source
              .skip(Long.parseLong(frame.group(2)) - 1)
              .findFirst()
              .ifPresent(code -> result.append("    ").append(code.trim()).append('\n'));
        } catch (IOException | UncheckedIOException | InvalidPathException unreadable) {
          // It may be in a zip, or in another encoding.
        }
      }
    }
    return result.toString();
  }

  /** Deletes the files of workers that are gone, unless their task has yet to end. */
  void clean(LongPredicate isRunning) {
    for (File file : files()) {
      if (!new File("/proc", file.getName().replaceAll("\\D", "")).exists()) {
        Matcher content = read(file);
        if (!content.matches() || !isRunning.test(Long.parseLong(content.group(1)))) {
          file.delete();
        }
      }
    }
  }

  private File[] files() {
    return Optional.ofNullable(folder.listFiles((unused, name) -> name.endsWith(".worker")))
        .orElse(new File[0]);
  }

  private static Matcher read(File file) {
    try {
      return CONTENT.matcher(new String(Files.readAllBytes(file.toPath()), UTF_8));
    } catch (IOException deleted) {
      return CONTENT.matcher("");
    }
  }
}
