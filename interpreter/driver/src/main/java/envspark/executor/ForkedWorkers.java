package envspark.executor;

import envspark.compat.Capability;
import envspark.compat.PythonDaemons;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Ends Python's workers and keeps the daemons that have forked them. A new worker then takes
 * milliseconds, where a new daemon would import pyspark again. Its other half is {@code daemon.py}.
 */
final class ForkedWorkers {
  private final File folder;

  ForkedWorkers(File outputFolder) {
    folder = outputFolder;
  }

  /**
   * Ends all of them, with the processes that they have started. Tells whether it could, and
   * whether each daemon is as a new one would be after a change of the {@code modules}.
   */
  boolean end(Set<String> modules) {
    Optional<List<Long>> daemons =
        Capability.KEEP_DAEMONS.isAvailable() ? PythonDaemons.running() : Optional.empty();
    if (!daemons.isPresent() || daemons.get().isEmpty()) {
      return false;
    }
    // A daemon leads the process group of its workers, and ignores this signal itself.
    List<String> kill =
        new ArrayList<>(Arrays.asList("/bin/sh", "-c", "kill -s HUP -- \"$@\"", "sh"));
    try {
      for (long daemon : daemons.get()) {
        File imports = new File(folder, "d" + daemon + ".imports");
        if (!Collections.disjoint(modules, Files.readAllLines(imports.toPath()))) {
          return false;
        }
        kill.add("-" + daemon);
      }
      Programs.run(folder, kill);
    } catch (IOException notPysparksOrGone) {
      return false;
    }
    PythonDaemons.forgetIdleWorkers();
    return true;
  }
}
