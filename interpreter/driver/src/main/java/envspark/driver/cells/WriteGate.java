package envspark.driver.cells;

import envspark.compat.Capability;
import envspark.compat.WriteHooks;
import envspark.compat.WriteTarget;
import org.apache.spark.sql.SparkSessionExtensions;
import org.jspecify.annotations.Nullable;

/**
 * Asks {@link Writes} before each command starts, which keeps those of a cancelled cell from
 * starting. Cancelling jobs is not enough: an overwrite deletes the old files before its first job.
 */
public final class WriteGate implements WriteHooks.Listener {
  private final Cells cells;

  WriteGate(Cells cells) {
    this.cells = cells;
  }

  public static void addTo(SparkSessionExtensions extensions) {
    if (Capability.WATCH_WRITES.isAvailable()) {
      WriteHooks.add(extensions, new WriteGate(Cells.OF_THIS_JVM));
    }
  }

  @Override
  public void beforeSaveAsTable(String table) {
    // Only the end of its call tells that such a write has ended.
    if (cells.isInCall()) {
      cells.writes.admitSave(call(), work(), table);
    }
  }

  @Override
  public void beforePlanning(WriteTarget target, long execution) {
    CellWork work = cells.spark.isUp() ? work() : null;
    if (work != null) {
      cells.writes.admitPlanning(call(), work, target, execution);
    }
  }

  @Override
  public void beforeCommand(@Nullable WriteTarget target, long execution) {
    if (cells.spark.isUp()) {
      cells.writes.admitCommand(call(), work(), target, execution);
    }
  }

  private String call() {
    return Cells.callOf(cells.spark::property);
  }

  private @Nullable CellWork work() {
    return cells.owner(cells.spark::property).orElse(null);
  }
}
