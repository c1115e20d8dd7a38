package envspark.session.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.format.Definition;
import envspark.packer.format.Text;
import envspark.packer.model.Additions;
import envspark.packer.model.Spec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class InstallArgumentsTest {
  @Test
  void flagsMayBeBundledAndAnUpgradeIsKept() {
    assertThat(InstallArguments.parse("pip", List.of("-qU", "foo")))
        .isEqualTo(Additions.of(List.of(), List.of(), List.of("foo"), List.of("foo")));
    assertThat(InstallArguments.parse("conda", List.of("-y", "-c", "main", "foo=1")))
        .isEqualTo(Additions.of(List.of("main"), List.of("foo=1"), List.of(), List.of()));
  }

  @Test
  void whatWouldBeIgnoredIsRefused() {
    assertThatThrownBy(() -> InstallArguments.parse("pip", List.of("--no-deps", "foo")))
        .hasMessageContaining("--no-deps is not understood");
    assertThatThrownBy(() -> InstallArguments.parse("pip", List.of("-q")))
        .hasMessageContaining("No package");
  }

  @Test
  void theAdviceFitsAListInEitherStyle() throws IOException {
    Additions added =
        Additions.of(List.of(), List.of("numpy>=2,<3"), List.of("tool[fast]", "six"), List.of());
    String items =
        InstallArguments.advice(added, Optional.empty(), false)
            .replaceFirst(".*dependencies: ", "");

    Spec spec =
        Definition.read(
                new Text("test", "dependencies: [python, " + items + "]", Path.of("/")),
                "linux-64",
                "",
                "")
            .spec
            .orElseThrow();

    assertThat(spec.dependencies()).containsExactly("python", "numpy>=2,<3");
    assertThat(spec.pip()).isEqualTo(added.pip());
  }
}
