package envspark.session.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Tasks;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/** Runs a shell cell in a bash of its own. All that the script starts ends with it. */
final class ShellScript {
  /** How long a cancelled script has to run its EXIT trap. */
  private static final long GRACE_MILLIS = 1000;

  /** A program that has left the script's process group may hold its output open for ever. */
  private static final long LAST_OUTPUT_MILLIS = 2000;

  private ShellScript() {}

  /** The {@code output} is called with the name of a stream and a piece of its text. */
  static void run(
      String script, Path folder, Map<String, String> variables, BiConsumer<String, String> output)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
                Command.tethered(
                    List.of("/bin/bash", "-c", "--", script.replace("\r\n", "\n"), "bash"),
                    Duration.ZERO))
            .directory(folder.toFile());
    builder.environment().clear();
    builder.environment().putAll(variables);
    Process process = builder.start();
    Thread out = copy("stdout", process.getInputStream(), output);
    Thread err = copy("stderr", process.getErrorStream(), output);
    int status;
    try {
      status = process.waitFor();
    } catch (InterruptedException cancelled) {
      process.toHandle().destroy();
      process.waitFor(GRACE_MILLIS, TimeUnit.MILLISECONDS);
      throw cancelled;
    } finally {
      process.getOutputStream().close(); // The tether now kills what is left of the group.
      Command.kill(process);
      out.join(LAST_OUTPUT_MILLIS);
      err.join(LAST_OUTPUT_MILLIS);
    }
    if (status != 0) {
      throw new EnvsparkException("The script exited with status " + status + ".");
    }
  }

  private static Thread copy(String name, InputStream stream, BiConsumer<String, String> output) {
    Thread thread =
        Tasks.daemon(
            "shell-" + name,
            () -> {
              try (Reader reader = new InputStreamReader(stream, UTF_8)) {
                char[] buffer = new char[1 << 14];
                for (int count = reader.read(buffer); count >= 0; count = reader.read(buffer)) {
                  output.accept(name, new String(buffer, 0, count));
                }
              } catch (IOException closed) {
                // The script has ended, and its status tells how.
              }
            });
    thread.start();
    return thread;
  }
}
