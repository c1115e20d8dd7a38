package envspark.packer.cache;

import envspark.packer.support.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.IOUtils;

/**
 * A link in the place of a prefix that a notebook has moved on from, which would otherwise cost
 * disk at each change. What its processes loaded from there is the same in the present prefix.
 */
public final class RetiredPrefixLink implements Closeable {
  private final Cache cache;
  private final Path prefix;
  private final List<Closeable> leases;

  private RetiredPrefixLink(Cache cache, Path prefix, List<Closeable> leases) {
    this.cache = cache;
    this.prefix = prefix;
    this.leases = leases;
  }

  /** Where another process uses the cache's {@code prefix}, this only keeps it as it is. */
  public static RetiredPrefixLink inPlaceOf(Cache cache, Path prefix, Path present)
      throws IOException, InterruptedException {
    Path slot = Folders.parent(prefix);
    cache.replaceIfUnused(
        slot,
        () -> {
          Files.createDirectory(slot);
          Files.createSymbolicLink(prefix, present);
        });
    return new RetiredPrefixLink(cache, prefix, List.of(cache.use(slot), cache.use(prefix)));
  }

  public void pointTo(Path present) throws IOException {
    if (Files.isSymbolicLink(prefix)) {
      Folders.link(prefix, present);
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(leases.toArray(new Closeable[0]));
    if (Files.isSymbolicLink(prefix)) {
      cache.removeIfUnused(Folders.parent(prefix));
    }
  }
}
