package envspark.cli;

import envspark.launch.SubmitArguments;
import envspark.launch.batch.Submission;
import envspark.launch.workspace.EnvironmentChoice;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(
    description = "Runs a batch job on an environment, in client or cluster mode.",
    customSynopsis =
        "envspark submit --env FILE [--code PATH] [spark-submit's options] JOB [the job's arguments]",
    sortOptions = false)
class SubmitCommand implements Callable<Integer> {
  @Option(
      names = "--env",
      paramLabel = "FILE",
      order = 1,
      description = "An environment file, a lock or a notebook.")
  @Nullable String file;

  @CommandLine.Mixin EnvironmentFlags flags = new EnvironmentFlags();

  SubmitArguments arguments = new SubmitArguments(List.of(), Map.of());

  @Option(
      names = "--env-name",
      paramLabel = "NAME",
      order = 2,
      description = "Or an installed environment's name.")
  final void name(String name) {
    flags.set("name", name);
  }

  @Option(names = "--env-prefix", paramLabel = "DIR", order = 3, description = "Or its folder.")
  final void prefix(String folder) {
    flags.set("prefix", folder);
  }

  @Option(
      names = "--env-archive",
      paramLabel = "URI",
      order = 4,
      description = "Or an archive, local or on HDFS.")
  final void archive(String uri) {
    flags.set("archive", uri);
  }

  @Option(
      names = "--code",
      paramLabel = "PATH",
      order = 5,
      description = "The project's own code. Can be repeated.")
  final void code(List<String> paths) {
    flags.set("code", String.join(":", paths));
  }

  @Option(
      names = "--lock",
      paramLabel = "FILE",
      order = 6,
      description = "Keep the environment's lock in this file.")
  final void lock(String path) {
    flags.set("lock", path);
  }

  @Option(
      names = "--slim",
      order = 7,
      description = "Leave the compiler toolchain out of the archive.")
  final void slim(boolean on) {
    flags.set("slim", on);
  }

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
    long installed =
        Stream.of("name", "prefix", "archive").filter(flags.given::containsKey).count();
    if (installed != (file == null ? 1 : 0)) {
      throw new EnvsparkException(
          "Name one environment: with --env, --env-name, --env-prefix or --env-archive.");
    }
    String program = program();
    try (TerminalProgress progress = new TerminalProgress();
        Workspace workspace =
            Workspace.open(
                file == null
                    ? new EnvironmentChoice(flags.given, "", Path.of(""))
                    : flags.choice(file),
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
