package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutputFileTest {
  private final PrintStream stderr = System.err;
  private final List<String> lines = new ArrayList<>();
  @TempDir Path folder;

  @BeforeEach
  void silenceTheLog() {
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
  }

  @AfterEach
  void restoreStderr() {
    System.setErr(stderr);
  }

  private List<String> read(String printed) throws IOException {
    Path file = Files.writeString(folder.resolve("output"), printed);
    new OutputFile(file.toFile(), "t", null).readNewLines(true, lines, 10);
    return lines;
  }

  @Test
  void aProgressBarShowsItsLastStateHoweverOftenItWasRedrawn() throws Exception {
    assertThat(read("\r 50% #####".repeat(10_000) + "\r100%\n")).containsExactly("[t] 100%");
  }

  @Test
  void aCarriageReturnAtTheEndOfALineErasesNothing() throws Exception {
    assertThat(read("a\r\n\r\nb\r\r\nc\r")).containsExactly("[t] a", "[t] ", "[t] b", "[t] c");
  }

  @Test
  void aLongLineIsCut() throws Exception {
    assertThat(read("x".repeat(100_000) + "\nnext"))
        .containsExactly("[t] " + "x".repeat(2000), "[t] next");
  }

  @Test
  void theLinesAndTheirCountDoNotDependOnWhenTheFileIsRead() throws Exception {
    List<String> pieces = List.of("a", " ", "\n", "\u00e9", "\u6f22", "\ud83d\ude00");
    for (int seed = 0; seed < 50; seed++) {
      Random random = new Random(seed);
      StringBuilder text = new StringBuilder();
      random.ints(random.nextInt(40), 0, pieces.size()).forEach(i -> text.append(pieces.get(i)));
      byte[] bytes = text.toString().getBytes(UTF_8);
      int limit = random.nextInt(8);
      Path file = folder.resolve("output-" + seed);
      OutputFile output = new OutputFile(file.toFile(), "t", null);
      lines.clear();

      long omitted = 0;
      for (int from = 0, to; from < bytes.length; from = to) {
        to = Math.min(bytes.length, from + random.nextInt(9));
        Files.write(file, Arrays.copyOfRange(bytes, from, to), CREATE, APPEND);
        omitted += output.readNewLines(false, lines, limit);
      }
      omitted += output.readNewLines(true, lines, limit);

      List<String> all = text.toString().lines().map(line -> "[t] " + line).toList();
      assertThat(lines).as("seed %d", seed).isEqualTo(all.stream().limit(limit).toList());
      assertThat(omitted).as("seed %d", seed).isEqualTo(all.size() - lines.size());
    }
  }
}
