package envspark.packer.lock;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Path;

final class Fixtures {
  static final String SHA = "a1".repeat(32);
  static final String CHANNEL = "https://example.org/main";

  private Fixtures() {}

  static Definition read(String text) throws IOException {
    return Definition.read(new Text("test", text, Path.of("/project")), "linux-64", "", "");
  }

  static Spec spec(String text) throws IOException {
    return read(text).spec.orElseThrow();
  }

  static Lock lock(String text) throws IOException {
    return read(text).lock.orElseThrow();
  }

  static void assertRefused(String text, String... words) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(EnvsparkException.class)
        .hasMessageContainingAll(words);
  }
}
