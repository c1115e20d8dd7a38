package envspark.packer.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.contents.Entry;
import envspark.packer.contents.PackOptions;
import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * Compressed layers in the cache, as {@code layers/SHAPE/FINGERPRINT.CHECKSUM.gz}. The shape is a
 * digest of the names and the settings: when its folder is missing, no layer can match, and the
 * files need not be read twice. The checksum is the stored file's own.
 */
final class LayerStore {
  private final Cache cache;
  private final PackOptions options;

  LayerStore(Cache cache, PackOptions options) {
    this.cache = cache;
    this.options = options;
  }

  Shape shape(List<Entry> layer) throws IOException, InterruptedException {
    CRC32C names = new CRC32C();
    layer.forEach(entry -> names.update(entry.name.getBytes(UTF_8)));
    String key =
        Digests.key(
            List.of(
                Packer.FORMAT_VERSION,
                options.compressLevel() + " " + GzipMembers.NATIVE,
                options.namePrefix(),
                layer.get(0).name,
                Long.toString(names.getValue())));
    Path folder = cache.path(CacheLayout.LAYERS).resolve(key);
    return new Shape(folder, cache.use(folder));
  }

  /** The stored layers of one shape, kept from pruning until closed. */
  static final class Shape implements Closeable {
    private final Path folder;
    private final Closeable lease;

    private Shape(Path folder, Closeable lease) {
      this.folder = folder;
      this.lease = lease;
    }

    boolean isKnown() {
      return Files.isDirectory(folder);
    }

    /** The layer with this fingerprint, if it is stored and undamaged. */
    Optional<Path> find(String fingerprint) throws IOException {
      for (Path file : Folders.list(folder)) {
        String name = file.getFileName().toString();
        if (name.startsWith(fingerprint + ".")) {
          if (name.equals(fingerprint + "." + Digests.checksum(file) + ".gz")) {
            Files.setLastModifiedTime(folder, FileTime.from(Instant.now()));
            return Optional.of(file);
          }
          Files.deleteIfExists(file);
        }
      }
      return Optional.empty();
    }

    void add(Path written, String fingerprint, CRC32C checksum) throws IOException {
      String name = fingerprint + "." + Long.toHexString(checksum.getValue()) + ".gz";
      Folders.replace(written, Files.createDirectories(folder).resolve(name));
    }

    @Override
    public void close() throws IOException {
      lease.close();
    }
  }
}
