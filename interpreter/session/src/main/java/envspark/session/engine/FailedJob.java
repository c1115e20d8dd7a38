package envspark.session.engine;

import static java.util.stream.Collectors.joining;

import envspark.launch.application.SparkApplication;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.packer.Environment;
import envspark.session.diagnostics.NodeComparison;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Adds what the application knows to the cause that was found in a failed job's report. */
final class FailedJob {
  private FailedJob() {}

  static String explain(
      String report, String cause, SparkApplication application, Environment environment)
      throws InterruptedException {
    Replies.Explanation known =
        application
            .driver()
            .ask(new ToDriver.Explain(report), SparkCell.REPLY)
            .orElse(new Replies.Explanation("", "", ""));
    if (application.state().isFinal()) {
      return application.cause();
    }
    Optional<Replies.Machines> machines =
        NodeComparison.SYMPTOMS.matcher(report).find() ? application.probe() : Optional.empty();
    List<String> faults =
        machines
            .map(
                found ->
                    new NodeComparison(found, environment.glibc(), environment.platform()).faults)
            .orElse(List.of());
    return Stream.of(String.join("\n", faults), known.death, cause, known.input)
        .filter(part -> !part.isEmpty())
        .collect(joining("\n\n"));
  }
}
