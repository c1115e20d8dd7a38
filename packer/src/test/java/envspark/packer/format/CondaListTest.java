package envspark.packer.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.model.Spec;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CondaListTest {
  private static final String EXPORT =
      """
      # This file may be used to create an environment using:
      # $ conda create --name <env> --file <this file>
      # platform: PLATFORM
      appnope=0.1.4=pyhd8ed1ab_0
      libcxx=18.1.8=h167917d_0
      numpy=2.0.1=py312hb544834_0
      openssl=3.3.1=hfb2fe0b_2
      python=3.12.4=h30c5eda_0_cpython
      tool=1.5=pypi_0
      """;

  @TempDir Path folder;

  @Test
  void thisPlatformsExportKeepsItsBuilds() throws IOException {
    Spec spec = Fixtures.spec(EXPORT.replace("PLATFORM", "linux-64"));

    assertThat(spec.dependencies()).hasSize(5).contains("numpy=2.0.1=py312hb544834_0");
    assertThat(spec.pip()).containsExactly("tool==1.5");
    assertThat(spec.notes()).isEmpty();
  }

  @Test
  void anotherPlatformsExportKeepsItsVersionsAndSaysWhatItLeftOut() throws IOException {
    String yaml =
        "dependencies:\n"
            + EXPORT.replaceAll("(?m)^(#.*|tool.*)\n", "").replaceAll("(?m)^(?=.)", "- ");
    for (String text :
        List.of(
            EXPORT.replace("PLATFORM", "osx-arm64"),
            yaml,
            yaml.replaceAll("(?m)(=.*)=.*$", "$1"))) {
      Spec spec = Fixtures.spec(text);

      assertThat(spec.dependencies())
          .containsExactly("numpy==2.0.1", "openssl==3.3.1", "python==3.12.4");
      assertThat(spec.notes().get(0))
          .contains("linux-64", "without build strings", "own: appnope, libcxx");
    }
  }

  @Test
  void aHandWrittenSpecIsNoExport() throws IOException {
    List<String> rows = List.of("python=3.13", "openssl=3", "libcxx=18", "numpy");

    assertThat(Fixtures.spec("dependencies: " + rows).dependencies()).isEqualTo(rows);
    assertThat(Fixtures.spec(String.join("\n", rows)).dependencies()).isEqualTo(rows);
  }

  @Test
  void whatPowerShellWroteReadsTheSame() throws IOException {
    String text = EXPORT.replace("PLATFORM", "win-64");
    for (Charset charset : List.of(StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE, UTF_8)) {
      Path file =
          Files.writeString(
              folder.resolve("list.txt"), "\uFEFF" + text.replace("\n", "\r\n"), charset);

      assertThat(Text.of(file).lines).isEqualTo(text.lines().toList());
    }
  }

  @Test
  void whatIsNotTakenIsNamedForWhatItIs() throws IOException {
    Fixtures.assertRefused("python=3.13\ntool @ https://example.org/t.whl", "line 2", "'pip:'");
    Fixtures.assertRefused("numpy=2", "python=3.13", "==");
    Fixtures.assertRefused(
        "dependencies: [python]\n\n%envspark\nx = 1", "line 3", "%envspark starts a new paragraph");
    Fixtures.assertRefused(
        "# packages in environment at /opt/x:\nnumpy  2.0  py_0", "conda list --export");
    Fixtures.assertRefused(
        "Package Version\n------- -------\nsix 1.17", "pip list --format=freeze");
    Path archive = Files.write(folder.resolve("env.tar.gz"), new byte[] {0x1f, (byte) 0x8b, 8, 0});
    assertThatThrownBy(() -> Text.of(archive)).hasMessageContainingAll("is an archive", "archive=");
    Spec frozen = Spec.in(folder).pip(List.of("six @ file:///croot/six_1/work")).build();
    assertThatThrownBy(() -> Requirements.of(frozen))
        .hasMessageContainingAll("six @ file:///croot/six_1/work", "--format=freeze");
  }

  @ParameterizedTest
  @CsvSource({
    "vc=14.3=ha32ba9b_23, Windows",
    "vc14_runtime=14.42=he29a5d6_23, Windows",
    "ucrt=10.0, Windows",
    "libcxx=18.1.8=h167917d_0, macOS",
    "ld_impl_linux-aarch64=2.43=h80caac9_2, linux-aarch64"
  })
  void anExportWithoutOpensslIsKnownByItsRuntime(String runtime, String origin) throws IOException {
    Spec spec = Fixtures.spec("dependencies: [python=3.13.1=h261c0b1_0, " + runtime + "]");

    assertThat(spec.dependencies()).containsExactly("python==3.13.1");
    assertThat(spec.notes().get(0)).contains("exported on " + origin);
  }

  @Test
  void rowsThatWereAddedToAWindowsExportKeepTheirMeaning() throws IOException {
    Spec spec =
        Fixtures.spec("dependencies: [python=3.13.1=h261c0b1_0, vc=14.3=ha32ba9b_23, pip, six=1]");

    assertThat(spec.dependencies()).containsExactly("python==3.13.1", "pip", "six=1");
  }
}
