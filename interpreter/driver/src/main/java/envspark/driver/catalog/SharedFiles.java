package envspark.driver.catalog;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;

import envspark.driver.support.OwnFiles;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.UnsupportedFileSystemException;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ipc.RemoteException;
import org.jspecify.annotations.Nullable;

/**
 * File operations that are safe while other applications use the same files. On the local disk,
 * Hadoop neither creates nor replaces a file atomically, so there those two use Java's own calls.
 */
public final class SharedFiles {
  static final long MISSING = -1;

  private final Configuration hadoop;
  private @Nullable FileContext context;

  public SharedFiles(Configuration hadoop) {
    this.hadoop = hadoop;
  }

  public boolean exists(Path path) throws IOException {
    return modified(path) != MISSING;
  }

  /** Returns the modification time, or {@link #MISSING}. */
  public long modified(Path path) throws IOException {
    try {
      return system(path).getFileStatus(path).getModificationTime();
    } catch (FileNotFoundException e) {
      return MISSING;
    }
  }

  /** Returns the names in a folder. A missing folder has none. */
  List<String> names(Path folder) throws IOException {
    List<String> names = new ArrayList<>();
    try {
      for (FileStatus entry : system(folder).listStatus(folder)) {
        names.add(entry.getPath().getName());
      }
      return names;
    } catch (FileNotFoundException e) {
      return names;
    }
  }

  InputStream open(Path file) throws IOException {
    return system(file).open(file);
  }

  /** Makes a folder that only its owner may enter, if it is not there. */
  void makePrivateFolder(Path folder) throws IOException {
    if (!exists(folder)) {
      // Made separately, because other users may share the parents.
      system(folder).mkdirs(folder.getParent());
      system(folder).mkdirs(folder, new FsPermission("700"));
    }
  }

  /** Returns false if the file exists. If several processes try at once, exactly one succeeds. */
  boolean createEmpty(Path file) throws IOException {
    try {
      if (isLocal(file)) {
        Files.createDirectories(local(file.getParent()));
        Files.createFile(local(file));
      } else {
        system(file).create(file, false).close();
      }
      return true;
    } catch (FileAlreadyExistsException | java.nio.file.FileAlreadyExistsException e) {
      return false;
    } catch (RemoteException e) {
      if (e.getClassName().endsWith(".AlreadyBeingCreatedException")) {
        return false;
      }
      throw e;
    }
  }

  void touch(Path file) throws IOException {
    system(file).setTimes(file, System.currentTimeMillis(), -1);
  }

  /**
   * Writes a file so that readers see all of the old content or all of the new, even if this JVM is
   * killed.
   */
  void replace(Path file, byte[] content) throws IOException {
    Path draft = new Path(file.getParent(), "." + UUID.randomUUID());
    try {
      if (isLocal(file)) {
        Files.createDirectories(local(file.getParent()));
        Files.write(local(draft), content, CREATE_NEW, SYNC);
        Files.move(local(draft), local(file), StandardCopyOption.ATOMIC_MOVE);
      } else {
        OwnFiles.write(system(draft), draft, out -> out.write(content));
        move(draft, file);
      }
    } catch (IOException e) {
      delete(draft);
      throw e;
    }
  }

  private synchronized void move(Path draft, Path file) throws IOException {
    try {
      if (context == null) {
        context = FileContext.getFileContext(file.toUri(), hadoop);
      }
      context.rename(draft, file, Options.Rename.OVERWRITE);
    } catch (UnsupportedFileSystemException e) {
      // Some object stores lack FileContext, and FileSystem cannot replace a file in one step.
      delete(file);
      if (!system(file).rename(draft, file)) {
        throw new IOException("Could not rename " + draft + " to " + file, e);
      }
    }
  }

  public void delete(Path file) throws IOException {
    if (!system(file).delete(file, false) && exists(file)) {
      throw new IOException("Could not delete " + file);
    }
  }

  public void deleteTree(Path folder) throws IOException {
    if (exists(folder)) {
      system(folder).delete(folder, true);
    }
  }

  public void deleteIfEmpty(Path folder) throws IOException {
    if (exists(folder)
        && system(folder).getFileStatus(folder).isDirectory()
        && names(folder).isEmpty()) {
      delete(folder);
    }
  }

  /**
   * Looks the file system up on each use, because user code may close the one that Hadoop caches.
   */
  private FileSystem system(Path path) throws IOException {
    FileSystem system = path.getFileSystem(hadoop);
    // LocalFileSystem keeps a checksum file beside each file, and two files cannot be replaced at
    // once. The raw file system keeps none.
    return system instanceof LocalFileSystem ? ((LocalFileSystem) system).getRaw() : system;
  }

  private static boolean isLocal(Path path) {
    return "file".equals(path.toUri().getScheme());
  }

  private static java.nio.file.Path local(Path path) {
    return Paths.get(path.toUri().getPath());
  }
}
