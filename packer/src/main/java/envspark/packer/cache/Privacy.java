package envspark.packer.cache;

import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** The cache holds programs that the user will run, so nobody else may reach into it. */
final class Privacy {
  private static final int STICKY = 01000;
  private static final int GROUP_WRITES = 020;
  private static final int ALL_WRITE = 002;

  /** Lower ids are the system's own, which admins give shared disks to. */
  private static final int FIRST_PERSON = 1000;

  /** How NFS shows root. */
  private static final int NOBODY = 65534;

  /** Has this process's ids, also for a user whom /etc/passwd does not list. */
  private static final Path SELF = Path.of("/proc/self");

  private Privacy() {}

  /** Closes {@code root}, a real path, to others, or refuses it if they could have changed it. */
  static void ensure(Path root, Path home) throws IOException {
    if (!isOurs(root)) {
      throw refusal(root, "it belongs to another user");
    } else if ((number(root, "mode") & STICKY) != 0) {
      throw refusal(root, "it is shared between users");
    }
    Path realHome = Files.exists(home) ? home.toRealPath() : Path.of("/");
    for (Path above = root.getParent(); above != null; above = above.getParent()) {
      // Whoever can write the home folder can run code as its user anyway.
      checkAbove(above, realHome.startsWith(above));
    }
    if (!Files.getPosixFilePermissions(root).equals(Folders.PRIVATE.value())) {
      for (Path entry : Folders.list(root)) {
        if (!isOurs(entry)) {
          throw refusal(entry, "another user put it there");
        }
      }
      Files.setPosixFilePermissions(root, Folders.PRIVATE.value());
    }
  }

  /** Whoever can write a folder above the cache can put another cache in its place. */
  private static void checkAbove(Path folder, boolean holdsHome) throws IOException {
    int mode = number(folder, "mode");
    int writers = (mode & STICKY) == 0 ? mode : 0;
    int owner = number(folder, "uid");
    int group = number(folder, "gid");
    if ((writers & ALL_WRITE) != 0) {
      throw refusal(folder, "every user can write to it");
    } else if (holdsHome) {
      return;
    } else if (!isOurs(folder) && owner >= FIRST_PERSON && owner != NOBODY) {
      throw refusal(folder, "it belongs to another user");
    } else if ((writers & GROUP_WRITES) != 0 && group != 0 && group != number(SELF, "gid")) {
      throw refusal(folder, "its group can write to it");
    }
  }

  static boolean isOurs(Path path) throws IOException {
    return Files.getAttribute(path, "unix:uid", LinkOption.NOFOLLOW_LINKS)
        .equals(number(SELF, "uid"));
  }

  private static int number(Path path, String attribute) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:" + attribute);
  }

  private static FileSystemException refusal(Path path, String why) {
    return new FileSystemException(path.toString(), null, why);
  }
}
