package envspark.session;

import envspark.launch.protocol.Replies;
import envspark.packer.Environment;
import envspark.session.api.Host;
import envspark.session.diagnostics.Doctor;
import envspark.session.engine.Engine;
import envspark.session.execution.CellContext;
import envspark.session.state.Reconciler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What a session cell can hold in place of settings: status, logs, doctor, restart and stop. */
final class SessionCommands {
  private final Host host;
  private final Reconciler reconciler;
  private final Hook afterRestart;
  private final CellContext context;

  /** {@code afterRestart} runs when a restart or a stop has ended the workers. */
  SessionCommands(Host host, Reconciler reconciler, Hook afterRestart, CellContext context) {
    this.host = host;
    this.reconciler = reconciler;
    this.afterRestart = afterRestart;
    this.context = context;
  }

  interface Hook {
    void run() throws IOException;
  }

  void run(String command) throws IOException, InterruptedException {
    switch (command) {
      case "status":
        context.stream("stdout", String.join("\n", status()) + "\n");
        break;
      case "logs":
        context.stream("stdout", reconciler.engine.spark.logs());
        break;
      case "doctor":
        doctor();
        break;
      case "restart":
        reconciler.restart();
        afterRestart.run();
        boolean kept = reconciler.hasEnvironment() && reconciler.start().spark.begun().isPresent();
        context.status(
            "restarted: variables are cleared, and "
                + (kept ? "so is Spark's session. The application stays." : "Spark starts again"));
        reconciler.warmUp();
        break;
      case "stop":
        reconciler.stop();
        afterRestart.run();
        context.status("stopped: the application has ended, and variables are cleared");
        break;
      default:
        throw new IllegalArgumentException("Unknown command " + command);
    }
  }

  private void doctor() throws IOException, InterruptedException {
    Optional<Engine> engine =
        reconciler.hasEnvironment() ? Optional.of(reconciler.start()) : Optional.empty();
    new Doctor(host, reconciler.settings(), context)
        .examine(
            engine.map(
                running ->
                    new Doctor.Notebook() {
                      @Override
                      public Environment environment() {
                        return running.workspace.get().environment();
                      }

                      @Override
                      public Optional<Replies.Machines> probe()
                          throws IOException, InterruptedException {
                        return running.spark.await().probe();
                      }
                    }));
  }

  private List<String> status() throws IOException, InterruptedException {
    if (!reconciler.hasEnvironment()) {
      return List.of("No environment is named yet.");
    }
    Engine engine = reconciler.engine;
    Environment environment = engine.workspace.get().environment();
    List<String> lines =
        new ArrayList<>(
            List.of(
                "environment  "
                    + environment.hash().substring(0, 12)
                    + " at "
                    + environment.prefix()));
    lines.addAll(engine.spark.status());
    if (!reconciler.describeDeferred().isEmpty()) {
      lines.add("on restart   " + reconciler.describeDeferred());
    }
    return lines;
  }
}
