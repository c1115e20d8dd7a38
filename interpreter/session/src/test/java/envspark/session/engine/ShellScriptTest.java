package envspark.session.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShellScriptTest {
  private static final Map<String, String> VARIABLES =
      Map.of("PATH", "/usr/bin:/bin", "WORD", "given");

  private final Map<String, String> printed = new ConcurrentHashMap<>();

  @TempDir Path folder;

  private void print(String stream, String text) {
    printed.merge(stream, text, String::concat);
  }

  @Test
  void itRunsInTheFolderWithTheVariablesAndNoInput() throws Exception {
    ShellScript.run("cat\r\nfalse\r\necho $WORD | tee made", folder, VARIABLES, this::print);
    assertThat(printed).isEqualTo(Map.of("stdout", "given\n"));
    assertThat(folder.resolve("made")).hasContent("given");
  }

  @Test
  void theLastStatusFailsTheCell() {
    assertThatThrownBy(() -> ShellScript.run("echo no >&2; exit 3", folder, VARIABLES, this::print))
        .hasMessage("The script exited with status 3.");
    assertThat(printed).isEqualTo(Map.of("stderr", "no\n"));
  }

  @Test
  void aCancelRunsTheTrapAndEndsAllThatTheScriptStarted() throws Exception {
    Thread cell = Thread.currentThread();
    assertThatThrownBy(
            () ->
                ShellScript.run(
                    "trap ': >cleaned' EXIT; (sleep 600 & echo $!); sleep 600",
                    folder,
                    VARIABLES,
                    (stream, text) -> {
                      if (printed.putIfAbsent("orphan", text.strip()) == null) {
                        cell.interrupt();
                      }
                    }))
        .isInstanceOf(InterruptedException.class);
    assertThat(folder.resolve("cleaned")).exists();
    // A process that has ended has no program file, also before it is reaped.
    Path orphan = Path.of("/proc", printed.get("orphan"), "exe");
    for (int i = 0; i < 100 && orphan.toFile().exists(); i++) {
      TimeUnit.MILLISECONDS.sleep(50);
    }
    assertThat(orphan.toFile()).doesNotExist();
  }
}
