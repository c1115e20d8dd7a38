package envspark.executor;

import static java.util.stream.Collectors.toSet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An executor's packages and code on disk. Workers reach them through two links in the executor's
 * working folder, {@code environment} and {@code envspark-code}, which they resolve as they start.
 *
 * <p>A change goes into a new folder, and then the link moves. A running task therefore keeps the
 * files that it began with. The caller removes the old folder when those tasks have ended.
 */
final class NodeEnvironment {
  private static final String PACKAGES_LINK = "environment";
  private static final String CODE_LINK = "envspark-code";

  private final File workingFolder;

  /**
   * The folder of packages that this executor has made. It is null until the first change, since
   * YARN shares the folder that an executor starts with among all executors on the node.
   */
  @GuardedBy("this")
  private @Nullable File ownPackages;

  @GuardedBy("this")
  private @Nullable File ownCode;

  NodeEnvironment(File workingFolder) {
    this.workingFolder = workingFolder;
  }

  /**
   * Applies the changes in order, and returns an action that removes the old folder. If no task is
   * running, a folder of this executor's own is changed in place, which saves copying it.
   */
  synchronized Runnable changePackages(List<File> changes, boolean idle) throws IOException {
    File link = new File(workingFolder, PACKAGES_LINK);
    File reused = idle ? ownPackages : null;
    File old = idle ? null : ownPackages;
    List<String> command = new ArrayList<>();
    command.add(link + "/etc/envspark/change.sh");
    command.add(PACKAGES_LINK);
    command.add(reused == null ? "envspark-" + UUID.randomUUID() : reused.getName());
    changes.forEach(change -> command.add(change.getAbsolutePath()));
    Programs.run(workingFolder, command);
    ownPackages = link.getCanonicalFile();
    return () -> removeInBackground(old);
  }

  /** The names by which Python would import what is at the top of the project's code. */
  Set<String> modulesOfCode() {
    String[] files = new File(workingFolder, CODE_LINK).list();
    return Arrays.stream(files == null ? new String[0] : files)
        .map(file -> file.replaceFirst("\\..*", ""))
        .collect(toSet());
  }

  /** Unpacks all of the project's code, and returns an action that removes the old folder. */
  synchronized Runnable replaceCode(File archive) throws IOException {
    File old = ownCode;
    Path working = workingFolder.toPath();
    String name = CODE_LINK + "-" + UUID.randomUUID();
    Path folder = Files.createDirectory(working.resolve(name));
    String path = archive.getAbsolutePath();
    Programs.run(
        workingFolder,
        Arrays.asList("/usr/bin/env", "PATH=/usr/bin:/bin", "tar", "-xzmf", path, "-C", name));
    Files.move(
        Files.createSymbolicLink(working.resolve(CODE_LINK + ".new"), Paths.get(name)),
        working.resolve(CODE_LINK),
        StandardCopyOption.ATOMIC_MOVE);
    ownCode = folder.toFile();
    return () -> removeInBackground(old);
  }

  /**
   * Removes this executor's packages as it shuts down. They may be outside its working folder,
   * where YARN would leave them until the application ends.
   */
  synchronized void removeOwnFolder() {
    removeInBackground(ownPackages);
  }

  private static void removeInBackground(@Nullable File folder) {
    try {
      if (folder != null) {
        new ProcessBuilder("/bin/rm", "-rf", folder.getPath())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
      }
    } catch (IOException e) {
      System.err.println(folder + " stays until the application ends: " + e);
    }
  }
}
