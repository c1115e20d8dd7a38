package envspark.packer.prefix;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NeutralPrefixTest {
  @ParameterizedTest
  @CsvSource({
    "activate.sh, exec 871<",
    "program.sh, exec 871<",
    "functions.sh, neutral=/proc/self/fd/871",
    "neutral.py, DESCRIPTOR = 871"
  })
  void scriptsGetTheNumberThatStoredArchivesHave(String script, String text) {
    assertThat(Activation.resource(script)).contains(text).doesNotContain("@DESCRIPTOR@");
  }
}
