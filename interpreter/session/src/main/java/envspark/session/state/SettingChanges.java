package envspark.session.state;

import envspark.launch.application.SparkApplication;
import envspark.launch.protocol.ToDriver;
import envspark.session.api.Cell;
import envspark.session.engine.Engine;
import envspark.session.execution.CellContext;
import envspark.session.settings.CellOptions;
import envspark.session.settings.Settings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * The changes of settings, which come from a session cell or from code that builds a Spark session.
 */
public final class SettingChanges {
  private final Reconciler reconciler;
  private final Engine engine;
  private final CellContext context;

  public SettingChanges(Reconciler reconciler, CellContext context) {
    this.reconciler = reconciler;
    this.context = context;
    engine = reconciler.engine;
  }

  /** Runs a session cell that holds settings. */
  public void useCell(Cell cell) throws IOException, InterruptedException {
    boolean mayRestart = CellOptions.of(cell).flag("restart");
    Map<String, String> values = Settings.parse(cell.body());
    String id = cell.id().isEmpty() ? values.keySet().toString() : cell.id();
    DesiredState wanted = reconciler.accepted().withSettings(id, values);
    if (engine.isRunning()) { // Otherwise nothing waits, and the next start takes them.
      boolean misspelt = reconciler.checkNames(values.keySet());
      Proposal change = reconciler.propose(wanted, engine.workspace.get());
      if (!mayRestart && reconciler.wouldLoseState(change)) {
        reconciler.deferred.putSettings(id, values, change.plan);
        throw misspelt
            ? NeedsRestart.unlessMisspelt()
            : new NeedsRestart(change.plan, NeedsRestart.OR_OPTION);
      }
      // A cell that is only run again does not overrule what another cell has asked for since.
      boolean edited = !wanted.equals(reconciler.accepted());
      reconciler.deferred.forgetSettings(id, edited ? values.keySet() : Set.of());
      reconciler.carryOut(change);
    }
    // A restart may just have accepted the settings of other cells too.
    reconciler.recordSettings(state -> state.withSettings(id, values));
  }

  /** Spark for a cell's code, which may bring {@code settings} of its own, as to a builder. */
  public SparkApplication useSpark(Map<String, String> settings)
      throws IOException, InterruptedException {
    Optional<SparkApplication> used = engine.spark.used();
    if (used.isPresent()) { // The cell may just have stopped it.
      used.get().driver().catchUp();
      engine.spark.dropIfOver();
    }
    if (settings.isEmpty()) {
      return engine.spark.use();
    }
    reconciler.checkNames(settings.keySet());
    SparkApplication application =
        engine.spark.used().isPresent() ? engine.spark.use() : startWith(settings);
    List<String> refused =
        application.driver().call(new ToDriver.ApplyRuntimeSettings(settings)).names;
    if (used.equals(Optional.of(application)) && !refused.isEmpty()) {
      context.status(
          "not applied, since Spark is already running: "
              + String.join(", ", refused)
              + ". To apply them, run 'restart' in a session cell, and then this code before anything else uses Spark.");
    }
    return application;
  }

  /** Settings from code are accepted only if Spark starts with them. */
  private SparkApplication startWith(Map<String, String> settings)
      throws IOException, InterruptedException {
    DesiredState wanted = reconciler.accepted().withSettingsFromCode(settings);
    reconciler.carryOut(reconciler.propose(wanted, engine.workspace.get()));
    try {
      SparkApplication application = engine.spark.use();
      reconciler.recordSettings(state -> wanted);
      return application;
    } finally {
      engine.useSettings(reconciler.settings());
    }
  }

  /** Forgets the settings of {@code deleted} cells, and says so. The engine must not be running. */
  public void dropCells(Predicate<String> deleted) {
    Set<String> names = new TreeSet<>();
    reconciler
        .accepted()
        .settings()
        .forEach((id, values) -> names.addAll(deleted.test(id) ? values.keySet() : Set.of()));
    reconciler.recordSettings(state -> state.withoutSettings(deleted));
    if (!names.isEmpty()) {
      context.status("dropped the settings of deleted cells: " + String.join(", ", names));
    }
  }
}
