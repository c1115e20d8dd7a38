package envspark.cli;

import envspark.launch.SubmitArguments;
import envspark.launch.batch.Submission;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;

@CommandLine.Command(
    description = "Runs a batch job on an environment, in client or cluster mode.",
    customSynopsis =
        "envspark submit --env FILE [--code PATH] [spark-submit's options] JOB [the job's arguments]",
    sortOptions = false)
class SubmitCommand implements Callable<Integer> {
  @CommandLine.Mixin EnvironmentArguments environment = new EnvironmentArguments();

  SubmitArguments arguments = new SubmitArguments(List.of(), Map.of());

  /** Keeps Spark's arguments, and returns those that are for picocli. */
  final List<String> takeSparks(List<String> all, CommandLine.Model.CommandSpec spec) {
    Map<String, Boolean> takesValue =
        new HashMap<>(Map.of("-h", false, "--help", false, "-V", false, "--version", false));
    spec.optionsMap()
        .forEach((option, details) -> takesValue.put(option, details.arity().max() > 0));
    arguments = new SubmitArguments(all, takesValue);
    return arguments.ownOptions();
  }

  /** The program in Spark's bin folder. */
  String program() {
    if (arguments.job().isEmpty()) {
      throw new EnvsparkException("No job is named. Give its file after the options.");
    }
    String job = arguments.job().get();
    if (Notebook.isOne(Path.of(job))) {
      throw new EnvsparkException(job + " is a notebook. Run it with: envspark run " + job);
    } else if (job.matches("[^:]*\\.(py|[Rr])") && !Files.exists(Path.of(job))) {
      throw new EnvsparkException("The job " + job + " does not exist. Check the path.");
    }
    return "spark-submit";
  }

  void beforeRun() {}

  @Override
  public final Integer call() throws IOException, InterruptedException {
    environment.requireOne();
    String program = program();
    try (TerminalProgress progress = new TerminalProgress();
        Workspace workspace =
            Workspace.open(
                environment.choice(),
                Submission.isPython(program, arguments),
                arguments.settings(),
                System.getenv(),
                progress)) {
      Submission submission = Submission.prepare(workspace, arguments, program, progress);
      submission.notes.forEach(progress::status);
      progress.status(submission.describe());
      beforeRun();
      return submission.run();
    }
  }
}
