package envspark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ExecFlagsTest {
  private static ExecFlags parse(String... words) {
    return ExecFlags.parse(List.of(words));
  }

  @Test
  void theWordsForAttachMeanTheSameFromAnyFolder() throws Exception {
    Path here = Path.of("").toAbsolutePath();
    ExecFlags typed =
        parse(
            "--env", "a b.yml", "--code", "x", "--code", "/y", "--slim", "-c", "k=@v --env=\"w\"");
    ExecFlags again = ExecFlags.parse(typed.words());

    assertThat(again.environment.file).isEqualTo(here + "/a b.yml");
    assertThat(again.environment.flags.given)
        .isEqualTo(Map.of("code", here + "/x:/y", "slim", "true"));
    assertThat(again.settings()).isEqualTo(Map.of("k", "@v --env=\"w\""));
  }

  @Test
  void onlyARelativePathTiesARecordToItsFolder() {
    assertThat(parse("--env", "e.yml").environment.dependsOnWorkingFolder()).isTrue();
    assertThat(parse("--env", "/e.yml", "--code", "src").environment.dependsOnWorkingFolder())
        .isTrue();
    assertThat(parse("--env", "/e.yml", "--python", "3.13").environment.dependsOnWorkingFolder())
        .isFalse();
    assertThat(parse("--env-name", "base").environment.dependsOnWorkingFolder()).isFalse();
  }
}
