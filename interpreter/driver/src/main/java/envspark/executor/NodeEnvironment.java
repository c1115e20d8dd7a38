package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The folder that an executor's {@code ./environment} leads to. Workers resolve that link as they
 * start, and a folder never changes under a running task, so each sees one whole environment.
 */
final class NodeEnvironment {
  private static final File LINK = new File("environment");

  /** The first folder is shared with other executors, and only later ones are this one's. */
  @GuardedBy("this")
  private @Nullable File own;

  @GuardedBy("this")
  private @Nullable File ownCode;

  /** Returns what removes the folder that it has left, if it has. */
  synchronized Runnable change(List<File> changes, boolean idle) throws IOException {
    File reused = idle ? own : null;
    Runnable removeOld = reused == null ? removal() : () -> {};
    List<String> command =
        new ArrayList<>(
            Arrays.asList(
                LINK + "/etc/envspark/change.sh",
                LINK.getPath(),
                reused == null ? "envspark-" + UUID.randomUUID() : reused.getName()));
    changes.forEach(change -> command.add(change.getAbsolutePath()));
    run(command);
    own = LINK.getCanonicalFile();
    return removeOld;
  }

  /** The same for the project's code, which comes as a whole. */
  synchronized Runnable replaceCode(File archive) throws IOException {
    Runnable removeOld = removal(ownCode);
    File folder = new File("envspark-code-" + UUID.randomUUID());
    Files.createDirectory(folder.toPath());
    run(
        Arrays.asList(
            "/usr/bin/env",
            "PATH=/usr/bin:/bin",
            "tar",
            "-xzmf",
            archive.getAbsolutePath(),
            "-C",
            folder.getPath()));
    Files.move(
        Files.createSymbolicLink(Paths.get("envspark-code.new"), folder.toPath()),
        Paths.get("envspark-code"),
        StandardCopyOption.ATOMIC_MOVE);
    ownCode = folder;
    return removeOld;
  }

  /** What removes the present folder, which may lie outside the container's. */
  synchronized Runnable removal() {
    return removal(own);
  }

  private static Runnable removal(@Nullable File folder) {
    return () -> {
      try {
        if (folder != null) {
          new ProcessBuilder("/bin/rm", "-rf", folder.getPath()).inheritIO().start();
        }
      } catch (IOException e) {
        System.err.println(folder + " stays until the application ends: " + e);
      }
    };
  }

  private static void run(List<String> command) throws IOException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output =
        new String(
            IOUtils.readFullyToByteArray(new DataInputStream(process.getInputStream())), UTF_8);
    // A cancel of this task must not leave the work half done.
    boolean interrupted = false;
    while (process.isAlive()) {
      try {
        process.waitFor();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (process.exitValue() != 0) {
      throw new IOException("status " + process.exitValue() + ": " + output.trim());
    }
  }
}
