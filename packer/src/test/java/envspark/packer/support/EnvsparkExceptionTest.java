package envspark.packer.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EnvsparkExceptionTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "It failed: %s. Try again.",
        "It failed (%s). Try again.",
        "No: %s.\nlog",
        "No: %s."
      })
  void aCauseReadsTheSameWithAndWithoutItsFullStop(String sentence) {
    for (String cause : new String[] {"no room", "no key 'a'", "bad (line 2)"}) {
      assertThat(new EnvsparkException(String.format(sentence, cause + ".")))
          .hasMessage(String.format(sentence, cause));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Cannot read a/../.. Check it.",
        "Give code=.. Or give '..'.",
        "Waiting... Done...",
        "No table a..b in 1..3.",
        "Run it (with -e .). Then wait."
      })
  void otherDotsStay(String message) {
    assertThat(new EnvsparkException(message)).hasMessage(message);
  }
}
