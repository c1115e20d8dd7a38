package envspark.launch.workspace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.Source;
import envspark.packer.model.PythonRange;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EnvironmentChoiceTest {
  private static final Path FOLDER = Path.of("/notebooks");
  private static final String SPEC = "dependencies: [python]";

  private static Source source(Map<String, String> cell, Map<String, String> commandLine) {
    return new EnvironmentChoice(cell, SPEC, FOLDER)
        .adjusted(source -> source.carriedLock("saved"))
        .under(commandLine)
        .source(PythonRange.ANY)
        .build();
  }

  private static Source.Builder expected() {
    return Source.text(SPEC, FOLDER).carriedLock("saved");
  }

  @Test
  void aCommandLineWinsAndEachPathStartsFromWhereItWasWritten() {
    assertThat(
            source(
                Map.of("glibc", "2.28", "python", "3.12", "code", "lib", "lock", "own.lock"),
                Map.of("glibc", "2.17", "python", "", "code", "more", "lock", "other.lock")))
        .isEqualTo(
            expected()
                .glibc("2.17")
                .python("3.12")
                .code(List.of(Path.of("more").toAbsolutePath(), FOLDER.resolve("lib")))
                .lockFile(Path.of("other.lock").toAbsolutePath())
                .build());
  }

  @Test
  void aFlagIsTrueOrFalseOrStandsAlone() {
    assertThat(source(Map.of("slim", "slim", "update", "False"), Map.of()))
        .isEqualTo(expected().slim(true).build());
    assertThatThrownBy(() -> source(Map.of("slim", "yes"), Map.of()))
        .hasMessage("slim=yes is not understood. Write true or false.");
  }
}
