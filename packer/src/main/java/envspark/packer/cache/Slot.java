package envspark.packer.cache;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.apache.commons.io.IOUtils;

/**
 * One environment's folder in the cache, held against pruning while open.
 *
 * <p>A prefix has its own path written all through it, so it cannot be built aside and renamed. It
 * counts as whole only once its manifest, which is written last, is there and still true.
 */
public final class Slot implements Closeable {
  public final String hash;
  private final Path folder;

  /** The folder of the archives. All copies of a prefix pack to the same ones, so they share it. */
  private final Path home;

  private final Cache cache;
  private final List<Closeable> leases = new ArrayList<>();
  private boolean built;

  private Slot(String hash, Path folder, Cache cache) throws IOException, InterruptedException {
    this.hash = hash;
    this.folder = folder;
    this.cache = cache;
    home = folder.resolveSibling(hash);
    leases.add(cache.use(home));
    if (!home.equals(folder)) {
      leases.add(cache.use(folder));
    }
  }

  /** For the archives of a prefix that lies elsewhere. */
  public static Slot withoutPrefix(Cache cache, String hash)
      throws IOException, InterruptedException {
    return new Slot(hash, cache.folder(CacheLayout.ENVS).resolve(hash), cache);
  }

  /**
   * A slot whose prefix is as the {@code builder} makes it. One that has been changed is put right
   * if nobody has it open, and is otherwise left to them: then this is a copy beside it.
   */
  public static Slot withPrefix(Cache cache, String hash, Builder builder, Progress progress)
      throws IOException, InterruptedException {
    for (int copy = 0; ; copy++) {
      Slot slot =
          new Slot(
              hash,
              cache.folder(CacheLayout.ENVS).resolve(hash + (copy == 0 ? "" : "-" + copy)),
              cache);
      boolean taken = false;
      try {
        taken = slot.take(builder, progress);
      } finally {
        if (!taken) {
          slot.abandon();
        }
      }
      if (taken) {
        return slot;
      }
    }
  }

  private boolean take(Builder builder, Progress progress)
      throws IOException, InterruptedException {
    try (Closeable unused = cache.build(prefix(), progress)) {
      Manifest found = compare();
      if (!found.isClean() && cache.isUsed(prefix())) {
        return false;
      } else if (found.isWhole()) {
        found.removeAdded();
      } else {
        Files.createDirectories(folder);
        Files.deleteIfExists(manifest());
        Folders.delete(prefix());
        builder.build(prefix());
        Folders.write(folder.resolve("size"), Long.toString(Manifest.write(manifest(), prefix())));
        built = true;
      }
      leases.add(cache.use(prefix()));
      Inputs.stamp(manifest());
      return true;
    }
  }

  /** The same prefix, as it is now, held until that slot is closed too. */
  public Slot share() throws IOException, InterruptedException {
    Slot twin = new Slot(hash, folder, cache);
    twin.leases.add(cache.use(prefix()));
    return twin;
  }

  public Path prefix() {
    return folder.resolve("prefix");
  }

  private Path manifest() {
    return folder.resolve("manifest");
  }

  /** Whether the prefix had to be made for it. */
  public boolean wasBuilt() {
    return built;
  }

  /** How the prefix differs from what was installed. */
  public Manifest compare() throws IOException {
    return Manifest.compare(manifest(), prefix());
  }

  /** Notes where it came from, and by the folder's time that it was used. */
  public void touch(String label) throws IOException {
    for (Path used : new HashSet<>(List.of(folder, home))) {
      Folders.write(Files.createDirectories(used).resolve("source"), label);
    }
  }

  /** Has the {@code builder} write the archive of this name unless it is there undamaged. */
  public Path ensureArchive(String name, Builder builder, Progress progress)
      throws IOException, InterruptedException {
    Path archive = file(name);
    try (Closeable unused = cache.build(archive, progress)) {
      if (!hasArchive(name)) {
        try (Cache.Scratch scratch = cache.scratch()) {
          Path draft = scratch.folder.resolve(name);
          builder.build(draft);
          Files.createDirectories(home);
          Folders.write(file(name + ".crc"), Digests.checksum(draft));
          Folders.replace(draft, archive);
        }
      }
      return archive;
    }
  }

  /** Whether it is there undamaged. */
  public boolean hasArchive(String name) throws IOException {
    Path checksum = file(name + ".crc");
    return Files.exists(file(name))
        && Files.exists(checksum)
        && Files.readString(checksum, ISO_8859_1).equals(Digests.checksum(file(name)));
  }

  /** A file among the archives. */
  public Path file(String name) {
    return home.resolve(name);
  }

  /** Closes after a failure, and leaves nothing half-built. */
  private void abandon() throws IOException {
    close();
    if (!Files.exists(manifest())) {
      cache.removeIfUnused(folder);
    }
  }

  @Override
  public void close() throws IOException {
    folder.toFile().setLastModified(System.currentTimeMillis());
    home.toFile().setLastModified(System.currentTimeMillis());
    IOUtils.close(leases.toArray(new Closeable[0]));
  }

  public interface Builder {
    void build(Path target) throws IOException, InterruptedException;
  }
}
