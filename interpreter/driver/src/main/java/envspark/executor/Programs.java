package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.io.IOUtils;

/** Runs a short program on an executor. */
final class Programs {
  private Programs() {}

  /** Waits for its end, and throws what it has printed if it fails. */
  static void run(File workingFolder, List<String> command) throws IOException {
    Process process =
        new ProcessBuilder(command).directory(workingFolder).redirectErrorStream(true).start();
    String output =
        new String(
            IOUtils.readFullyToByteArray(new DataInputStream(process.getInputStream())), UTF_8);
    // This runs on a task's thread. Cancelling that task must not leave the work half done.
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
