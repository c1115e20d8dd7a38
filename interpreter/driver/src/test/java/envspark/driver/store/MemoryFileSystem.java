package envspark.driver.store;

import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/**
 * Behaves like HDFS, with owners, modes and a clock that a test sets. It enforces no permission.
 */
final class MemoryFileSystem extends FileSystem {
  static final String USER = "ada";

  /** The time on the file system, and on the machines that use it. */
  long now = 1_800_000_000_000L;

  /** The calls so far, such as "create NAME". */
  final List<String> calls = new ArrayList<>();

  private final Map<String, Entry> entries = new TreeMap<>(Map.of("/", new Entry(true)));
  private final Map<String, Action> hooks = new ConcurrentHashMap<>();
  private URI uri;

  final class Entry {
    final ByteArrayOutputStream content = new ByteArrayOutputStream();
    final boolean folder;
    String owner = USER;
    String group = "team";
    FsPermission mode;
    long modified = now;
    long accessed = now;

    Entry(boolean folder) {
      this.folder = folder;
      mode = new FsPermission(folder ? "755" : "644");
    }

    Entry owner(String name) {
      owner = name;
      return this;
    }

    Entry group(String name) {
      group = name;
      return this;
    }

    Entry mode(String octal) {
      mode = new FsPermission(Short.parseShort(octal, 8));
      return this;
    }

    Entry age(long millis) {
      modified = now - millis;
      accessed = modified;
      return this;
    }
  }

  interface Action {
    void run() throws IOException;
  }

  /** Opens the store at this path on a new, empty file system. An empty path is the user's own. */
  static Store newStore(String scheme, String teamPath) throws IOException {
    // Hadoop keeps one instance for each authority.
    URI uri = URI.create(scheme + "://" + UUID.randomUUID() + ".example.org");
    Configuration hadoop = new Configuration(false);
    hadoop.setClass("fs." + scheme + ".impl", MemoryFileSystem.class, FileSystem.class);
    FileSystem.setDefaultUri(hadoop, uri);
    MemoryFileSystem files = (MemoryFileSystem) FileSystem.get(hadoop);
    return new Store(teamPath, hadoop, USER, () -> files.now);
  }

  /** Adds a file of this many zeros. */
  Entry put(Path file, int size) {
    mkdirs(file.getParent(), FsPermission.getDirDefault());
    Entry entry = new Entry(false);
    entry.content.writeBytes(new byte[size]);
    entries.put(key(file), entry);
    return entry;
  }

  /** Returns a file or folder. A missing one is made as a folder. */
  Entry at(Path path) {
    mkdirs(path, FsPermission.getDirDefault());
    return entries.get(key(path));
  }

  List<String> names(Path folder) {
    return entries.keySet().stream()
        .map(Path::new)
        .filter(path -> !path.isRoot() && key(path.getParent()).equals(key(folder)))
        .map(Path::getName)
        .toList();
  }

  /** Runs the action once, just before the next call that starts with this text. */
  void before(String call, Action action) {
    hooks.put(call, action);
  }

  private void called(String method, Path path) throws IOException {
    String call = method + " " + path.getName();
    calls.add(call);
    for (String start : List.copyOf(hooks.keySet())) {
      if (call.startsWith(start)) {
        hooks.remove(start).run();
      }
    }
  }

  private static String key(Path path) {
    return path.toUri().getPath();
  }

  @Override
  public void initialize(URI name, Configuration hadoop) throws IOException {
    super.initialize(name, hadoop);
    uri = URI.create(name.getScheme() + "://" + name.getAuthority());
  }

  @Override
  public URI getUri() {
    return uri;
  }

  @Override
  public Path getHomeDirectory() {
    return new Path(uri + "/user/" + USER);
  }

  @Override
  public Path getWorkingDirectory() {
    return getHomeDirectory();
  }

  @Override
  public FSDataOutputStream create(
      Path file,
      FsPermission mode,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    called("create", file);
    if (!overwrite && exists(file)) {
      throw new FileAlreadyExistsException(file.toString());
    }
    return new FSDataOutputStream(put(file, 0).content, null);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    called("rename", to);
    if (exists(to) && uri.getScheme().equals("s3a")) {
      throw new FileAlreadyExistsException(to.toString());
    } else if (exists(to) || !exists(from)) {
      return false;
    }
    entries.put(key(to), entries.remove(key(from)));
    return true;
  }

  @Override
  public boolean delete(Path file, boolean recursive) throws IOException {
    called("delete", file);
    return entries.remove(key(file)) != null;
  }

  @Override
  public FileStatus[] listStatus(Path folder) throws IOException {
    called("list", getFileStatus(folder).getPath());
    List<FileStatus> found = new ArrayList<>();
    for (String name : names(folder)) {
      found.add(getFileStatus(new Path(folder, name)));
    }
    return found.toArray(FileStatus[]::new);
  }

  @Override
  public boolean mkdirs(Path folder, FsPermission mode) {
    for (Path path = folder; path != null; path = path.getParent()) {
      entries.putIfAbsent(key(path), new Entry(true));
    }
    return true;
  }

  @Override
  public void setPermission(Path path, FsPermission mode) {
    entries.get(key(path)).mode = mode;
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    Entry entry = entries.get(key(path));
    if (entry == null) {
      throw new FileNotFoundException(path.toString());
    }
    return new FileStatus(
        entry.content.size(),
        entry.folder,
        1,
        0,
        entry.modified,
        entry.accessed,
        entry.mode,
        entry.owner,
        entry.group,
        makeQualified(path));
  }

  @Override
  public FSDataInputStream open(Path file, int bufferSize) {
    throw new UnsupportedOperationException("The store never reads a file.");
  }

  @Override
  public FSDataOutputStream append(Path file, int bufferSize, Progressable progress) {
    throw new UnsupportedOperationException("The store never writes a file again.");
  }

  @Override
  public void setWorkingDirectory(Path folder) {
    throw new UnsupportedOperationException();
  }
}
