package envspark.packer.archive;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * What an archive holds, file by file, so that another can be made as a change to it. Bytecode is
 * left out, since Python writes it whenever it likes: it goes with its source.
 */
public final class Listing {
  private static final String BYTECODE = "__pycache__";

  /** By name: a checksum, a space and the size. */
  private final Map<String, String> files = new ConcurrentHashMap<>();

  Listing() {}

  static boolean covers(String name) {
    return !name.contains(BYTECODE);
  }

  void add(String name, long checksum, long size) {
    if (covers(name)) {
      files.put(name, Long.toHexString(checksum) + " " + size);
    }
  }

  public static Listing read(Path file) throws IOException {
    Listing listing = new Listing();
    String[] fields = Files.readString(file).split("\0", -1);
    for (int i = 1; i < fields.length; i += 2) {
      listing.files.put(fields[i - 1], fields[i]);
    }
    return listing;
  }

  public void write(Path file) throws IOException {
    StringBuilder text = new StringBuilder();
    files.forEach((name, value) -> text.append(name).append('\0').append(value).append('\0'));
    Folders.write(file, text.toString());
  }

  /** A key for the content, less the caches that programs keep in it. */
  public String key() {
    return Digests.key(
        files.entrySet().stream()
            .filter(file -> !file.getKey().startsWith("var/cache/"))
            .map(Object::toString)
            .sorted()
            .collect(toList()));
  }

  private long bytes(Collection<String> names) {
    return names.stream()
        .map(name -> requireNonNull(files.get(name)))
        .mapToLong(value -> Long.parseLong(value.substring(value.indexOf(' ') + 1)))
        .sum();
  }

  private Set<String> folders() {
    Set<String> folders = new HashSet<>();
    for (String name : files.keySet()) {
      String folder = folderOf(name);
      while (!folder.isEmpty() && folders.add(folder)) {
        folder = folderOf(folder);
      }
    }
    return folders;
  }

  private static String folderOf(String name) {
    return name.substring(0, Math.max(0, name.lastIndexOf('/')));
  }

  /** What turns the files of one listing into those of another. */
  static final class Difference {
    /** Files and whole folders, to be deleted first. */
    final Set<String> removed = new TreeSet<>();

    /** Of the later listing's bytes, how much is new. */
    final double share;

    private final Set<String> written = new HashSet<>();

    Difference(Listing before, Listing after) {
      after.files.forEach(
          (name, value) -> {
            if (!value.equals(before.files.get(name))) {
              written.add(name);
            }
          });
      share = after.bytes(written) / (double) Math.max(1, after.bytes(after.files.keySet()));
      before.files.keySet().stream()
          .filter(name -> !after.files.containsKey(name))
          .forEach(removed::add);
      // All sources have the same time, so Python would take the old bytecode of one as long.
      List<String> bytecode =
          Stream.concat(written.stream(), removed.stream())
              .filter(name -> name.endsWith(".py"))
              .map(name -> name.substring(0, name.lastIndexOf('/') + 1) + BYTECODE)
              .collect(toList());
      removed.addAll(bytecode);
      Set<String> folders = before.folders();
      folders.removeAll(after.folders());
      removed.addAll(folders);
    }

    boolean ships(String name) {
      return written.contains(name) || (!covers(name) && removed.contains(folderOf(name)));
    }
  }
}
