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

/**
 * Kills the R processes that run this JVM's tasks. Neither SparkR nor sparklyr ends one when its
 * task is cancelled, or keeps a handle on it, so they are found by their command lines in /proc.
 */
final class RWorkers {
  private static final Pattern WORKER = Pattern.compile("sparkworker_|SparkR/worker/worker\\.R");
  private static final String DAEMON = "SparkR/worker/daemon.R";

  private RWorkers() {}

  /** Kills every worker and the processes that it has started, but not SparkR's daemon. */
  static void kill() throws IOException {
    Map<String, List<String>> children = new HashMap<>();
    for (String pid :
        requireNonNull(new File("/proc").list((folder, name) -> name.matches("\\d+")))) {
      // The file reads "PID (NAME) STATE PARENT ...", and NAME may contain any character.
      String parent = read(pid, "stat").replaceFirst("(?s).*\\) \\S (\\d+) .*", "$1");
      children.computeIfAbsent(parent, unused -> new ArrayList<>()).add(pid);
    }
    List<String> toKill = new ArrayList<>();
    collect(new File("/proc/self").getCanonicalFile().getName(), false, children, toKill);
    if (!toKill.isEmpty()) {
      new ProcessBuilder(
              "/bin/bash", "-c", "kill -KILL " + String.join(" ", toKill) + " 2>/dev/null")
          .start()
          .getOutputStream()
          .close();
    }
  }

  private static void collect(
      String parent, boolean belowWorker, Map<String, List<String>> children, List<String> toKill) {
    for (String pid : children.getOrDefault(parent, Collections.emptyList())) {
      String command = read(pid, "cmdline");
      // SparkR's daemon forks its workers, so a worker has the same command line as its parent.
      boolean worker =
          belowWorker
              || WORKER.matcher(command).find()
              || (command.contains("--file=")
                  && command.contains(DAEMON)
                  && read(parent, "cmdline").equals(command));
      if (worker) {
        toKill.add(pid);
      }
      collect(pid, worker, children, toKill);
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
