package envspark.packer.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.commons.io.function.IORunnable;

/** The cache's rules of access. {@link CacheLayout} says what lies in it. */
public final class Cache {
  /**
   * Packages have room for a prefix of 255 bytes in their binaries, and micromamba overruns that
   * without a word. The longest that we add is that of a scratch prefix.
   */
  private static final int LONGEST_ROOT = 255 - ("/tmp/" + new UUID(0, 0) + "/prefix").length() - 1;

  private static final String USE = "use ";

  private final Path root;

  private Cache(Path root) {
    this.root = root;
  }

  /** Opens the cache that these process variables name, creating it on first use. */
  public static Cache open(Map<String, String> variables) throws IOException {
    String home = variables.getOrDefault("HOME", System.getProperty("user.home"));
    String xdg = variables.getOrDefault("XDG_CACHE_HOME", "");
    String chosen = variables.getOrDefault(EnvsparkVariables.CACHE_DIR, "");
    Path root =
        !chosen.isEmpty()
            ? Path.of(chosen)
            : (xdg.isEmpty() ? Path.of(home, ".cache") : Path.of(xdg)).resolve("envspark");
    try {
      Files.createDirectories(root, Folders.PRIVATE);
      checkLength(root.toRealPath());
      Privacy.ensure(root.toRealPath(), Path.of(home));
      return new Cache(root.toRealPath());
    } catch (FileSystemException e) {
      throw new EnvsparkException(
          "The cache "
              + root
              + " cannot be used ("
              + (e.getReason() == null ? e : e.getMessage())
              + "). Set "
              + EnvsparkVariables.CACHE_DIR
              + " to a folder of your own.",
          e);
    }
  }

  private static void checkLength(Path root) {
    int bytes = root.toString().getBytes(UTF_8).length;
    if (bytes > LONGEST_ROOT) {
      throw new EnvsparkException(
          "The cache's path has "
              + bytes
              + " bytes, and conda's programs break under one of more than "
              + LONGEST_ROOT
              + ": "
              + root
              + ". Set "
              + EnvsparkVariables.CACHE_DIR
              + " to a shorter one.");
    }
  }

  public Path root() {
    return root;
  }

  /** Where a part of the cache is, or would be. */
  public Path path(CacheLayout part) {
    return root.resolve(part.fileName);
  }

  /** One of the cache's top folders, created if need be. */
  public Path folder(CacheLayout folder) throws IOException {
    return Files.createDirectories(path(folder), Folders.PRIVATE);
  }

  /**
   * The entries of a top folder. Only names of our own making: the user may have chosen a folder
   * that holds other things.
   */
  public List<Path> entries(CacheLayout folder) throws IOException {
    return Folders.list(path(folder)).stream()
        .filter(entry -> entry.getFileName().toString().matches("[0-9a-f-]{32,36}"))
        .collect(toList());
  }

  /** Makes the caller the only builder of {@code entry}, showing any wait for another. */
  public Closeable build(Path entry, Progress progress) throws IOException, InterruptedException {
    return locks()
        .acquire(
            buildLock(entry),
            false,
            () ->
                progress.report("Waiting for another build of this environment", Progress.UNKNOWN));
  }

  /** As {@link #build}, but empty where that would wait. */
  public Optional<Closeable> tryBuild(Path entry) throws IOException {
    return locks().tryAcquire(buildLock(entry), false);
  }

  /** Keeps {@code entry} from being removed. It need not exist yet. */
  public Closeable use(Path entry) throws IOException, InterruptedException {
    return locks().acquire(useLock(entry), true, () -> {});
  }

  /** Removes {@code entry} unless a process uses it, and tells whether it did. */
  public boolean removeIfUnused(Path entry) throws IOException {
    return replaceIfUnused(entry, () -> {});
  }

  /** The same, with {@code successor} run as soon as the entry's place is free. */
  boolean replaceIfUnused(Path entry, IORunnable successor) throws IOException {
    Optional<Closeable> lock = locks().tryAcquire(useLock(entry), false);
    if (lock.isEmpty()) {
      return false;
    }
    try (Closeable unused = lock.get()) {
      if (RunningCommands.use(this, entry)) {
        return false;
      } else if (Files.exists(entry)) {
        // Moved first, so that a crash in mid-deletion leaves no entry that looks whole.
        Path doomed = folder(CacheLayout.TMP).resolve(UUID.randomUUID().toString());
        try (Closeable unusedToo = locks().tryAcquire(useLock(doomed), true).orElseThrow()) {
          Folders.replace(entry, doomed);
          // A command takes no lock. It writes its marker and then looks for the entry, so one that
          // has just found it is seen now.
          if (RunningCommands.use(this, entry)) {
            Folders.replace(doomed, entry);
            return false;
          }
          successor.run();
          Scratch.delete(doomed);
        }
      }
    }
    return true;
  }

  public boolean isUsed(Path entry) throws IOException {
    Optional<Closeable> lock = locks().tryAcquire(useLock(entry), false);
    if (lock.isPresent()) {
      lock.get().close();
    }
    return lock.isEmpty() || RunningCommands.use(this, entry);
  }

  /** The entries that this process has in {@link #use}, apart from scratch folders. */
  public List<Path> usedHere() throws IOException {
    return locks().names().stream()
        .filter(name -> name.startsWith(USE))
        .map(name -> root.resolve(name.substring(USE.length())))
        .filter(entry -> !entry.startsWith(path(CacheLayout.TMP)))
        .sorted()
        .collect(toList());
  }

  /** A private folder that goes when it is closed or, if its process died, at the next call. */
  public Scratch scratch() throws IOException, InterruptedException {
    for (Path left : entries(CacheLayout.TMP)) {
      removeIfUnused(left);
    }
    Path folder = folder(CacheLayout.TMP).resolve(UUID.randomUUID().toString());
    Closeable lease = use(folder);
    return new Scratch(Files.createDirectory(folder), lease);
  }

  /** Looked up each time, since the whole cache may have been deleted by hand meanwhile. */
  private Locks locks() throws IOException {
    Files.createDirectories(root, Folders.PRIVATE);
    return Locks.of(path(CacheLayout.LOCKS));
  }

  private String buildLock(Path entry) {
    return "build " + root.relativize(entry);
  }

  private String useLock(Path entry) {
    return USE + root.relativize(entry);
  }

  /** A temporary folder. */
  public static final class Scratch implements Closeable {
    private static final String LOCAL = "envspark-local";

    public final Path folder;
    private final Closeable lease;

    private Scratch(Path folder, Closeable lease) {
      this.folder = folder;
      this.lease = lease;
    }

    /** Makes its one private folder on the system's temporary disk, which goes with it. */
    public Path local() throws IOException {
      Path local = Files.createTempDirectory("envspark-local");
      Files.createSymbolicLink(folder.resolve(LOCAL), local);
      return local;
    }

    private static void delete(Path folder) throws IOException {
      Path link = folder.resolve(LOCAL);
      // After a reboot, or on another machine that shares the cache, the name may be anybody's.
      if (Files.isSymbolicLink(link)
          && Files.exists(link)
          && Privacy.isOurs(Files.readSymbolicLink(link))) {
        Folders.delete(Files.readSymbolicLink(link));
      }
      Folders.delete(folder);
    }

    @Override
    public void close() throws IOException {
      try (lease) {
        delete(folder);
      }
    }
  }
}
