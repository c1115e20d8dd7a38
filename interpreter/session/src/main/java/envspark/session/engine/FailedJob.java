package envspark.session.engine;

import static java.util.stream.Collectors.joining;

import envspark.launch.application.SparkApplication;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.launch.protocol.memory.MemoryAdvice;
import envspark.packer.Environment;
import envspark.session.diagnostics.BatchFunctions;
import envspark.session.diagnostics.FailureExplainer;
import envspark.session.diagnostics.NodeComparison;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the cause of a failed job in its report, and in what the application knows. */
final class FailedJob {
  private FailedJob() {}

  static String explain(
      String report, Path folder, SparkApplication application, Environment environment)
      throws InterruptedException {
    Replies.Explanation known =
        application
            .driver()
            .ask(new ToDriver.Explain(report), SparkCell.REPLY)
            .orElse(new Replies.Explanation("", "", ""));
    if (application.state().isFinal()) {
      // The deaths of its executors may be what has ended it.
      return known.death.isEmpty() || application.cause().contains(MemoryAdvice.HOW)
          ? application.cause()
          : known.death + "\n\n" + application.cause();
    }
    String rError = known.rError.isEmpty() ? application.lastRError() : known.rError;
    String cause = BatchFunctions.explain(report, job -> FailureExplainer.of(job, rError, folder));
    Optional<Replies.Machines> machines =
        NodeComparison.SYMPTOMS.matcher(report).find() ? application.probe() : Optional.empty();
    List<String> faults =
        machines
            .map(
                found ->
                    new NodeComparison(found, environment.glibc(), environment.platform()).faults)
            .orElse(List.of());
    // Where a death is explained, the rest of the report is worth showing only if it is the user's.
    String rest = known.death.isEmpty() || cause.startsWith("On an executor:") ? cause : "";
    return Stream.of(String.join("\n", faults), known.death, rest, known.input)
        .filter(part -> !part.isEmpty())
        .collect(joining("\n\n"));
  }
}
