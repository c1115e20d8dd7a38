package envspark.session.engine;

import envspark.launch.driver.DriverClient;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import envspark.session.execution.CellContext;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;

/**
 * Waits for writes that a cancel or a restart must not kill, and tells the user what it waits for
 * and how that went. The second cancel abandons them, and a third ends the wait.
 */
final class WriteWait {
  /** A double click on the button must not cost a table. */
  private static final Duration SAME_CANCEL = Duration.ofMillis(500);

  private final DriverClient driver;
  private final CellContext context;
  private final String writes;
  private int cancels;
  private long lastCancel = System.nanoTime();

  /** For the {@code writes} that the driver has named, in a cell that may be {@code cancelled}. */
  WriteWait(DriverClient driver, CellContext context, List<String> writes, boolean cancelled) {
    this.driver = driver;
    this.context = context;
    this.writes = String.join(" and ", writes);
    cancels = cancelled ? 1 : 0;
  }

  enum End {
    ALL_WRITTEN,
    /** The writes are over, and one has failed or will not be run. */
    SOME_FAILED,
    /** The writes are over, and the cell was cancelled. */
    CANCELLED,
    /** They were abandoned, and have not stopped yet. */
    GIVEN_UP
  }

  /**
   * Waits for the writes that are under way, and lets no more begin, because the workers or the
   * application are about to end. Tells whether all were written. If the cell is cancelled
   * meanwhile, writes may begin again.
   */
  static boolean finishAll(DriverClient driver, CellContext context)
      throws IOException, InterruptedException {
    try {
      List<String> writes =
          driver
              .ask(new ToDriver.HoldWrites(), SparkCell.REPLY)
              .map(reply -> reply.names)
              .orElse(List.of());
      End end =
          writes.isEmpty()
              ? End.ALL_WRITTEN
              : new WriteWait(driver, context, writes, false).await();
      if (end == End.CANCELLED || end == End.GIVEN_UP) {
        throw new InterruptedException();
      }
      return end == End.ALL_WRITTEN;
    } catch (InterruptedException cancelled) {
      driver.callToTheEnd(new ToDriver.ReleaseWrites());
      throw cancelled;
    }
  }

  End await() throws IOException {
    Future<Replies.WritesOver> outcomes =
        Tasks.start("writes", () -> driver.call(new ToDriver.AwaitWrites()));
    announce();
    while (cancels < 3) {
      try {
        return report(Tasks.await(outcomes));
      } catch (InterruptedException cancel) {
        onCancel();
      } catch (EnvsparkException driverHasEnded) {
        context.status(
            "Spark ended during " + writes + ", which may have left it empty or incomplete.");
        return cancels > 0 ? End.CANCELLED : End.SOME_FAILED;
      }
    }
    context.status(
        "Spark is still stopping " + writes + ", which may leave it empty or incomplete.");
    return End.GIVEN_UP;
  }

  private End report(Replies.WritesOver over) {
    over.outcomes.forEach(context::status);
    if (cancels > 0) {
      return End.CANCELLED;
    }
    over.heldBack.forEach(
        write -> context.status(write + " had not begun, and is not run: its thread ends here."));
    return over.allSucceeded && over.heldBack.isEmpty() ? End.ALL_WRITTEN : End.SOME_FAILED;
  }

  private void onCancel() throws IOException {
    if (cancels > 0 && System.nanoTime() - lastCancel < SAME_CANCEL.toNanos()) {
      return;
    }
    lastCancel = System.nanoTime();
    cancels++;
    if (cancels == 1) {
      announce();
    } else if (cancels == 2) {
      driver.callToTheEnd(new ToDriver.AbandonWrites());
      context.report("Abandoning " + writes, Progress.UNKNOWN);
    }
  }

  private void announce() {
    String remedy = "Cancel " + (cancels == 0 ? "twice" : "again") + " to abandon it.";
    context.status("waiting for " + writes + ", since stopping it now could lose rows. " + remedy);
    // Zeppelin's default UI shows only this while a paragraph runs.
    context.report("Waiting for " + writes, Progress.UNKNOWN);
  }
}
