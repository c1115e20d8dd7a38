package envspark.executor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Finds the R processes that run this JVM's tasks. Neither SparkR nor sparklyr ever ends one. */
final class RWorkers {
  private static final Pattern WORKER = Pattern.compile("sparkworker_|SparkR/worker/worker\\.R");
  private static final String DAEMON = "SparkR/worker/daemon.R";

  private RWorkers() {}

  /** Kills them all, with what they have started. SparkR's daemon stays. */
  static void kill() throws IOException {
    Map<String, List<String>> children = new HashMap<>();
    for (String pid :
        requireNonNull(new File("/proc").list((folder, name) -> name.matches("\\d+")))) {
      // The parent follows the state, after a name that may hold anything.
      String parent = read(pid, "stat").replaceFirst("(?s).*\\) \\S (\\d+) .*", "$1");
      children.computeIfAbsent(parent, unused -> new ArrayList<>()).add(pid);
    }
    List<String> doomed = new ArrayList<>();
    collect(new File("/proc/self").getCanonicalFile().getName(), false, children, doomed);
    if (!doomed.isEmpty()) {
      new ProcessBuilder(
              "/bin/bash", "-c", "kill -KILL " + String.join(" ", doomed) + " 2>/dev/null")
          .start()
          .getOutputStream()
          .close();
    }
  }

  private static void collect(
      String parent, boolean all, Map<String, List<String>> children, List<String> doomed) {
    for (String pid : children.getOrDefault(parent, Collections.emptyList())) {
      String command = read(pid, "cmdline");
      // The daemon forks its workers, so they have its command line.
      boolean worker =
          all
              || WORKER.matcher(command).find()
              || (command.contains("--file=")
                  && command.contains(DAEMON)
                  && read(parent, "cmdline").equals(command));
      if (worker) {
        doomed.add(pid);
      }
      collect(pid, worker, children, doomed);
    }
  }

  private static String read(String pid, String file) {
    try {
      return new String(Files.readAllBytes(Paths.get("/proc", pid, file)), ISO_8859_1);
    } catch (IOException ended) {
      return "";
    }
  }
}
