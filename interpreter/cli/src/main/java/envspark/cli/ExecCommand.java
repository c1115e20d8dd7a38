package envspark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.launch.workspace.Workspace;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Inputs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/**
 * The slow half of {@code envspark exec}. A JVM cannot become the command, so exec.sh does that. It
 * comes here only when it has no valid {@link ExecRecord}, to have one written.
 */
@CommandLine.Command(
    description = "Runs any command in an environment, with Spark set up for it.",
    customSynopsis = "envspark exec --env FILE [--code PATH] [--conf K=V]... -- COMMAND...",
    sortOptions = false)
final class ExecCommand implements Callable<Integer> {
  private static final String RECORD = "--record-for";

  /** Files that keep changing are not waited for. The next call then finds the record stale. */
  private static final int MOST_ROUNDS = 3;

  @CommandLine.Mixin ExecFlags flags = new ExecFlags();

  /** From exec.sh: the key under which it looks for records, and its process id. */
  @CommandLine.Option(names = RECORD, arity = "2", hidden = true)
  List<String> script = new ArrayList<>();

  @CommandLine.Parameters(hidden = true)
  List<String> misplaced = new ArrayList<>();

  /** exec.sh sends the user's flags on stdin, because a command line is public. */
  static String[] withPipedFlags(String[] arguments, int name) {
    List<String> all = new ArrayList<>(Arrays.asList(arguments));
    if (all.indexOf(RECORD) == name + 1) {
      try {
        List<String> piped = List.of(new String(System.in.readAllBytes(), UTF_8).split("\0", -1));
        all.addAll(piped.subList(0, piped.size() - 1));
      } catch (IOException e) {
        throw new EnvsparkException("The flags of exec could not be read: " + e.getMessage(), e);
      }
    }
    return all.toArray(String[]::new);
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (script.isEmpty() || !misplaced.isEmpty()) {
      throw new EnvsparkException(
          "Give the flags, then --, then the command, as in: envspark exec --env environment.yml -- python job.py");
    }
    long pid = Long.parseLong(script.get(1));
    // A signal that is sent to the script alone must not leave a solve running.
    Thread main = Thread.currentThread();
    Optional<?> unused =
        ProcessHandle.of(pid).map(caller -> caller.onExit().thenRun(main::interrupt));
    boolean update = flags.environment.flags.given.containsKey("update");
    try (TerminalProgress progress = new TerminalProgress()) {
      List<String> told = new ArrayList<>();
      // A solve writes the lock that later calls read, and the user may edit a file meanwhile.
      for (int round = 1; ; round++) {
        try (Inputs inputs = Inputs.watch();
            Workspace workspace = flags.open(progress)) {
          workspace.settings(flags.settings());
          for (String note : workspace.record()) {
            if (!told.contains(note)) {
              told.add(note);
              progress.status(note);
            }
          }
          flags.environment.flags.given.remove("update");
          if (round == MOST_ROUNDS
              || (inputs.areUnchanged() && !workspace.environment().wasInstalled())) {
            // Only a JVM can tell whether a file on HDFS has changed.
            boolean reusable = !update && workspace.download().isEmpty();
            ExecRecord.write(script.get(0), pid, flags, workspace, inputs, reusable);
            return 0;
          }
        }
      }
    }
  }
}
