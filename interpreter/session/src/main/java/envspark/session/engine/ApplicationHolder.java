package envspark.session.engine;

import envspark.launch.SparkSettings;
import envspark.launch.application.SparkApplication;
import envspark.launch.application.State;
import envspark.launch.driver.DriverClient;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.Request;
import envspark.launch.protocol.ToDriver;
import envspark.launch.workspace.Workspace;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import envspark.session.api.Output;
import envspark.session.diagnostics.FailureExplainer;
import envspark.session.diagnostics.NodeComparison;
import envspark.session.execution.CellContext;
import envspark.session.worker.Worker;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** An engine's Spark application: started on demand, and replaced when it has ended. */
public final class ApplicationHolder implements Closeable {
  private static final Duration CANCEL_REPLY = Duration.ofSeconds(5);

  private final Starter starter;
  private final CellContext context;
  private final List<Future<?>> closing = new ArrayList<>();
  private @Nullable SparkApplication current;

  /**
   * Whether the user's code has used the current one, so that replacing it would lose something.
   */
  private boolean used;

  /** The number of the running cell, or of the last. */
  private long cell;

  private boolean inCell;
  private boolean cancelled;

  /** Whether the user has ended this cell's wait for an overwrite that would not stop. */
  private boolean gaveUpWaiting;

  ApplicationHolder(Optional<SparkApplication> early, Starter starter, CellContext context) {
    this.current = early.orElse(null);
    this.starter = starter;
    this.context = context;
    // It may have died while the environment was being built.
    dropIfOver();
  }

  /** Starts it if need be, without waiting for it. */
  SparkApplication launch() throws IOException, InterruptedException {
    if (current == null) {
      current = starter.launch();
    }
    SparkApplication application = current;
    application.begin(starter.workspace(), starter.settings());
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
      // Packages may have changed while it was starting.
      application.follow(starter.workspace(), starter.settings(), context);
      return application;
    } catch (EnvsparkException | InterruptedException e) {
      if (!used) {
        drop();
      }
      throw e;
    }
  }

  /** Waits until it runs, for the user's code, and the first time says so. */
  public SparkApplication use() throws IOException, InterruptedException {
    SparkApplication application = await();
    if (!used) {
      application.announcement().forEach(context::status);
      context.link(Output.Link.APPLICATION, application.ui());
      used = true;
      if (inCell) {
        application.driver().send(new ToDriver.BeginCell(cell));
      }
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

  /**
   * Makes the application as if no code had used it or, where that cannot be done, ends it. Its
   * workers must be gone.
   */
  void clear() throws IOException, InterruptedException {
    if (current != null && !current.hasItsFiles()) {
      drop();
    }
    Optional<SparkApplication> application =
        used().filter(running -> running.state() == State.RUNNING);
    try {
      Optional<String> obstacle =
          application.isPresent() ? application.get().reset() : Optional.empty();
      obstacle.ifPresent(why -> context.status("the application is replaced, since " + why));
      used = used && (application.isEmpty() || obstacle.isPresent());
    } finally {
      if (used) {
        drop();
      }
    }
  }

  /** The application, if the user's code has used it. */
  public Optional<SparkApplication> used() {
    return Optional.ofNullable(current).filter(application -> used);
  }

  public List<String> status() throws IOException, InterruptedException {
    if (current == null || current.state().compareTo(State.RUNNING) < 0) {
      return List.of("application  " + (current == null ? "none" : "starting"));
    }
    return await().details();
  }

  void beginCell() {
    dropIfOver();
    beginCallback();
  }

  /**
   * A widget's callback has no place for a status line, so an ended application stays until the
   * next cell.
   */
  void beginCallback() {
    cell++;
    inCell = true;
    cancelled = false;
    gaveUpWaiting = false;
    send(new ToDriver.BeginCell(cell));
  }

  long cellNumber() {
    return cell;
  }

  /** Stops Spark's work for the cell, and waits for the overwrites that have begun. */
  void cancelCell() throws IOException {
    cancelCell(() -> {});
  }

  /**
   * The same, and has the cell's code interrupted. Code that is waiting for an overwrite is
   * interrupted only after it, since its clean-up might remove what the overwrite reads.
   */
  public void cancelCell(Worker.Interruption code) throws IOException {
    cancelled = true;
    boolean waits = true;
    while (waits && ask(new ToDriver.PrepareCancel(cell)).blocksCell) {
      waits = awaitOverwrites(ask(new ToDriver.CancelCell(cell)));
    }
    code.interrupt();
    awaitOverwrites(ask(new ToDriver.CancelCell(cell)));
  }

  private Replies.Cancelled ask(Request<Replies.Cancelled> cancel) throws IOException {
    Replies.Cancelled nothing = new Replies.Cancelled(List.of(), false);
    Optional<DriverClient> driver = used().map(SparkApplication::driver);
    return driver.isEmpty()
        ? nothing
        : Tasks.awaitUninterruptibly(
                Tasks.start("cancel", () -> driver.get().ask(cancel, CANCEL_REPLY)))
            .orElse(nothing);
  }

  /** Tells whether there were any, and they have ended. */
  private boolean awaitOverwrites(Replies.Cancelled left) throws IOException {
    if (left.overwrites.isEmpty() || gaveUpWaiting) {
      return false;
    }
    gaveUpWaiting =
        new WriteWait(used().orElseThrow().driver(), context, left.overwrites, true).await()
            == WriteWait.End.GIVEN_UP;
    return !gaveUpWaiting;
  }

  /**
   * For what is about to end the workers or the application: waits for the writes that are under
   * way, and lets no more begin. If the cell is cancelled meanwhile, all goes on as before. Tells
   * whether all were written.
   */
  public boolean finishWrites() throws IOException, InterruptedException {
    Optional<DriverClient> driver =
        used().filter(running -> running.state() == State.RUNNING).map(SparkApplication::driver);
    if (driver.isEmpty()) {
      return true;
    }
    try {
      List<String> writes =
          driver
              .get()
              .ask(new ToDriver.HoldWrites(), CANCEL_REPLY)
              .map(reply -> reply.names)
              .orElse(List.of());
      WriteWait.End end =
          writes.isEmpty()
              ? WriteWait.End.ALL_WRITTEN
              : new WriteWait(driver.get(), context, writes, false).await();
      if (end == WriteWait.End.CANCELLED || end == WriteWait.End.GIVEN_UP) {
        throw new InterruptedException();
      }
      return end == WriteWait.End.ALL_WRITTEN;
    } catch (InterruptedException cancelled) {
      driver.get().callToTheEnd(new ToDriver.ReleaseWrites());
      throw cancelled;
    }
  }

  /** A cancelled cell ends only once Spark has stopped working for it, or at another cancel. */
  void endCell() throws IOException {
    inCell = false;
    try {
      if (cancelled
          && !gaveUpWaiting
          && used().filter(application -> !application.state().isFinal()).isPresent()) {
        // The worker may have made one more call before the cancel reached it.
        cancelCell();
        context.report("Stopping Spark's work", Progress.UNKNOWN);
        used().orElseThrow().driver().call(new ToDriver.AwaitCancelled());
      }
    } catch (InterruptedException again) {
      context.status("Spark is still stopping this cell's work, and starts no more of it.");
    } catch (EnvsparkException driverHasEnded) {
      // So has all its work, and the next cell says so.
    }
    send(new ToDriver.EndCell());
    reportUnshownOutput();
  }

  private void reportUnshownOutput() {
    try {
      long lines = used().isPresent() ? used().get().endCell() : 0;
      if (lines > 0) {
        context.status(
            String.format(
                Locale.ROOT,
                "tasks printed %,d more lines. Run 'logs' in a session cell for the last of them.",
                lines));
      }
    } catch (InterruptedException cancelledLate) {
      // The cell is over anyway.
    }
  }

  public String logs(Cache cache) throws IOException, InterruptedException {
    return current == null ? "No application is running.\n" : current.recentLogs(cache);
  }

  private void send(Message message) {
    used().ifPresent(application -> application.driver().send(message));
  }

  /** What made a start fail may have been fixed since; if not, the next start says it again. */
  public void dropIfOver() {
    if (current != null && current.state().isFinal()) {
      if (used) {
        context.status(current.cause() + " A new one starts when it is needed.");
      }
      drop();
    }
  }

  /**
   * The cause of a failed job: the application's end, the nodes, or else what its report says. A
   * cancel cuts the search short.
   */
  public String explain(String report) {
    Optional<SparkApplication> application = used();
    String cause =
        FailureExplainer.of(report, application.map(SparkApplication::lastRError).orElse(""));
    if (application.isEmpty()) {
      return cause;
    }
    try {
      application.get().driver().catchUp();
      if (application.get().state().isFinal()) {
        return application.get().cause();
      }
      Optional<Replies.Machines> machines =
          NodeComparison.SYMPTOMS.matcher(report).find()
              ? application.get().probe()
              : Optional.empty();
      List<String> faults =
          machines
              .map(
                  found ->
                      new NodeComparison(
                              found,
                              starter.workspace().environment().glibc(),
                              starter.workspace().environment().platform())
                          .faults)
              .orElse(List.of());
      return faults.isEmpty() ? cause : String.join("\n", faults) + "\n\n" + cause;
    } catch (InterruptedException e) {
      cancelled = true;
      return cause;
    }
  }

  /** Ends the application in the background, since YARN can take seconds over that. */
  public void drop() {
    SparkApplication old = current;
    current = null;
    used = false;
    if (old != null) {
      closing.removeIf(Future::isDone);
      closing.add(
          Tasks.start(
              "stop",
              () -> {
                old.close();
                return old;
              }));
    }
  }

  @Override
  public void close() throws IOException {
    drop();
    for (Future<?> stopping : closing) {
      Tasks.awaitUninterruptibly(stopping);
    }
  }

  interface Starter {
    SparkApplication launch() throws IOException, InterruptedException;

    Workspace workspace();

    SparkSettings settings();
  }
}
