package envspark.session.engine;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import envspark.launch.application.SparkApplication;
import envspark.launch.application.State;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.Replies.Capability;
import envspark.launch.protocol.ToDriver;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Tasks;
import envspark.session.api.Output;
import envspark.session.diagnostics.FailureExplainer;
import envspark.session.execution.CellContext;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A notebook's Spark application, which is started on demand and replaced when it has ended. Until
 * the user's code has <i>used</i> it, it can be replaced without a word, since nothing is lost.
 */
public final class ApplicationHolder implements Closeable {
  private final Processes processes;
  private final CurrentWorkspace workspace;
  private final CellContext context;
  private final List<Future<?>> stopping = new ArrayList<>();
  private @Nullable SparkApplication current;
  private boolean used;
  private boolean hasCheckedVersion;
  private SparkCell cell;

  ApplicationHolder(Processes processes, CurrentWorkspace workspace, CellContext context) {
    this.processes = processes;
    this.workspace = workspace;
    this.context = context;
    cell = new SparkCell(0, false, this::used, this::explain, context);
  }

  /** Takes over a driver that was launched while the environment was being built. */
  public void adopt(SparkApplication early) {
    drop();
    current = early;
    dropIfOver(); // It may have died meanwhile.
  }

  /** Starts it if need be, without waiting for it. */
  @CanIgnoreReturnValue
  SparkApplication launch() throws IOException, InterruptedException {
    if (current == null) {
      current = processes.launch(workspace.get(), workspace.settings());
    }
    SparkApplication application = current;
    application.begin(workspace.get(), workspace.sparkSettings());
    return application;
  }

  /** Waits until it runs. A start that fails or is cancelled leaves nothing behind. */
  public SparkApplication await() throws IOException, InterruptedException {
    // A long cell may come to Spark only after an idle time-out has ended it.
    if (current != null && current.state() == State.ENDED) {
      dropIfOver();
    }
    SparkApplication application = launch();
    try {
      application.await();
      // Packages or code may have changed while it was starting, before its capabilities were
      // known.
      if (!application.has(Capability.UPDATE_EXECUTORS)
          && application.contents().needsUpdateFor(workspace.get().contents())) {
        drop();
        return await();
      }
      application.follow(workspace.get(), workspace.sparkSettings(), context);
      return application;
    } catch (EnvsparkException | InterruptedException e) {
      if (!used) {
        drop();
      }
      throw e;
    }
  }

  /** Waits until it runs, for the user's code. The first time, it tells the user where it runs. */
  public SparkApplication use() throws IOException, InterruptedException {
    // Before the start, since it may explain why that fails.
    if (!hasCheckedVersion) {
      workspace.get().spark().untestedNotice().ifPresent(context::status);
      hasCheckedVersion = true;
    }
    SparkApplication application = await();
    if (!used) {
      application.announcement().forEach(context::status);
      context.link(Output.Link.APPLICATION, application.ui());
      used = true;
      cell.announce();
    }
    return application;
  }

  /** The application, if it has begun to start and is not over. */
  public Optional<SparkApplication> begun() {
    return Optional.ofNullable(current)
        .filter(
            application -> application.state() != State.LAUNCHED && !application.state().isFinal());
  }

  /** The application, if it has started and is not over. */
  public Optional<SparkApplication> running() {
    return begun().filter(application -> application.state() == State.RUNNING);
  }

  /** The application, if the user's code has used it. */
  public Optional<SparkApplication> used() {
    return Optional.ofNullable(current).filter(application -> used);
  }

  Optional<SparkApplication> usedAndRunning() {
    return running().filter(application -> used);
  }

  /**
   * Before a cell of code, tells the user what has become of the application since the last. One
   * whose Kerberos tokens have expired is kept, since kinit heals it with nothing lost.
   */
  public void checkHealth() throws InterruptedException {
    dropIfOver();
    renewTokens().ifPresent(tokens -> context.status(tokens.problem));
  }

  private Optional<Replies.Tokens> renewTokens() throws InterruptedException {
    Optional<SparkApplication> application = running();
    return application.isPresent() ? application.get().renewTokens() : Optional.empty();
  }

  SparkCell beginCell(boolean profile) {
    cell = new SparkCell(cell.number + 1, profile, this::used, this::explain, context);
    cell.begin();
    return cell;
  }

  /** The cell that is running, or that ran last. */
  public SparkCell cell() {
    return cell;
  }

  /** Makes the application as if no code had used it, or else ends it. Its workers must be gone. */
  void clear() throws IOException, InterruptedException {
    if (current != null && !current.hasItsFiles()) {
      drop();
    }
    try {
      if (renewTokens().filter(tokens -> tokens.expired).isPresent()) {
        context.status("the application is replaced, since its Kerberos tokens have expired");
        drop();
      }
      Optional<SparkApplication> application = usedAndRunning();
      if (application.isPresent()) {
        Optional<String> obstacle = reset(application.get());
        obstacle.ifPresent(why -> context.status("the application is replaced, since " + why));
        used = obstacle.isPresent();
      }
    } finally {
      if (used) {
        drop();
      }
    }
  }

  /** Returns why it cannot be done, if so. Executors get new workers by way of an update. */
  private static Optional<String> reset(SparkApplication application)
      throws IOException, InterruptedException {
    for (String needed : List.of(Capability.RESET_SESSION, Capability.UPDATE_EXECUTORS)) {
      if (!application.has(needed)) {
        return Optional.of("envspark cannot " + needed + " on this Spark");
      }
    }
    return application.reset();
  }

  /** Waits for the writes that are under way, as {@link WriteWait#finishAll} does. */
  public boolean finishWrites() throws IOException, InterruptedException {
    Optional<SparkApplication> application = usedAndRunning();
    return application.isEmpty() || WriteWait.finishAll(application.get().driver(), context);
  }

  /** The lines for the {@code status} command. */
  public List<String> status() throws IOException, InterruptedException {
    dropIfOver();
    if (current == null || current.state().compareTo(State.RUNNING) < 0) {
      return List.of("application  " + (current == null ? "none" : "starting"));
    }
    return current.details();
  }

  /** The text for the {@code logs} command. */
  public String logs() throws IOException, InterruptedException {
    return current == null
        ? "No application is running.\n"
        : current.recentLogs(workspace.get().environments().cache());
  }

  /**
   * The cause of a failed job: the application's end, the nodes, or else what its report says. A
   * cancel cuts the search short.
   */
  public String explain(String report) {
    SparkApplication application = used().orElse(null);
    try {
      if (application != null) {
        String lack =
            report.contains("TaskResultLost") ? application.driver().explainLostResult() : "";
        return lack.isEmpty()
            ? FailedJob.explain(
                report, processes.folder(), application, workspace.get().environment())
            : lack;
      }
    } catch (InterruptedException e) {
      cell.markCancelled();
    }
    return FailureExplainer.of(report, "", processes.folder());
  }

  /** Writes the input on which a function of this {@code language} has last failed into a file. */
  public void saveFailedInput(String language, Path file) throws IOException, InterruptedException {
    usedAndRunning()
        .orElseThrow(
            () ->
                new EnvsparkException(
                    "There is no failed input. No function has failed since Spark started or was restarted."))
        .driver()
        .call(new ToDriver.SaveFailedInput(language, file.toString()));
  }

  /**
   * Forgets an application that has ended or has failed to start, so that the next use starts a new
   * one. The cause of a failed start is not shown: if it still holds, the next start meets it too.
   */
  public void dropIfOver() {
    if (current != null && current.state().isFinal()) {
      if (used) {
        context.status(current.cause() + " A new one starts when it is needed.");
      }
      drop();
    }
  }

  /** Ends the application in the background, since YARN can take seconds over that. */
  public void drop() {
    SparkApplication old = current;
    current = null;
    used = false;
    if (old != null) {
      stopping.removeIf(Future::isDone);
      stopping.add(
          Tasks.start(
              "stop",
              () -> {
                old.close();
                return old;
              }));
    }
  }

  /** Ends the application, and waits for that. A new one can be started afterwards. */
  @Override
  public void close() throws IOException {
    drop();
    while (!stopping.isEmpty()) {
      Tasks.awaitUninterruptibly(stopping.remove(0));
    }
  }
}
