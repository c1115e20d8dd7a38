package envspark.launch.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogsTest {
  @Test
  void routineMessagesGoWithAllTheirLines(@TempDir Path folder) throws IOException {
    String log =
        """
        26/01/01 10:00:00 INFO Client:\s
        \t client token: N/A
        \t diagnostics: N/A
        \t tracking URL: http://example.org/
        26/01/01 10:00:01 INFO ApplicationMaster:\s
        ==========
        Default YARN executor launch context:
          env:
            CLASSPATH -> a

        ==========
        26/01/01 10:00:02 INFO Executor: Running task 0.0
          a task's own line
        ==========
        26/01/01 10:00:03 WARN Client: something
        \t diagnostics: the queue is full
        """;

    assertThat(Logs.recent(Files.writeString(folder.resolve("log"), log)).lines())
        .containsExactly(
            "  a task's own line",
            "==========",
            "26/01/01 10:00:03 WARN Client: something",
            "\t diagnostics: the queue is full");
  }
}
