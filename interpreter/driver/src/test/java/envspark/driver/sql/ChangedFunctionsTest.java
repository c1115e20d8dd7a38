package envspark.driver.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.protocol.ToDriver;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChangedFunctionsTest {
  private final ChangedFunctions change =
      new ChangedFunctions(
          new ToDriver.DropResults(
              false, false, List.of("numpy"), List.of("fares"), List.of("rate")));

  /** Each name as pickle writes a short string. */
  private static byte[] pickle(String... names) {
    StringBuilder text = new StringBuilder();
    for (String name : names) {
      text.append((char) 0x8c).append((char) name.length()).append(name).append((char) 0x94);
    }
    return text.toString().getBytes(ISO_8859_1);
  }

  @Test
  void aFunctionIsTouchedByAPackageOrByAModuleWithAChangedName() throws Exception {
    assertThat(change.python(pickle("numpy.linalg"), List.of())).isTrue();
    assertThat(change.python(pickle("fares", "rate"), List.of())).isTrue();
    assertThat(change.python(pickle("fares", "other"), List.of())).isFalse();
    assertThat(change.python(pickle("other", "rate"), List.of())).isFalse();
    assertThat(change.python(pickle("numpy_financial"), List.of())).isFalse();
  }

  @Test
  void aLengthThatLooksLikeALetterIsNotPartOfTheName() throws Exception {
    assertThat(change.python(pickle("numpy." + "x".repeat('A' - 6)), List.of())).isTrue();
  }

  @Test
  void broadcastsAreSearchedAndOneThatCannotBeCountsAsTouched(@TempDir Path folder)
      throws Exception {
    File with = Files.write(folder.resolve("with"), pickle("numpy")).toFile();
    File without = Files.write(folder.resolve("without"), pickle("math")).toFile();
    assertThat(change.python(pickle("f"), List.of(without))).isFalse();
    assertThat(change.python(pickle("f"), List.of(without, with))).isTrue();
    assertThat(change.python(pickle("f"), Arrays.asList(without, null))).isTrue();
  }
}
