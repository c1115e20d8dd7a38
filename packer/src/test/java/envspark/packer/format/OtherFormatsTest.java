package envspark.packer.format;

import static envspark.packer.format.Fixtures.CHANNEL;
import static envspark.packer.format.Fixtures.SHA;
import static envspark.packer.format.Fixtures.assertRefused;
import static envspark.packer.format.Fixtures.lock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** conda-lock's, pixi's and pip's files. */
class OtherFormatsTest {
  private static final String APP = CHANNEL + "/noarch/app-1-0.conda";
  private static final String LIB = CHANNEL + "/linux-64/lib-2-0.conda";
  private static final String WHEEL = "https://example.org/w-3-py3-none-any.whl";
  private static final String EXPLICIT =
      "@EXPLICIT\n"
          + LIB
          + "#"
          + SHA
          + "\n"
          + APP
          + "#"
          + SHA
          + "\n# pip w @ "
          + WHEEL
          + "#sha256="
          + SHA;
  private static final String CONDA_LOCK =
      fill(
          """
          version: 1
          metadata: {platforms: [linux-64, osx-64]}
          package:
          - {name: app, manager: conda, platform: linux-64, category: main, dependencies: {lib: ''}, url: APP, hash: {sha256: SHA}}
          - {name: app, manager: conda, platform: linux-64, category: dev, dependencies: {lib: ''}, url: APP, hash: {sha256: SHA}}
          - {name: doc, manager: conda, platform: linux-64, category: docs, url: /doc-1-0.conda, hash: {sha256: SHA}}
          - {name: mac, manager: conda, platform: osx-64, url: /mac-1-0.conda, hash: {sha256: SHA}}
          - {name: w, manager: pip, platform: linux-64, url: WHEEL, hash: {sha256: SHA}}
          - {name: lib, manager: conda, platform: linux-64, url: LIB, hash: {sha256: SHA}}
          """);
  private static final String PIXI_HEAD =
      """
      environments:
        default:
          packages:
            linux-64: [{conda: APP}, {conda: LIB}, {pypi: WHEEL}]
      packages:
      """;
  private static final String PIXI_5 =
      fill(
          "version: 5\n"
              + PIXI_HEAD
              + """
          - {kind: conda, url: APP, sha256: SHA, depends: [lib >=2]}
          - {kind: conda, url: LIB, sha256: SHA}
          - {kind: pypi, name: w, url: WHEEL, sha256: SHA}
          """);
  private static final String PIXI_6 =
      fill(
          "version: 6\n"
              + PIXI_HEAD
              + """
          - {conda: APP, sha256: SHA, depends: [lib >=2]}
          - {conda: LIB, sha256: SHA}
          - {pypi: WHEEL, name: w, sha256: SHA}
          """);
  private static final String PIXI_7 =
      PIXI_6
          .replace("version: 6", "version: 7\nplatforms: [{name: nodes, subdir: linux-64}]")
          .replace("linux-64:", "nodes:");

  @TempDir Path folder;

  private static String fill(String text) {
    return text.replace("APP", APP).replace("LIB", LIB).replace("WHEEL", WHEEL).replace("SHA", SHA);
  }

  private Requirements requirements(String text) throws IOException {
    return Requirements.of(
        Definition.read(new Text("test", text, folder), "linux-64", "3.13", "").spec.orElseThrow());
  }

  @Test
  void everyLockFormatGivesTheSameLockInInstallOrder() throws IOException {
    for (String text : List.of(CONDA_LOCK, PIXI_5, PIXI_6, PIXI_7)) {
      assertThat(lock(text)).isEqualTo(lock(EXPLICIT));
    }
  }

  @Property(seed = "9", tries = 500)
  void damageIsExplainedAndNeverCrashes(@ForAll Random random) {
    StringBuilder text =
        new StringBuilder(List.of(CONDA_LOCK, PIXI_5, PIXI_7, EXPLICIT).get(random.nextInt(4)));
    int at = random.nextInt(text.length());
    text.replace(
        at, at + random.nextInt(12), List.of("", " ", "\n", "[]", "#", "%").get(random.nextInt(6)));

    Throwable failure = catchThrowable(() -> Fixtures.read(text.toString()));

    assertThat(failure == null || failure instanceof EnvsparkException)
        .as("%s for:%n%s", failure, text)
        .isTrue();
  }

  @Test
  void whatCannotBeUsedIsNamed() {
    assertRefused(PIXI_6.replace("version: 6", "version: 8"), "version 8", "5 to 7");
    assertRefused(CONDA_LOCK.replace("version: 1", "version: 2"), "version 2");
    assertRefused(PIXI_6.replace("linux-64:", "osx-arm64:"), "osx-arm64", "linux-64");
    assertRefused(
        CONDA_LOCK.replace("platform: linux-64", "platform: win-64"), "osx-64, win-64", "linux-64");
    assertRefused(PIXI_6.replace("default:", "prod:"), "environment=", "prod");
    assertRefused(
        PIXI_6.replace("{conda: " + LIB + "}", "{conda_source: lib}"), "line 5", "from source");
    assertRefused(CONDA_LOCK.replace("hash:", "hsah:"), "line 4", "'hash' is missing");
    assertRefused("requests==2.32", "python=3.13");

    assertRefused(APP, "@EXPLICIT");
  }

  @Test
  void requirementsFollowTheirIncludesAndFindProjects() throws IOException {
    Files.createDirectories(folder.resolve("sub/my lib"));
    Files.writeString(
        folder.resolve("sub/more.txt"),
        "\uFEFFb==2 \\\r\n  --hash=sha256:0  # why\r\n-c limits.txt\r\n");
    Files.writeString(folder.resolve("sub/limits.txt"), "c<3");

    Requirements read =
        requirements(
            "a\n-r file:sub/more.txt\n-e .[sql]\n./sub/my lib\nsub\n-e git+https://example.org/r.git#egg=r");

    assertThat(read.lines)
        .containsExactly("a", "b==2 --hash=sha256:0", "sub", "git+https://example.org/r.git#egg=r");
    assertThat(read.constraints).containsExactly("c<3");
    assertThat(read.projects)
        .extracting(p -> folder.relativize(p.path) + p.extras + p.editable)
        .containsExactly("[sql]true", "sub/my libfalse");
  }

  @Test
  void includedFilesCountByContentAndCannotLoop() throws IOException {
    Files.writeString(folder.resolve("more.txt"), "b==1");
    List<String> before = requirements("-r more.txt").keyParts();
    Files.writeString(folder.resolve("more.txt"), "b==2");
    assertThat(requirements("-r more.txt").keyParts()).isNotEqualTo(before);

    Files.writeString(folder.resolve("more.txt"), "-r more.txt");
    assertThatThrownBy(() -> requirements("-r more.txt"))
        .hasMessageContainingAll("10 levels", "more.txt");
  }
}
