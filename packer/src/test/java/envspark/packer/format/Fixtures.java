package envspark.packer.format;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.model.Lock;
import envspark.packer.model.Spec;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Path;

public final class Fixtures {
  static final String SHA = "a1".repeat(32);
  public static final String CHANNEL = "https://example.org/main";

  private Fixtures() {}

  static Definition read(String text) throws IOException {
    Text pasted = new Text("test", text, Path.of("/project"));
    OtherFiles.refuse(pasted);
    return Definition.read(pasted, "linux-64", "", "");
  }

  static Spec spec(String text) throws IOException {
    return read(text).spec.orElseThrow();
  }

  public static Lock lock(String text) throws IOException {
    return read(text).lock.orElseThrow();
  }

  static void assertRefused(String text, String... words) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(EnvsparkException.class)
        .hasMessageContainingAll(words);
  }
}
