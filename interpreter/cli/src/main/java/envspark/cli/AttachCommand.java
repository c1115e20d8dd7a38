package envspark.cli;

import envspark.launch.program.ProgramSpark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/** What the hooks in a command under {@code exec} run when it first asks for Spark. */
@CommandLine.Command(hidden = true)
final class AttachCommand implements Callable<Integer> {
  @CommandLine.Parameters(paramLabel = "RECORD")
  Path folder = Path.of("");

  @Override
  public Integer call() throws IOException {
    ExecRecord record = new ExecRecord(folder);
    try (TerminalProgress progress = new TerminalProgress()) {
      ProgramSpark.serve(() -> record.reopen(progress), record.flags().settings(), progress);
      return 0;
    }
  }
}
