package envspark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.workspace.EnvironmentChoice;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class EnvironmentFlagsTest {
  private static Map<String, String> given(String... words) {
    return CommandLine.populateCommand(new ShellCommand(), words).environment.flags.given;
  }

  @Test
  void everyOptionOfAnEnvCellHasAFlag() {
    Map<String, String> given =
        given(
            ("--env-name n --env-prefix p --env-archive a --code x --code y --lock l --slim --python 3.13"
                    + " --environment e --groups g:h --glibc 2.17 --platform linux-64 --update")
                .split(" "));

    assertThat(given.entrySet())
        .map(Object::toString)
        .containsExactlyInAnyOrder(
            "name=n",
            "prefix=p",
            "archive=a",
            "code=x:y",
            "lock=l",
            "slim=true",
            "python=3.13",
            "environment=e",
            "groups=g:h",
            "glibc=2.17",
            "platform=linux-64",
            "update=true");
    Set<String> withFile = new HashSet<>(given.keySet());
    withFile.add("file");
    assertThat(withFile).isEqualTo(EnvironmentChoice.OPTIONS);
  }

  @Test
  void flagsThatAreAbsentEmptyOrOffSetNothing() {
    assertThat(given("--python", "", "--lock", "", "--update=false")).isEmpty();
  }
}
