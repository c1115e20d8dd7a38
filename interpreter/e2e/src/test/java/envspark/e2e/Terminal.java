package envspark.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.awaitility.Awaitility;

/** The envspark command on a real pseudo-terminal, by util-linux's {@code script}. */
final class Terminal implements AutoCloseable {
  private final Process process;
  private final Path screen;
  private int seen;

  Terminal(Map<String, String> variables, Path folder, String arguments) throws IOException {
    screen = folder.resolve("screen");
    variables.put("TERM", "dumb");
    // Whatever started the tests may have left Ctrl-C ignored.
    String command = "exec env --default-signal=INT bash " + World.ENVSPARK + " " + arguments;
    process =
        Run.builder(variables, "script", "-qefc", command, "/dev/null")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(screen.toFile())
            .start();
  }

  void type(String keys) throws IOException {
    process.getOutputStream().write(keys.getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Waits for text that comes after all that was waited for so far. */
  void await(String text) {
    String shown =
        Awaitility.await()
            .atMost(Duration.ofMinutes(2))
            .until(
                () -> Files.readString(screen, ISO_8859_1),
                now -> now.indexOf(text, seen) >= 0 || !process.isAlive());
    assertThat(shown.substring(seen)).contains(text);
    seen = shown.indexOf(text, seen) + text.length();
  }

  int exit() throws InterruptedException {
    return process.waitFor();
  }

  @Override
  public void close() {
    Run.kill(process.toHandle());
  }
}
