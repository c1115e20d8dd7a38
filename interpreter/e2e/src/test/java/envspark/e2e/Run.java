package envspark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A program that has run to its end. */
record Run(int exit, String out, String err) {
  static Run of(Map<String, String> variables, Object... command) throws Exception {
    return of(builder(variables, command));
  }

  static Run of(ProcessBuilder builder) throws Exception {
    Path out = Files.createTempFile(World.ROOT, "out", "");
    Path err = Files.createTempFile(World.ROOT, "err", "");
    Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      process.getOutputStream().close();
      return new Run(process.waitFor(), text(out), text(err));
    } finally {
      if (process.isAlive()) {
        kill(process.toHandle());
      }
    }
  }

  /** A command with exactly these variables. */
  static ProcessBuilder builder(Map<String, String> variables, Object... command) {
    ProcessBuilder builder =
        new ProcessBuilder(Arrays.stream(command).map(String::valueOf).toList());
    builder.directory(World.ROOT.toFile()).environment().clear();
    builder.environment().putAll(variables);
    return builder;
  }

  static void kill(ProcessHandle process) {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
  }

  /** Unlike isAlive, false for a process that has ended and has not been reaped. */
  static boolean runs(ProcessHandle process) {
    return process.isAlive() && process.info().command().isPresent();
  }

  private static String text(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }

  Run succeeds() {
    assertThat(exit).as("exit status after:%n%s%n%s", out, err).isZero();
    return this;
  }

  /** Asserts a failure that is explained with these words, and without a JVM's stack trace. */
  Run failsWith(String... words) {
    assertThat(exit).as("exit status after:%n%s%n%s", out, err).isNotZero();
    assertThat(err).contains(words).doesNotContain("\tat ");
    return this;
  }
}
