package envspark.packer.format;

import static envspark.packer.format.Fixtures.CHANNEL;
import static envspark.packer.format.Fixtures.SHA;
import static envspark.packer.format.Fixtures.assertRefused;
import static envspark.packer.format.Fixtures.lock;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.model.Lock;
import envspark.packer.model.RPackage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ExplicitListTest {
  private static final List<String> LINES =
      List.of(
          CHANNEL + "/linux-64/python-3.13.1-h1_0.conda#" + SHA,
          CHANNEL + "/noarch/python-dateutil-2.9-py_0.tar.bz2#" + "b2".repeat(16),
          CHANNEL + "/linux-64/x264-1%21164-h_2.conda#sha256:" + "c3".repeat(32),
          "# pip Some_Name @ https://example.org/some_name-1.0-py3-none-any.whl#sha256="
              + "d4".repeat(32));
  private static final String TEXT = "@EXPLICIT\n" + String.join("\n", LINES);

  @Test
  void readsEveryKindOfLine() throws IOException {
    Lock lock = lock(TEXT);

    assertThat(lock.conda())
        .extracting(p -> p.name() + " " + p.version() + " " + p.digest().length())
        .containsExactly("python 3.13.1 64", "python-dateutil 2.9 32", "x264 1!164 64");
    assertThat(lock.pip())
        .extracting(p -> p.name() + " " + p.version())
        .containsExactly("some-name 1.0");
  }

  @Property(seed = "3", tries = 50)
  void theHashIgnoresOrderCommentsMirrorsAndCredentials(@ForAll Random random) throws IOException {
    List<String> lines = new ArrayList<>(LINES);
    lines.add("# a remark");
    Collections.shuffle(lines, random);
    String moved =
        String.join("\r\n", lines)
            .replace("https://example.org", "https://me:secret@mirror.example.org/t/token");

    assertThat(lock("@EXPLICIT\n" + moved).hash()).isEqualTo(lock(TEXT).hash());
  }

  @Test
  void theHashCoversAllThatIsInstalled() throws IOException {
    Lock lock = lock(TEXT);

    assertThat(
            List.of(
                lock.hash(),
                lock(TEXT.replace(SHA, "e5".repeat(32))).hash(),
                lock(TEXT.replace("d4", "f6")).hash(),
                lock(TEXT.replace("#" + SHA, "")).hash(),
                lock(TEXT.replace("#" + SHA, "").replace("/main/", "/other/")).hash(),
                lock.withVariables(Map.of("A", "1")).hash(),
                lock.withVariables(Map.of("A", "2")).hash()))
        .doesNotHaveDuplicates();
  }

  @Property(seed = "4", tries = 200)
  void aWrittenLockReadsBackWhole(@ForAll String value) throws IOException {
    Lock lock = lock(TEXT).withVariables(Map.of("NAME", value));

    assertThat(lock(ExplicitList.write(lock, ""))).isEqualTo(lock);
  }

  @Test
  void mistakesAreNamed() {
    assertRefused("@EXPLICIT\n" + CHANNEL + "/osx-arm64/a-1-0.conda", "osx-arm64", "linux-64");
    assertRefused("@EXPLICIT\nnumpy=2", "line 2", ".conda");
    assertRefused("@EXPLICIT\n" + CHANNEL + "/noarch/a-1-0.conda#abc", "line 2", "SHA-256");
    assertRefused(TEXT + "\n" + CHANNEL + "/linux-64/python-3.12.1-h1_0.conda", "line 6", "twice");
    assertRefused(
        TEXT + "\n# pip b @ git+https://example.org/b.git@main", "line 6", "does not pin");
    assertRefused("@EXPLICIT\n", "no packages");
  }

  @Test
  void aLockOfTheFirstFormatKeepsItsTextAndItsHash() throws IOException {
    String released =
        """
        # platform: linux-64
        # spec 5d41402abc4b2a76b9719d911017c592
        # variable MODE="fast"
        @EXPLICIT
        https://example.org/main/linux-64/python-3.13.1-h1_0.conda#SHA
        # pip tool @ https://example.org/tool-1.0-py3-none-any.whl#sha256=SHA
        """
            .replace("SHA", Fixtures.SHA);

    Definition read = Fixtures.read(released + "# r packages come later\n");

    assertThat(ExplicitList.write(read.lock.orElseThrow(), read.specKey)).isEqualTo(released);
    assertThat(read.lock.orElseThrow().hash()).isEqualTo("da46e31092270ecde4ac8fac4792210e");
  }

  @Test
  void rSourcesMakeItFormatTwoAndALaterFormatIsRefused() throws IOException {
    Lock plain = Fixtures.lock("@EXPLICIT\n" + Fixtures.CHANNEL + "/noarch/a-1-0.conda");
    Lock lock =
        plain.withR(
            List.of(
                RPackage.of("Own.Part", "1.0-2", "https://example.org/a.tar.gz", Fixtures.SHA)));
    String text = ExplicitList.write(lock, "");

    assertThat(Fixtures.lock(text)).isEqualTo(lock);
    assertThat(lock.hash()).isNotEqualTo(plain.hash());
    Fixtures.assertRefused(text.replace("format: 2", "format: 3"), "format 3", "Upgrade envspark");
    Fixtures.assertRefused(text.replace("#sha256=a1", "#sha256="), "line 5", "damaged");
  }
}
