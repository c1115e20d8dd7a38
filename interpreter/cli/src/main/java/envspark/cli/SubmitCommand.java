package envspark.cli;

import envspark.launch.SubmitArguments;
import envspark.launch.batch.Submission;
import envspark.launch.workspace.EnvironmentChoice;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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
      description = "An environment file, a lock or a notebook.")
  @Nullable String file;

  @Option(
      names = "--env-name",
      paramLabel = "NAME",
      description = "Or an installed environment's name.")
  @Nullable String name;

  @Option(names = "--env-prefix", paramLabel = "DIR", description = "Or its folder.")
  @Nullable String prefix;

  @Option(
      names = "--env-archive",
      paramLabel = "URI",
      description = "Or an archive, local or on HDFS.")
  @Nullable String archive;

  @Option(
      names = "--code",
      paramLabel = "PATH",
      description = "The project's own code. Can be repeated.")
  List<String> code = new ArrayList<>();

  @Option(
      names = "--lock",
      paramLabel = "FILE",
      description = "Keep the environment's lock in this file.")
  @Nullable String lock;

  @Option(names = "--slim", description = "Leave the compiler toolchain out of the archive.")
  boolean slim;

  @CommandLine.Mixin SolveOptions solving = new SolveOptions();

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
    if (Stream.of(file, name, prefix, archive).filter(Objects::nonNull).count() != 1) {
      throw new EnvsparkException(
          "Name one environment: with --env, --env-name, --env-prefix or --env-archive.");
    }
    String program = program();
    Map<String, @Nullable String> given = new HashMap<>(solving.asOptions());

    given.put("name", name);
    given.put("prefix", prefix);
    given.put("archive", archive);
    given.put("lock", lock);
    given.put("slim", slim ? "true" : null);
    given.put("code", String.join(":", code));
    Map<String, String> options = new HashMap<>();
    given.forEach(
        (option, value) -> Optional.ofNullable(value).ifPresent(text -> options.put(option, text)));
    try (TerminalProgress progress = new TerminalProgress();
        Workspace workspace =
            Workspace.open(
                file == null
                    ? new EnvironmentChoice(options, "", Path.of(""))
                    : solving.choice(file, options),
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
