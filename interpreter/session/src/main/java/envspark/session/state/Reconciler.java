package envspark.session.state;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import envspark.launch.SparkSettings;
import envspark.launch.application.SparkApplication;
import envspark.launch.protocol.ToDriver;
import envspark.launch.workspace.Contents;
import envspark.launch.workspace.Workspace;
import envspark.packer.model.Additions;
import envspark.packer.model.PipPackage;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Sizes;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.engine.Engine;
import envspark.session.engine.Processes;
import envspark.session.execution.CellContext;
import envspark.session.settings.CellOptions;
import envspark.session.settings.Settings;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the engine in line with what the notebook asks for. Each change is built, planned, carried
 * out, and only then recorded: here and in the lock file. A restart never happens unasked once
 * there is something to lose.
 */
public final class Reconciler implements Closeable {
  private static final String OR_OPTION = ", or pass restart=true here";

  /**
   * Stands for the cell of the settings that code has given. They last as long as the variables do.
   */
  private static final String FROM_CODE = " code";

  private final Host host;
  private final Processes processes;
  private final CellContext context;
  private final Deferred deferred = new Deferred();
  private DesiredState state = DesiredState.EMPTY;
  private @Nullable Workspace workspace;
  private @Nullable Engine engine;

  /** Whether code has run in the workspace, and so may have changed its files. */
  private boolean worn;

  /**
   * Whether the engine has lost its workers, and is yet to be given the workspace and the settings.
   */
  private boolean restarted;

  public Reconciler(Host host, Processes processes, CellContext context) {
    this.host = host;
    this.processes = processes;
    this.context = context;
  }

  public boolean hasEnvironment() {
    return workspace != null;
  }

  /** The env cell that is in effect. There must be one. */
  public Cell environmentCell() {
    return state.environment().orElseThrow();
  }

  public Settings settings() {
    return state.over(host);
  }

  /** What the env cell is to keep, so that others get its versions. */
  public Optional<String> lockToCarry() throws IOException, InterruptedException {
    Cell cell = environmentCell();
    if (cell.options().containsKey("lock")) {
      return Optional.empty();
    } else if (state.additions().isEmpty()) {
      return requireNonNull(workspace).lockToCarry();
    }
    return processes.lockWithoutAdditions(cell, requireNonNull(workspace));
  }

  public Optional<Engine> running() {
    return Optional.ofNullable(engine).filter(unused -> !restarted);
  }

  /** What waits for a restart, in words; else nothing. */
  public String describeDeferred() {
    return deferred.describe();
  }

  /** The engine, which is made if need be. There must be an environment. */
  public Engine engine() throws IOException, InterruptedException {
    return engine(Optional.empty());
  }

  private Engine engine(Optional<SparkApplication> early) throws IOException, InterruptedException {
    if (engine != null && !restarted) {
      return engine;
    }
    if (worn) {
      try (Workspace fresh = requireNonNull(workspace).reopen(context)) {
        keep(fresh);
      }
    }
    if (engine == null) {
      engine = new Engine(processes, requireNonNull(workspace), settings(), early, context);
    } else {
      resume(engine, requireNonNull(workspace));
    }
    restarted = false;
    worn = true;
    return engine;
  }

  /** Gives a restarted engine what the notebook asks for now. */
  private void resume(Engine current, Workspace next) throws IOException, InterruptedException {
    Optional<SparkApplication> kept = current.spark.begun();
    SparkSettings settings = next.settings(settings().spark());
    if (kept.isEmpty()
        || !new ChangePlan(
                kept.get().contents(),
                next.contents(),
                Set.of(),
                fixed(current, kept.get().settings(), settings),
                settings.isYarn(),
                false)
            .applicationObstacles.isEmpty()) {
      current.spark.drop();
    }
    current.use(next, settings());
  }

  /** Starts Spark in the background, unless code has run or no environment is named. */
  public void warmUp() throws IOException, InterruptedException {
    if (hasEnvironment() && !engine().hasState()) {
      engine().warmUp();
    }
  }

  /** Runs an env cell. Its status line ends with the {@code origin}. */
  public void useEnvironment(Cell cell, String origin) throws IOException, InterruptedException {
    boolean mayRestart = CellOptions.of(cell).flag("restart");
    DesiredState asked = state.withEnvironment(cell);
    Optional<SparkApplication> early =
        engine == null ? processes.launchEarly(settings()) : Optional.empty();
    try (Workspace next =
        processes.open(cell, asked.additions(), Optional.ofNullable(workspace), settings())) {
      // An edit of the file may have overruled some installs.
      DesiredState wanted = asked.withAdditions(next.additions().orElse(asked.additions()));
      Optional<ChangePlan> plan = plan(next, state);
      if (isRefused(plan, mayRestart)) {
        deferred.defer(new Deferred.Packages(wanted, next, plan.orElseThrow(), false));
        throw new NeedsRestart(plan.orElseThrow(), OR_OPTION);
      }
      deferred.forgetPackages(false);
      carryOut(plan, next, state);
      commit(wanted, next);
      context.status(
          next.describe()
              + " | "
              + Sizes.count(next.environment().packages().size(), "package")
              + origin);
      engine(early).tidy();
    } finally {
      if (engine == null && early.isPresent()) {
        early.get().close();
      }
    }
  }

  /** Changes packages for {@code %pip install} and its like, from within a cell. */
  public void install(Additions more) throws IOException, InterruptedException {
    Workspace before = requireNonNull(workspace);
    Additions all = state.additions().plus(more);
    try (Workspace next = processes.open(environmentCell(), all, Optional.of(before), settings())) {
      DesiredState wanted = state.withAdditions(next.additions().orElse(all));
      // An editable project is among the code, and not among the packages.
      if (next.environment().codeSources().containsAll(before.environment().codeSources())) {
        refuseRemoval(
            more,
            before,
            false,
            " is not installed. Check its name with %pip list or %conda list.");
      }
      refuseRemoval(
          more, next, true, " cannot be removed, since other packages need it. Remove those too.");
      ChangePlan plan = plan(next, state).orElseThrow();
      if (plan.action() == ChangePlan.Action.RESTART) {
        boolean waits = deferred.defer(new Deferred.Packages(wanted, next, plan, true));
        throw new NeedsRestart(
            plan, waits ? "" : ", which applies the edited environment, and then install again");
      }
      deferred.forgetPackages(true);
      carryOut(Optional.of(plan), next, state);
      commit(wanted, next);
      context.status(
          InstallArguments.advice(
              more,
              next.contents().lock(),
              !environmentCell().options().getOrDefault("file", ".yml").matches(".*\\.ya?ml")));
      engine().tidy();
    }
  }

  private static void refuseRemoval(Additions more, Workspace in, boolean ifPresent, String why)
      throws IOException {
    Set<String> names =
        in.environment().packages().keySet().stream().map(PipPackage::normalize).collect(toSet());
    for (String name : more.removed()) {
      if (names.contains(name) == ifPresent) {
        throw new EnvsparkException(name + why);
      }
    }
  }

  /** Gives the workers and the application the project's code, if the user has edited it. */
  public void followCode() throws IOException, InterruptedException {
    Engine current = engine();
    if (current.workspace().code().isEdited()) {
      try (Workspace next = current.workspace().withEditedCode(context)) {
        carryOut(plan(next, state), next, state);
        keep(next);
      }
    }
  }

  /** Runs a session cell that holds settings. */
  public void useSettings(Cell cell) throws IOException, InterruptedException {
    boolean mayRestart = CellOptions.of(cell).flag("restart");
    Map<String, String> values = Settings.parse(cell.body());
    String id = cell.id().isEmpty() ? values.keySet().toString() : cell.id();
    DesiredState wanted = state.withSettings(id, values);
    Optional<Workspace> present = running().map(Engine::workspace);
    Optional<ChangePlan> plan = present.isEmpty() ? Optional.empty() : plan(present.get(), wanted);
    if (isRefused(plan, mayRestart)) {
      deferred.defer(id, values, plan.orElseThrow());
      throw new NeedsRestart(plan.orElseThrow(), OR_OPTION);
    }
    deferred.forgetSettings(id, wanted.equals(state) ? Set.of() : values.keySet());
    if (present.isPresent()) {
      carryOut(plan, present.get(), wanted);
    }
    state = state.withSettings(id, values);
  }

  /** Spark for a cell's code, which may bring {@code settings} of its own, as to a builder. */
  public SparkApplication useSpark(Map<String, String> settings)
      throws IOException, InterruptedException {
    Engine current = running().orElseThrow();
    Optional<SparkApplication> used = current.spark.used();
    if (used.isPresent()) { // The cell may just have stopped it.
      used.get().driver().catchUp();
      current.spark.dropIfOver();
    }
    if (settings.isEmpty()) {
      return current.spark.use();
    }
    SparkApplication application =
        current.spark.used().isPresent() ? current.spark.use() : startWith(current, settings);
    List<String> refused = application.driver().call(new ToDriver.ApplyRuntimeSettings(settings)).names;
    if (used.equals(Optional.of(application)) && !refused.isEmpty()) {
      context.status(
          "not applied, since Spark is already running: "
              + String.join(", ", refused)
              + ". To apply them, run 'restart' in a session cell, and then this code before anything else uses Spark.");
    }
    return application;
  }

  private SparkApplication startWith(Engine current, Map<String, String> settings)
      throws IOException, InterruptedException {
    Map<String, String> values = new HashMap<>(state.settings().getOrDefault(FROM_CODE, Map.of()));
    // spark-submit drops other names, which the builder would have given to Hadoop and Hive.
    settings.forEach(
        (key, value) -> values.put(key.startsWith("spark.") ? key : "spark.hadoop." + key, value));
    DesiredState wanted = state.withoutSettings(FROM_CODE::equals).withSettings(FROM_CODE, values);
    carryOut(plan(current.workspace(), wanted), current.workspace(), wanted);
    try {
      SparkApplication application = current.spark.use();
      state = wanted;
      return application;
    } finally {
      current.use(current.workspace(), settings());
    }
  }

  /** Empty where nothing runs. */
  private Optional<ChangePlan> plan(Workspace next, DesiredState wanted)
      throws IOException, InterruptedException {
    Engine current = running().orElse(null);
    if (current == null) {
      return Optional.empty();
    }
    current.spark.dropIfOver();
    Contents before = current.workspace().contents();
    SparkSettings settings = next.settings(wanted.over(host).spark());
    return Optional.of(
        new ChangePlan(
            before,
            next.contents(),
            current.loadedAmong(ChangePlan.changes(before, next.contents()), next),
            fixed(current, current.sparkSettings().asMap(), settings),
            current.sparkSettings().isYarn(),
            current.spark.used().isPresent()));
  }

  /**
   * The settings that differ and that the application cannot change. One that is still starting
   * changes none.
   */
  private static List<String> fixed(
      Engine current, Map<String, String> before, SparkSettings wanted)
      throws IOException, InterruptedException {
    List<String> keys = ChangePlan.changedKeys(before, wanted.asMap());
    Optional<SparkApplication> running = current.spark.running();
    if (running.isPresent() && !keys.isEmpty()) {
      keys.removeAll(running.get().driver().call(new ToDriver.FindModifiable(keys)).names);
    }
    return keys;
  }

  private boolean isRefused(Optional<ChangePlan> plan, boolean mayRestart) {
    return !mayRestart
        && running().filter(Engine::hasState).isPresent()
        && plan.orElseThrow().action() == ChangePlan.Action.RESTART;
  }

  private void carryOut(Optional<ChangePlan> planned, Workspace next, DesiredState wanted)
      throws IOException, InterruptedException {
    Engine current = running().orElse(null);
    if (current == null) {
      return;
    }

    ChangePlan plan = planned.orElseThrow();
    if (plan.action() == ChangePlan.Action.RESTART) {
      boolean hadState = current.hasState();
      restart();
      if (hadState) {
        context.status("restarted for: " + plan.describeObstacles());
      }
      return;
    } else if (plan.action() == ChangePlan.Action.NEW_APPLICATION) {
      current.spark.drop();
    }
    Optional<SparkApplication> running = current.spark.running();

    if (running.isPresent()) {
      running.get().follow(next, next.settings(wanted.over(host).spark()), context);
    }
    current.use(next, wanted.over(host));
    if (!plan.describeShipment().isEmpty()) {
      context.status(
          plan.describeShipment()
              + (running.isPresent() ? ", on the driver and every executor" : ""));
    }
  }

  private void commit(DesiredState wanted, Workspace next) throws IOException {
    // Another environment was checked as it was opened.
    worn =
        worn
            && (running().isPresent()
                || requireNonNull(workspace).contents().hash().equals(next.contents().hash()));
    state = state.withEnvironmentOf(wanted);
    keep(next);
    next.record().forEach(context::status);
  }

  private void keep(Workspace next) throws IOException {
    Workspace old = workspace;
    workspace = next.retain();
    IOUtils.close(old);
  }

  /**
   * Ends the workers and the application, and takes over the changes that were waiting for that.
   */
  public void stop() throws IOException, InterruptedException {
    finishWrites();
    Engine old = engine;
    engine = null;
    restarted = false;
    try (old) {
      takeOverDeferred();
    }
  }

  /** The same, but the application stays until it is known whether it suits what comes next. */
  public void restart() throws IOException, InterruptedException {
    finishWrites();
    try {
      if (engine != null) {
        restarted = true;
        engine.restart();
      }
    } finally {
      takeOverDeferred();
    }
  }

  /** Waits for the writes that threads and streams have under way, and lets no more begin. */
  public boolean finishWrites() throws IOException, InterruptedException {
    return engine == null || engine.spark.finishWrites();
  }

  private void takeOverDeferred() throws IOException {
    try (deferred) {
      state = deferred.withSettings(state).withoutSettings(FROM_CODE::equals);
      Optional<Deferred.Packages> packages = deferred.packages();
      if (packages.isPresent()) {
        commit(packages.get().wanted, packages.get().workspace);
        worn = true;
      }
    }
  }

  /**
   * Forgets the settings of the cells that are {@code deleted}, and returns their names. Nothing
   * may be running.
   */
  public Set<String> dropSettings(Predicate<String> deleted) {
    Set<String> names = new TreeSet<>();
    state
        .settings()
        .forEach((id, values) -> names.addAll(deleted.test(id) ? values.keySet() : Set.of()));
    state = state.withoutSettings(deleted);
    return names;
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(engine, deferred, workspace);
    engine = null;
    workspace = null;
  }
}
