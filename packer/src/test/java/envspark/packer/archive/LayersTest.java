package envspark.packer.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.cache.CacheLayout;
import envspark.packer.contents.PackOptions;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LayersTest {
  @TempDir Path root;

  private FakePrefix prefix(String name) throws IOException {
    FakePrefix prefix = new FakePrefix(root, name);
    byte[] noise = new byte[3 << 20];
    new Random(8).nextBytes(noise);
    prefix.file("lib/big", new String(noise, ISO_8859_1));
    prefix.file("etc/small.conf", "home=@PREFIX@ size=1");
    prefix.record("big", "lib/big");
    prefix.record("small", "etc/small.conf");
    return prefix;
  }

  @Test
  void theBytesDependOnNeitherThreadsNorCacheNorThePrefixsPath() throws Exception {
    FakePrefix prefix = prefix("one");
    Path cold = prefix.pack(PackOptions.builder().threads(1));

    assertThat(prefix.pack(PackOptions.builder().threads(3))).hasSameBinaryContentAs(cold);
    assertThat(prefix.result.compressed).isZero();
    Folders.delete(prefix.cache.folder(CacheLayout.LAYERS));
    assertThat(prefix("another-one").pack(PackOptions.builder().threads(5)))
        .hasSameBinaryContentAs(cold);
  }

  @Test
  void anotherPrefixCompressesOnlyItsNewPackage() throws Exception {
    prefix("one").pack(PackOptions.builder());
    FakePrefix other = prefix("another-one");
    other.file("lib/new", "new");
    other.record("new", "lib/new");

    assertThat(other.unpacked().resolve("lib/new")).hasContent("new");
    assertThat(other.result.compressed).isOne();
  }

  @Test
  void anEditThatKeepsSizeAndTimeIsNoticed() throws Exception {
    FakePrefix prefix = prefix("one");
    prefix.pack(PackOptions.builder());
    FileTime time = Files.getLastModifiedTime(prefix.path.resolve("etc/small.conf"));
    Files.setLastModifiedTime(prefix.file("etc/small.conf", "home=@PREFIX@ size=2"), time);

    assertThat(prefix.unpacked().resolve("etc/small.conf")).content().endsWith("size=2");
    assertThat(prefix.result.compressed).isOne();
  }

  @Test
  void damagedLayersAreCompressedAgain() throws Exception {
    FakePrefix prefix = prefix("one");
    Path good = prefix.pack(PackOptions.builder());
    for (Path shape : Folders.list(prefix.cache.folder(CacheLayout.LAYERS))) {
      try (RandomAccessFile layer =
          new RandomAccessFile(Folders.list(shape).get(0).toFile(), "rw")) {
        layer.seek(20);
        layer.writeLong(42);
      }
    }

    assertThat(prefix.pack(PackOptions.builder())).hasSameBinaryContentAs(good);
    assertThat(prefix.result.compressed).isEqualTo(prefix.result.layers);
  }
}
