package envspark.session.engine;

import envspark.launch.application.SparkApplication;
import envspark.launch.driver.DriverClient;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.Request;
import envspark.launch.protocol.ToDriver;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import envspark.session.execution.CellContext;
import envspark.session.worker.Worker;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * One cell as the driver sees it. Everything that Spark does between its beginning and {@link
 * #close} is this cell's work, and a cancel stops that work and nothing else.
 */
public final class SparkCell implements Closeable {
  static final Duration REPLY = Duration.ofSeconds(5);

  /** Goes with every cancel, so that a late one cannot hit the next cell. */
  final long number;

  /**
   * The application, once the user's code has used it. That may happen in the middle of the cell.
   */
  private final Supplier<Optional<SparkApplication>> application;

  private final CellContext context;

  /** Finds the cause in a failure's report. */
  private final UnaryOperator<String> explainer;

  private final boolean profile;
  private boolean running;
  private boolean cancelled;
  private boolean succeeded;

  /** Whether the user has ended this cell's wait for an overwrite that would not stop. */
  private boolean gaveUpWaiting;

  SparkCell(
      long number,
      boolean profile,
      Supplier<Optional<SparkApplication>> application,
      UnaryOperator<String> explainer,
      CellContext context) {
    this.explainer = explainer;
    this.number = number;
    this.profile = profile;
    this.application = application;
    this.context = context;
  }

  void begin() {
    running = true;
    announce();
  }

  /** Tells the driver of the cell, if that is running. A driver that joins later needs this too. */
  void announce() {
    if (running) {
      boolean watched = context.output().isWatched();
      driver().ifPresent(driver -> driver.send(new ToDriver.BeginCell(number, profile, watched)));
    }
  }

  private Optional<DriverClient> driver() {
    return application.get().map(SparkApplication::driver);
  }

  void markSucceeded() {
    succeeded = true;
  }

  /** Leaves the stopping of Spark's work to {@link #close}. */
  void markCancelled() {
    cancelled = true;
  }

  /**
   * Stops Spark's work, has the cell's {@code code} interrupted, and waits for the overwrites that
   * have begun. Code that is waiting for an overwrite is interrupted only after it, since its
   * clean-up might remove what the overwrite reads.
   */
  public void cancel(Worker.Interruption code) throws IOException {
    cancelled = true;
    boolean waits = true;
    while (waits && ask(new ToDriver.PrepareCancel(number)).blocksCell) {
      waits = awaitOverwrites(ask(new ToDriver.CancelCell(number)));
    }
    if (code.runsInDriver()) {
      // Its own thread waits for the work's cancel before it goes on to its clean-up.
      code.interrupt();
      awaitOverwrites(ask(new ToDriver.CancelCell(number)));
    } else {
      // The other way round, the first call of its clean-up could arrive in time to be cancelled.
      Replies.Cancelled left = ask(new ToDriver.CancelCell(number));
      code.interrupt();
      awaitOverwrites(left);
    }
  }

  private Replies.Cancelled ask(Request<Replies.Cancelled> cancel) throws IOException {
    Replies.Cancelled nothing = new Replies.Cancelled(List.of(), false);
    Optional<DriverClient> driver = driver();
    return driver.isEmpty()
        ? nothing
        : Tasks.awaitUninterruptibly(Tasks.start("cancel", () -> driver.get().ask(cancel, REPLY)))
            .orElse(nothing);
  }

  /** Tells whether there were any overwrites, and they have now ended. */
  private boolean awaitOverwrites(Replies.Cancelled left) throws IOException {
    if (left.overwrites.isEmpty() || gaveUpWaiting) {
      return false;
    }
    gaveUpWaiting =
        new WriteWait(driver().orElseThrow(), context, left.overwrites, true).await()
            == WriteWait.End.GIVEN_UP;
    return !gaveUpWaiting;
  }

  /** A cancelled cell ends only once Spark has stopped working for it, or at another cancel. */
  @Override
  public void close() throws IOException {
    running = false;
    try {
      if (cancelled
          && !gaveUpWaiting
          && application.get().filter(used -> !used.state().isFinal()).isPresent()) {
        // The worker may have made one more call before the cancel reached it.
        cancel(() -> {});
        context.report("Stopping Spark's work", Progress.UNKNOWN);
        driver().orElseThrow().call(new ToDriver.AwaitCancelled());
      }
    } catch (InterruptedException again) {
      context.status("Spark is still stopping this cell's work, and starts no more of it.");
    } catch (EnvsparkException driverHasEnded) {
      // Its work has ended with it, and the next cell says so.
    }
    try {
      Optional<SparkApplication> used = application.get();
      if (used.isPresent()) {
        summarize(used.get());
      } else if (profile) {
        context.status("there is nothing to profile, since this cell has not used Spark.");
      }
    } catch (InterruptedException cancelledLate) {
      // The cell is over anyway.
    }
  }

  /** The last output of the cell's tasks comes before the driver's answer. */
  private void summarize(SparkApplication used) throws InterruptedException {
    Optional<Replies.Summary> summary =
        used.driver().ask(new ToDriver.EndCell(succeeded && !cancelled), REPLY);
    long lines = used.takeUnshownLines();
    if (lines > 0) {
      context.status(
          String.format(
              Locale.ROOT,
              "tasks printed %,d more lines. Run 'logs' in a session cell for the last of them.",
              lines));
    }
    if (summary.isEmpty()) {
      return;
    }
    if (!summary.get().profile.isEmpty()) {
      context.stream("stdout", summary.get().profile);
    }
    for (Replies.Note note : summary.get().notes) {
      String ui = used.ui().replaceFirst("/$", "");
      String cause = note.report.isEmpty() ? "" : "\n" + explainer.apply(note.report);
      context.note(
          note.text + cause, ui.isEmpty() || note.page.isEmpty() ? "" : ui + "/" + note.page);
    }
  }
}
