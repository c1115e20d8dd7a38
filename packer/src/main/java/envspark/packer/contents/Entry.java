package envspark.packer.contents;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One name in the archive: a file, a symbolic link or an empty folder. */
public final class Entry {
  /**
   * The time of every entry, 2000-01-01. Install times differ between prefixes, and would keep them
   * from sharing layers. {@link Bytecode} moves the times recorded in .pyc files to match.
   */
  public static final int TIME = 946_684_800;

  public enum Kind {
    FILE,
    LINK,
    FOLDER
  }

  public final String name;

  /** Its name in the prefix, by which packages' records know it. */
  public final String installedName;

  public final Kind kind;
  public final int mode;
  public final long size;

  /** The time on disk, in seconds. */
  public final long modified;

  /** Where the bytes of a file are, unless they are {@link #generated}. */
  public final @Nullable Path source;

  public final byte @Nullable [] generated;

  /** The target of a link, relative to its folder; otherwise empty. */
  public final String target;

  private Entry(
      String name,
      String installedName,
      Kind kind,
      int mode,
      long size,
      long modified,
      @Nullable Path source,
      byte @Nullable [] generated,
      String target) {
    this.name = name;
    this.installedName = installedName;
    this.kind = kind;
    this.mode = mode;
    this.size = size;
    this.modified = modified;
    this.source = source;
    this.generated = generated;
    this.target = target;
  }

  static Entry file(String name, Path source, PosixFileAttributes attributes) {
    // The same under any umask, since whoever unpacks it may not be who runs it.
    int mode = attributes.permissions().contains(PosixFilePermission.OWNER_EXECUTE) ? 0755 : 0644;
    long modified = attributes.lastModifiedTime().to(TimeUnit.SECONDS);
    return new Entry(name, name, Kind.FILE, mode, attributes.size(), modified, source, null, "");
  }

  public static Entry generated(String name, int mode, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return new Entry(name, name, Kind.FILE, mode, bytes.length, TIME, null, bytes, "");
  }

  static Entry link(String name, String target) {
    return new Entry(name, name, Kind.LINK, 0777, 0, TIME, null, null, target);
  }

  static Entry folder(String name) {
    return new Entry(name, name, Kind.FOLDER, 0755, 0, TIME, null, null, "");
  }

  public Entry renamed(String newName) {
    return new Entry(newName, installedName, kind, mode, size, modified, source, generated, target);
  }

  public Entry resized(long newSize) {
    return newSize == size
        ? this
        : new Entry(name, installedName, kind, mode, newSize, modified, source, generated, target);
  }

  public boolean isExecutable() {
    return (mode & 0111) != 0;
  }

  /** The way from this entry's folder to the root of the environment, such as {@code /../..}. */
  public String upToRoot() {
    return "/..".repeat((int) name.chars().filter(c -> c == '/').count());
  }

  /** Whether a file that starts with these four or more bytes is a compiled program or library. */
  public static boolean isElf(byte[] start) {
    return start[0] == 0x7f && start[1] == 'E' && start[2] == 'L' && start[3] == 'F';
  }
}
