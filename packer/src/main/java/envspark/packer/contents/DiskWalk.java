package envspark.packer.contents;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Tasks;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Lists what is on disk in a prefix, such that no link leads out of the listing. */
final class DiskWalk {
  /** Tools' own settings, which is where passwords are kept. */
  private static final Set<String> PRIVATE =
      Set.of(".condarc", "condarc", "condarc.d", ".mambarc", "pip.conf", ".netrc", ".pypirc");

  private final Path prefix;
  private final List<Filter> filters;
  private final List<Entry> entries = new ArrayList<>();

  private DiskWalk(Path prefix, List<Filter> filters) {
    this.prefix = prefix;
    this.filters = filters;
  }

  /** Walks {@code prefix}, which must be a real path. */
  static List<Entry> list(Path prefix, List<Filter> filters)
      throws IOException, InterruptedException {
    DiskWalk walk = new DiskWalk(prefix, filters);
    walk.folder(prefix, "");
    return walk.entries;
  }

  private void folder(Path folder, String namePrefix) throws IOException, InterruptedException {
    Tasks.checkInterrupt();
    boolean empty = true;
    try (DirectoryStream<Path> children = Files.newDirectoryStream(folder)) {
      for (Path child : children) {
        empty = false;
        String name = namePrefix + text(child.getFileName());
        // The last is bytecode that a running Python is about to rename.
        if (namePrefix.isEmpty()
            ? !isLeftOut(name)
            : !(namePrefix.endsWith("__pycache__/") && name.contains(".pyc."))) {
          child(child, name);
        }
      }
    }
    String name = namePrefix.isEmpty() ? "" : namePrefix.substring(0, namePrefix.length() - 1);
    if (empty && !name.isEmpty() && Filter.keeps(filters, name)) {
      entries.add(Entry.folder(name));
    }
  }

  private boolean isLeftOut(String topName) {
    // conda-meta is written anew. A base environment also holds the package cache and other envs.
    return PRIVATE.contains(topName)
        || topName.equals("conda-meta")
        || (Set.of("pkgs", "envs").contains(topName) && Files.exists(prefix.resolve("condabin")));
  }

  private void child(Path path, String name) throws IOException, InterruptedException {
    PosixFileAttributes attributes =
        Files.readAttributes(path, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    if (attributes.isDirectory()) {
      folder(path, name + "/");
    } else if (Filter.keeps(filters, name)) {
      if (attributes.isRegularFile()) {
        entries.add(Entry.file(name, path, attributes));
      } else if (attributes.isSymbolicLink()) {
        link(path, name);
      }
    }
  }

  private void link(Path path, String name) throws IOException {
    Path target = Files.readSymbolicLink(path);
    Path folder = Folders.parent(path);
    Path next = folder.resolve(target).normalize();
    if (!Files.exists(path)) {
      if (next.startsWith(prefix)) {
        // It leads nowhere here either, and YARN may fail on setting its permissions.
        return;
      }
      throw refusal(name, target, "which does not exist");
    }
    Path real = path.toRealPath();
    if (real.startsWith(prefix)) {
      Path relative = folder.relativize(real);
      entries.add(Entry.link(name, text(staysInside(folder, target) ? target : relative)));
    } else if (Files.isRegularFile(real)) {
      entries.add(Entry.file(name, real, Files.readAttributes(real, PosixFileAttributes.class)));
    } else {
      throw refusal(name, target, "which is outside the environment and not a file");
    }
  }

  /** Whether a link's own words never pass through a folder above the prefix. */
  private boolean staysInside(Path folder, Path target) throws IOException {
    Path at = folder;
    for (Path step : target) {
      at = at.resolve(step);
      if (target.isAbsolute() || !at.toRealPath().startsWith(prefix)) {
        return false;
      }
    }
    return true;
  }

  private static EnvsparkException refusal(String name, Path target, String why) {
    return new EnvsparkException(
        name
            + " is a link to "
            + target
            + ", "
            + why
            + ", so it would dangle on other machines. Replace it with a copy, or leave it out with --exclude '"
            + name
            + "'.");
  }

  /** A relative path as UTF-8 text, whatever the locale: only a URI exposes a path's bytes. */
  private static String text(Path relative) {
    String plain = relative.toString();
    for (int i = 0; i < plain.length(); i++) {
      if (plain.charAt(i) > 127) {
        String decoded = Path.of("/").resolve(relative).toUri().getPath().replaceAll("^/|/$", "");
        if (decoded.contains("\uFFFD")) {
          throw new EnvsparkException(
              "The file name " + decoded + " is not UTF-8. Rename the file.");
        }
        return decoded;
      }
    }
    return plain.isEmpty() ? "." : plain;
  }
}
