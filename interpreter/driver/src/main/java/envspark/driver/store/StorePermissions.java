package envspark.driver.store;

import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Decides which files of a store may be used. Nodes run the code in an archive as the user, so
 * nobody whom the user does not trust may be able to change one. A user's own store trusts only
 * that user. A team's store trusts everyone who may write to its folder.
 */
final class StorePermissions {
  /**
   * The URI schemes of file systems that report the same owner and mode for every file. There, the
   * bucket's policy decides who may write, and we have nothing to check.
   */
  private static final String OBJECT_STORES = "s3[an]?|gs|oss|obs|cosn?|wasbs?";

  private final FileSystem files;
  private final Path root;
  private final boolean team;
  private final String user;

  StorePermissions(FileSystem files, Path root, boolean team, String user) {
    this.files = files;
    this.root = root;
    this.team = team;
    this.user = user;
  }

  FsPermission ofNewFolder() {
    return new FsPermission(team ? "770" : "700");
  }

  FsPermission ofNewFile() {
    return new FsPermission(team ? "440" : "400");
  }

  /** Fails if an untrusted user could replace a file, by writing to the folder or to one above. */
  void checkFolders() throws IOException {
    if (isObjectStore()) {
      return;
    }
    FileStatus own = files.getFileStatus(root);
    if (!isTrusted(own)) {
      throw writableByOthers(own);
    }
    // Refusing a user's own store for its parents would protect nothing. The archive would go to
    // Spark's staging folder instead, which has the same parents.
    if (team) {
      for (Path folder = root.getParent(); folder != null; folder = folder.getParent()) {
        FileStatus parent = files.getFileStatus(folder);
        // In a sticky folder, such as /tmp, users cannot rename or delete each other's entries.
        if (allMayWrite(parent) && !parent.getPermission().getStickyBit()) {
          throw writableByOthers(parent);
        }
      }
    }
  }

  boolean isTrusted(FileStatus file) throws IOException {
    if (isObjectStore()) {
      return true;
    } else if (allMayWrite(file)) {
      return false;
    }
    boolean groupMayWrite = file.getPermission().getGroupAction().implies(FsAction.WRITE);
    return team
        ? !groupMayWrite || file.getGroup().equals(files.getFileStatus(root).getGroup())
        : !groupMayWrite && isOwn(file);
  }

  boolean isOwn(FileStatus file) {
    return file.getOwner().equals(user);
  }

  private boolean isObjectStore() {
    return root.toUri().getScheme().matches(OBJECT_STORES);
  }

  private static boolean allMayWrite(FileStatus file) {
    return file.getPermission().getOtherAction().implies(FsAction.WRITE);
  }

  private static IOException writableByOthers(FileStatus folder) {
    return new IOException(
        String.format(
            "%s can be written by other users (%s, %s)",
            folder.getPath(), folder.getOwner(), folder.getPermission()));
  }
}
