package envspark.session.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import envspark.packer.Environment;
import envspark.packer.prefix.Python;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the user of files that cells have written into the environment, since executors lack them.
 */
final class WrittenFiles {
  /**
   * Checking every file takes time. It is done when the cell has failed, when a usual folder has
   * changed, or when the cell took this many times as long as the last check.
   */
  private static final int CHEAP = 10;

  /** Where downloads and installs go. Their times are quick to read after every cell. */
  private final List<Path> usual = new ArrayList<>();

  private final Set<Path> told = new HashSet<>();
  private @Nullable Environment environment;
  private List<Long> times = List.of();
  private Duration lastLook = Duration.ofMillis(100);

  /** Starts afresh, unless it is watching that prefix already. */
  void watch(Environment next) throws IOException {
    Path prefix = next.prefix();
    environment = next;
    if (!usual.contains(prefix)) {
      told.clear();
      usual.clear();
      Stream.of("", "bin", "etc", "lib", "share", "lib/R/library")
          .map(prefix::resolve)
          .forEach(usual::add);
      Python.in(prefix).ifPresent(python -> usual.add(python.sitePackages));
      times = times();
    }
  }

  private List<Long> times() {
    return usual.stream().map(folder -> folder.toFile().lastModified()).collect(toList());
  }

  /** A notice for the user, if there are files that no earlier notice has named. */
  Optional<String> afterCell(Duration took, boolean failed) throws IOException {
    List<Long> before = times;
    times = times();
    if (!failed && times.equals(before) && took.compareTo(lastLook.multipliedBy(CHEAP)) < 0) {
      return Optional.empty();
    }
    long start = System.nanoTime();
    List<Path> fresh =
        requireNonNull(environment).writtenFiles().stream().filter(told::add).collect(toList());
    lastLook = Duration.ofNanos(System.nanoTime() - start);
    return fresh.stream()
        .findFirst()
        .map(
            first ->
                "written into the environment's folder: "
                    + first
                    + (fresh.size() > 1 ? " and " + (fresh.size() - 1) + " more" : "")
                    + ". Such files are on the driver only: executors do not get them, and a restart or an install leaves them behind. Add a package that has them, or send them with sc.addFile.");
  }
}
