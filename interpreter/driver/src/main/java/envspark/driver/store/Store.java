package envspark.driver.store;

import envspark.driver.support.HadoopSettings;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.SparkConf;

/**
 * A folder on HDFS where archives are published once, so that nodes reuse what they unpacked. A
 * published file is never written again: YARN refuses one whose time has changed.
 */
public final class Store {
  private static final int MOST_NAMES = 5;
  private static final String DRAFT = ".draft-";

  /**
   * These report the same owner and mode for every file. Their buckets' policies decide instead.
   */
  private static final String OBJECT_STORES = "s3[an]?|gs|oss|obs|cosn?|wasbs?";

  final Configuration hadoop = HadoopSettings.ofThisJvm();
  public final Path root;
  public final FileSystem files;
  private final boolean team;

  /** The user's own store or, if {@code chosen} is not empty, the team's at that path. */
  public Store(String chosen) throws IOException {
    team = !chosen.isEmpty();
    Path path =
        team
            ? new Path(chosen)
            : new Path(
                HadoopSettings.stagingHome(
                    new SparkConf(),
                    hadoop,
                    UserGroupInformation.getCurrentUser().getShortUserName()),
                ".envspark");
    files = path.getFileSystem(hadoop);
    root = files.makeQualified(path);
  }

  /**
   * Returns where the content is, under {@code name} or, if that is taken by a bad file, a like
   * one. A {@code tag} claims it for that application.
   */
  Path publish(String name, String extension, long size, String tag, Content content)
      throws IOException, InterruptedException {
    checkUsable();
    if (!tag.isEmpty()) {
      new Claims(this).add(name, tag);
    }
    for (int attempt = 0; attempt < MOST_NAMES; attempt++) {
      Path file = new Path(root, name + (attempt == 0 ? "" : "-" + attempt) + extension);
      if (!files.exists(file)) {
        upload(file, content);
      }
      FileStatus status = files.getFileStatus(file);
      if (status.isFile() && status.getLen() == size && isTrusted(status)) {
        return file;
      }
    }
    throw new IOException(
        "every copy of "
            + name
            + " in "
            + root
            + " is partial or writable by others; run 'envspark cache prune'");
  }

  /** Creates the folder if need be. */
  public void checkUsable() throws IOException {
    if (root.toUri().getScheme().equals("file")) {
      throw new IOException("the default file system is not one that nodes share");
    }
    if (!files.exists(root)) {
      FileSystem.mkdirs(files, root, new FsPermission((short) (team ? 0770 : 0700)));
    }
    checkFolders();
  }

  private void upload(Path file, Content content) throws IOException {
    removeDeadDrafts();
    String process = ManagementFactory.getRuntimeMXBean().getName();
    Path draft = new Path(root, DRAFT + UUID.randomUUID() + "~" + process);
    files.deleteOnExit(draft);
    try {
      try (OutputStream out = new BufferedOutputStream(files.create(draft, false), 1 << 20)) {
        content.writeTo(out);
      }
      files.setPermission(draft, new FsPermission((short) (team ? 0440 : 0400)));
      // Fails if another process was quicker, whose file is just as good.
      files.rename(draft, file);
    } finally {
      files.delete(draft, false);
      files.cancelDeleteOnExit(draft);
    }
  }

  /** A draft is named for its process, as PID@HOST. Those of other hosts get a day. */
  void removeDeadDrafts() throws IOException {
    String host = ManagementFactory.getRuntimeMXBean().getName().replaceFirst(".*@", "@");
    for (FileStatus draft : files.listStatus(root, path -> path.getName().startsWith(DRAFT))) {
      String name = draft.getPath().getName();
      boolean dead =
          name.endsWith(host)
              && !new File("/proc", name.replaceFirst(".*~(\\d+)@.*", "$1")).exists();
      if (isOurs(draft)
          && (dead
              || System.currentTimeMillis() - draft.getModificationTime()
                  > TimeUnit.DAYS.toMillis(1))) {
        files.delete(draft.getPath(), false);
      }
    }
  }

  /**
   * Whoever can write a folder above a file can put another in its place. A user's own store is
   * spared that check: Spark's staging folder, the only other way, lies under the same folders.
   */
  private void checkFolders() throws IOException {
    for (Path folder = root;
        folder != null && hasPermissions();
        folder = team ? folder.getParent() : null) {
      FileStatus status = files.getFileStatus(folder);
      boolean above = !folder.equals(root);
      boolean open =
          status.getPermission().getOtherAction().implies(FsAction.WRITE)
              && !(above && status.getPermission().getStickyBit());
      if (open || (!above && !isTrusted(status))) {
        throw new IOException(
            folder
                + " can be written by other users ("
                + status.getOwner()
                + ", "
                + status.getPermission()
                + ")");
      }
    }
  }

  /** A team trusts all who may write its folder. A user trusts nobody else. */
  private boolean isTrusted(FileStatus status) throws IOException {
    if (!hasPermissions()) {
      return true;
    }
    FsPermission mode = status.getPermission();
    boolean groupWrites = mode.getGroupAction().implies(FsAction.WRITE);
    if (mode.getOtherAction().implies(FsAction.WRITE)) {
      return false;
    }
    return team
        ? !groupWrites || status.getGroup().equals(files.getFileStatus(root).getGroup())
        : isOurs(status) && !groupWrites;
  }

  private boolean hasPermissions() {
    return !root.toUri().getScheme().matches(OBJECT_STORES);
  }

  static boolean isOurs(FileStatus status) throws IOException {
    return status.getOwner().equals(UserGroupInformation.getCurrentUser().getShortUserName());
  }

  /** The YARN tag by which an application says that it uses this file. */
  static String tag(Path file) {
    return "envspark-file-" + file.getName().toLowerCase(Locale.ROOT);
  }

  interface Content {
    void writeTo(OutputStream out) throws IOException;
  }
}
