package envspark.driver.store;

import envspark.driver.support.HadoopSettings;
import envspark.driver.support.OwnFiles;
import envspark.driver.support.OwnFiles.Content;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.SparkConf;

/**
 * A folder on HDFS to which each archive is uploaded once. YARN's nodes cache what they unpack by
 * its path and modification time, so later applications neither upload nor unpack it again.
 *
 * <p>Many processes use a store at once, without a lock. Each uploads to a draft of its own, named
 * {@code .draft-UUID~PID@HOST}, and then renames that. The first rename wins, and the others use
 * the winner's file. A published file is never written again, because YARN fails an application
 * whose file has changed since it was submitted. So a bad file is left where it is, and a new copy
 * is published under the next name.
 */
final class Store {
  private static final int MOST_COPIES = 5;
  private static final String DRAFT = ".draft-";
  private static final long LONGEST_UPLOAD_MILLIS = TimeUnit.DAYS.toMillis(1);

  /** This process, as PID@HOST. */
  private static final String PROCESS = ManagementFactory.getRuntimeMXBean().getName();

  final Path root;
  final FileSystem files;
  private final StorePermissions permissions;
  private final LongSupplier clock;

  /** Opens the team's store at this path, or the user's own store if the path is empty. */
  Store(String teamPath) throws IOException {
    this(
        teamPath,
        HadoopSettings.ofThisJvm(),
        UserGroupInformation.getCurrentUser().getShortUserName(),
        System::currentTimeMillis);
  }

  Store(String teamPath, Configuration hadoop, String user, LongSupplier clock) throws IOException {
    boolean team = !teamPath.isEmpty();
    Path path =
        team
            ? new Path(teamPath)
            : new Path(HadoopSettings.stagingHome(new SparkConf(), hadoop, user), ".envspark");
    this.files = path.getFileSystem(hadoop);
    this.root = files.makeQualified(path);
    this.permissions = new StorePermissions(files, root, team, user);
    this.clock = clock;
  }

  /** Creates the folder if it is missing, and fails if it is not a safe place for archives. */
  void checkUsable() throws IOException {
    if (root.toUri().getScheme().equals("file")) {
      throw new IOException("the default file system is not one that nodes share");
    }
    if (!files.exists(root)) {
      FileSystem.mkdirs(files, root, permissions.ofNewFolder());
    }
    permissions.checkFolders();
  }

  /** Returns a whole and trusted copy of the content, which is uploaded only if there is none. */
  Path publish(StoredName name, long size, Content content) throws IOException {
    for (int number = 0; number < MOST_COPIES; number++) {
      Path file = new Path(root, name.copy(number));
      if (!files.exists(file)) {
        upload(file, content);
      }
      if (isGood(file, size)) {
        return file;
      }
    }
    throw new IOException(
        String.format(
            "every copy of %s in %s is partial or writable by others; run 'envspark cache prune'",
            name.stem, root));
  }

  /** Returns whether {@link #publish} would find a copy, and so have nothing to upload. */
  boolean has(StoredName name, long size) throws IOException {
    for (int number = 0; number < MOST_COPIES; number++) {
      Path file = new Path(root, name.copy(number));
      if (!files.exists(file)) {
        return false;
      } else if (isGood(file, size)) {
        return true;
      }
    }
    return false;
  }

  private boolean isGood(Path file, long size) throws IOException {
    FileStatus status = files.getFileStatus(file);
    return status.isFile() && status.getLen() == size && permissions.isTrusted(status);
  }

  private void upload(Path file, Content content) throws IOException {
    removeAbandonedDrafts();
    Path draft = new Path(root, DRAFT + UUID.randomUUID() + "~" + PROCESS);
    try {
      OwnFiles.write(
          files,
          draft,
          out -> {
            // Hadoop ignores this call for a file that does not exist yet.
            files.deleteOnExit(draft);
            OutputStream buffered = new BufferedOutputStream(out, 1 << 20);
            content.writeTo(buffered);
            buffered.flush();
          });
      files.setPermission(draft, permissions.ofNewFile());
      files.rename(draft, file);
    } catch (FileAlreadyExistsException lostTheRace) {
      // Another process has published the same content. S3 throws here, where HDFS returns false.
    } finally {
      files.delete(draft, false);
      files.cancelDeleteOnExit(draft);
    }
  }

  /**
   * Removes the drafts that the user's killed processes have left. We can look for a process only
   * on this host, so a draft from another host is kept for a day.
   */
  void removeAbandonedDrafts() throws IOException {
    String thisHost = PROCESS.substring(PROCESS.indexOf('@'));
    for (FileStatus draft : list(name -> name.startsWith(DRAFT))) {
      String name = draft.getPath().getName();
      String pid = name.replaceFirst(".*~(\\d+)@.*", "$1");
      boolean processIsGone = name.endsWith(thisHost) && !new File("/proc", pid).exists();
      if (isOwn(draft) && (processIsGone || ageMillis(draft) > LONGEST_UPLOAD_MILLIS)) {
        delete(draft);
      }
    }
  }

  List<FileStatus> list(Predicate<String> hasName) throws IOException {
    return Arrays.asList(files.listStatus(root, path -> hasName.test(path.getName())));
  }

  /** Returns false if the file was gone already. */
  boolean delete(FileStatus file) throws IOException {
    return files.delete(file.getPath(), false);
  }

  boolean isOwn(FileStatus file) {
    return permissions.isOwn(file);
  }

  long ageMillis(FileStatus file) {
    return nowMillis() - file.getModificationTime();
  }

  long nowMillis() {
    return clock.getAsLong();
  }
}
