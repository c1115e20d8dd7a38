package envspark.packer.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CredentialsTest {
  private static final String FILE = "/noarch/a-1-0.conda";
  private static final Map<String, String> VARIABLES = Map.of("KEY", "s3cret");

  @ParameterizedTest
  @CsvSource({
    "https://me:s3cret@example.org/c, https://example.org/c",
    "https://me@corp:s3cret@example.org/c/, https://example.org/c",
    "https://example.org/t/s3cret/c, https://example.org/c",
    "https://me:$KEY@example.org/c, https://example.org/c",
    "https://example.org/t/${KEY}/c, https://example.org/c",
    "https://example.org/$KEY/c, https://example.org/$KEY/c"
  })
  void aSecretLeavesTheLockAndReturnsForTheDownload(String typed, String stored) {
    Credentials credentials = new Credentials(List.of(typed), VARIABLES);
    String download = credentials.expand(typed).replaceAll("/$", "") + FILE;

    assertThat(credentials.forLock(download)).isEqualTo(stored + FILE);
    assertThat(credentials.forDownload(stored + FILE)).isEqualTo(download);
    assertThat(credentials.redactOutput("could not get " + download))
        .doesNotContain("s3cret")
        .contains(FILE);
  }

  @Test
  void aSecretNeverGoesToAnotherChannelOrHost() {
    Credentials credentials =
        new Credentials(List.of("https://me:s3cret@example.org/c"), VARIABLES);

    for (String url :
        List.of("https://example.org/c2" + FILE, "https://example.org.example.com/c" + FILE)) {
      assertThat(credentials.forDownload(url)).isEqualTo(url);
    }
  }

  @Test
  void aVariableThatIsNotSetIsNamed() {
    assertThatThrownBy(
            () ->
                new Credentials(List.of(), Map.of()).forDownload("https://example.org/$KEY" + FILE))
        .hasMessageContaining("KEY is not set");
  }
}
