package envspark.packer.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManifestTest {
  @TempDir Path root;

  private static Path write(Path file) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, "text");
  }

  private static List<Path> writeSome(Path prefix, String name, Random random) throws IOException {
    List<Path> files = new ArrayList<>();
    for (int n = 0; n < 100; n++) {
      Path folder = Path.of("");
      for (int depth = random.nextInt(5); depth > 0; depth--) {
        folder = folder.resolve("d" + random.nextInt(4));
      }
      files.add(prefix.relativize(write(prefix.resolve(folder).resolve(name + n))));
    }
    return files;
  }

  @Test
  void everyFileCountsAtAnyDepthExceptBytecodeAndCaches() throws IOException {
    Random random = new Random(1);
    Path prefix = root.resolve("prefix");
    Path manifest = root.resolve("manifest");
    List<Path> installed = writeSome(prefix, "installed", random);
    Files.createSymbolicLink(prefix.resolve("link"), Path.of("d0"));
    Manifest.write(manifest, prefix);
    write(prefix.resolve("d0/__pycache__/a.pyc"));
    write(prefix.resolve("var/cache/fonts"));
    assertThat(Manifest.compare(manifest, prefix).isClean()).isTrue();

    List<Path> added = writeSome(prefix, "added", random);
    Manifest found = Manifest.compare(manifest, prefix);
    assertThat(found.isWhole()).isTrue();
    assertThat(found.written()).containsExactlyInAnyOrderElementsOf(added);

    Files.delete(prefix.resolve(installed.get(0)));
    assertThat(Manifest.compare(manifest, prefix).isWhole()).isFalse();
  }

  @Test
  void aLinkToALaterPrefixIsNotThePrefix() throws IOException {
    Path prefix = write(root.resolve("prefix/installed")).getParent();
    Path manifest = root.resolve("manifest");
    Manifest.write(manifest, prefix);
    Path later = Files.move(prefix, root.resolve("later"));
    write(later.resolve("added"));
    Files.createSymbolicLink(prefix, later);

    assertThat(Manifest.compare(manifest, prefix).isWhole()).isFalse();
  }
}
