package envspark.packer.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** A program run to its end. Interrupting the caller kills it and all that it started. */
public final class Command {
  private static final long TICK_MILLIS = 250;

  private static final String TETHER = Resources.text(Command.class, "tether.sh");

  private final ProcessBuilder builder;
  private Runnable tick = () -> {};

  /** The program gets exactly these {@code variables}, and no input. */
  public Command(List<String> arguments, Map<String, String> variables) {
    builder = new ProcessBuilder(tethered(arguments, Duration.ZERO));
    builder.environment().clear();
    builder.environment().putAll(variables);
  }

  /**
   * A command line that runs the program in a process group of its own, which is killed when our
   * end of its stdin closes. So it does not outlive this JVM, even one that is killed.
   */
  public static List<String> tethered(List<String> arguments, Duration grace) {
    List<String> line =
        new ArrayList<>(
            List.of(
                "setsid",
                "/bin/bash",
                "-p",
                "-c",
                TETHER,
                "tether",
                Long.toString(grace.toSeconds())));
    line.addAll(arguments);
    return line;
  }

  /** One shell word that stands for exactly this text. */
  public static String quote(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }

  public Command in(Path folder) {
    builder.directory(folder.toFile());
    return this;
  }

  /** Calls {@code tick} a few times a second while the program runs. */
  public Command onTick(Runnable tick) {
    Runnable earlier = this.tick;
    this.tick =
        () -> {
          earlier.run();
          tick.run();
        };
    return this;
  }

  /** Kills the program after this long, and fails with the {@code message}. */
  public Command limit(Duration limit, String message) {
    long start = System.nanoTime();
    return onTick(
        () -> {
          if (System.nanoTime() - start > limit.toNanos()) {
            throw new EnvsparkException(message);
          }
        });
  }

  public Result run() throws IOException, InterruptedException {
    Process process = builder.start();
    try {
      Future<String> out = drain(process.getInputStream());
      Future<String> err = drain(process.getErrorStream());
      while (!process.waitFor(TICK_MILLIS, TimeUnit.MILLISECONDS)) {
        tick.run();
      }
      return new Result(process.exitValue(), Tasks.await(out), Tasks.await(err));
    } finally {
      kill(process);
    }
  }

  /** Kills a process and its descendants, and returns when it is gone. */
  public static void kill(Process process) {
    if (!process.isAlive()) {
      return;
    }
    List<ProcessHandle> descendants = process.descendants().collect(toList());
    // Through the handle, which unlike the Process leaves the pipes open for their readers.
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  /** Finds a program on the {@code PATH} of these variables. */
  public static Optional<Path> find(String program, Map<String, String> variables) {
    return Arrays.stream(variables.getOrDefault("PATH", "").split(":"))
        .filter(folder -> !folder.isEmpty())
        .map(folder -> Path.of(folder, program).toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  private static Future<String> drain(InputStream stream) {
    return Tasks.start(
        "command-output",
        () -> {
          try (stream) {
            return new String(stream.readAllBytes(), UTF_8);
          }
        });
  }

  /** How the program ended and what it wrote. */
  public static final class Result {
    private static final int TAIL_LINES = 25;

    public final int exit;
    public final String out;
    public final String err;

    private Result(int exit, String out, String err) {
      this.exit = exit;
      this.out = out;
      this.err = err;
    }

    /** The end of the output, where programs give their reason for failing. */
    public String tail() {
      List<String> lines =
          (err.isBlank() ? out : err).lines().filter(line -> !line.isBlank()).collect(toList());
      return lines.isEmpty()
          ? "It ended with status " + exit + " and no message."
          : String.join("\n", lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size()));
    }
  }
}
