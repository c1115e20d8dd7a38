package envspark.session;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import envspark.packer.Environment;
import envspark.packer.conda.Python;
import envspark.packer.lock.FolderEnvironment;
import envspark.packer.lock.Platforms;
import envspark.packer.support.EnvsparkException;
import envspark.session.spark.EnvironmentChoice;
import envspark.session.spark.RSupport;
import envspark.session.spark.SparkSettings;
import envspark.session.spark.Workspace;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * What the env and session paragraphs ask for, and the engine that runs. The two differ while a
 * change waits for a restart, which never happens unasked once there is something to lose.
 */
final class Setup implements Closeable {
  private final Host host;
  private final Relay relay;

  /** By paragraph, the latest edit last, so that running one again changes nothing. */
  private final Map<String, Map<String, String>> paragraphs = new LinkedHashMap<>();

  private @Nullable Workspace wanted;
  private volatile @Nullable Engine engine;
  private String pending = "";
  private boolean named;

  Setup(Host host, Relay relay) {
    this.host = host;
    this.relay = relay;
  }

  Optional<Engine> running() {
    return Optional.ofNullable(engine);
  }

  Engine engine() {
    if (wanted == null) {
      throw new EnvsparkException(
          "This notebook has named no environment. Run an envspark.env paragraph first"
              + (host.kind() == Host.Kind.ZEPPELIN
                  ? "."
                  : ", or put an environment.yml beside it."));
    }
    Engine current = engine;
    if (current == null) {
      current = new Engine(host, wanted, settings(), relay);
      engine = current;
    }
    return current;
  }

  /** Where no cell has named one, takes the environment that lies beside the notebook. */
  void findEnvironment() throws IOException, InterruptedException {
    // Zeppelin's notes have no folder.
    Optional<FolderEnvironment> found =
        wanted == null && !named && host.kind() != Host.Kind.ZEPPELIN
            ? FolderEnvironment.find(host.folder(), Platforms.host())
            : Optional.empty();
    if (found.isPresent()) {
      Map<String, String> options = new HashMap<>(Map.of("file", found.get().file.toString()));
      found.get().lock.ifPresent(lock -> options.put("lock", lock.toString()));
      use(
          Cell.of(Cell.Kind.ENV, options, ""),
          " | from "
              + found.get().file.getFileName()
              + found.get().lock.map(lock -> " and " + lock.getFileName()).orElse(""));
    }
  }

  void environment(Cell cell) throws IOException, InterruptedException {
    named = true;
    use(cell, "");
  }

  private void use(Cell cell, String origin) throws IOException, InterruptedException {
    cell.allowOptions(
        Stream.concat(EnvironmentChoice.OPTIONS.stream(), Stream.of("restart")).collect(toSet()));
    Map<String, String> options = new HashMap<>(cell.options());
    Stream.of("update", "slim").filter(flag -> !cell.flag(flag)).forEach(options::remove);
    boolean restart = cell.flag("restart");
    // Nothing that runs is touched until the new environment is whole.
    Workspace next =
        new Workspace(
            new EnvironmentChoice(options, cell.body(), host.folder()), host.variables(), relay);
    try {
      if (new SparkSettings(next.spark, settings().spark(), host.variables()).isYarn()) {
        next.environment.archive(relay);
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      next.close();
      throw e;
    }
    next.notes().forEach(relay::status);
    relay.status(
        next.describe() + " | " + next.environment.packages().size() + " packages" + origin);
    Optional<Workspace> same = running().map(current -> current.workspace).filter(next::isSameAs);
    if (same.isPresent()) {
      next.close();
    }
    want(same.orElse(next));
    apply(restart);
    Engine current = engine();
    Path prefix = current.workspace.environment.prefix();
    // R packages can bring in a Python that the user never meant to use.
    if (Python.in(prefix).isPresent() && !RSupport.isIn(prefix)) {
      // So that completion works at once, and the first paragraph need not wait for it.
      current.worker(Cell.Kind.PYSPARK);
    }
  }

  void session(Cell cell) throws IOException, InterruptedException {
    cell.allowOptions(Set.of("restart"));
    switch (cell.body().strip()) {
      case "status":
        relay.stream("stdout", String.join("\n", status()) + "\n");
        break;
      case "restart":
        stop();
        relay.status("restarted: variables are cleared, and Spark starts anew");
        break;
      case "stop":
        stop();
        relay.status("stopped: the application has ended, and variables are cleared");
        break;
      default:
        Map<String, String> values = Settings.parse(cell.body());
        String id = cell.id().isEmpty() ? values.keySet().toString() : cell.id();
        if (!values.equals(paragraphs.get(id))) {
          paragraphs.remove(id);
          paragraphs.put(id, values);
        }
        apply(cell.flag("restart"));
    }
  }

  /** Brings the engine in line with what is wanted, or fails and says what stands in the way. */
  private void apply(boolean mayRestart) throws IOException, InterruptedException {
    Engine current = engine;
    if (current == null || wanted == null) {
      return;
    }
    String obstacle = wanted.changeFrom(current.workspace);
    if (obstacle.isEmpty()) {
      obstacle = String.join(", ", current.adopt(settings()));
    }
    pending = obstacle;
    if (obstacle.isEmpty()) {
      return;
    } else if (current.hasState() && !mayRestart) {
      // A failure, so that 'run all' does not go on to compute with what is no longer asked for.
      throw new EnvsparkException(
          "This change needs a restart: "
              + obstacle
              + ".\nYour variables and the application are as they were. To apply it, run 'restart' in a session paragraph, or pass restart=true here.");
    }
    stop();
    if (current.hasState()) {
      relay.status("restarted for: " + obstacle);
    }
  }

  private Settings settings() {
    Map<String, String> values = new HashMap<>(host.settings());
    paragraphs.values().forEach(values::putAll);
    return new Settings(values);
  }

  private List<String> status() throws IOException, InterruptedException {
    if (wanted == null) {
      return List.of("No environment is named yet.");
    }
    Engine current = engine();
    Environment environment = current.workspace.environment;
    List<String> lines =
        new ArrayList<>(
            List.of(
                "environment  "
                    + environment.hash().substring(0, 12)
                    + " at "
                    + environment.prefix()));
    current.spark.beginCell();
    Optional<Application> application = current.spark.inUse();
    lines.addAll(
        application.isPresent() ? application.get().status() : List.of("application  none yet"));
    if (!pending.isEmpty()) {
      lines.add("on restart   " + pending);
    }
    String packages =
        environment.packages().entrySet().stream()
            .map(row -> row.getKey() + "=" + row.getValue())
            .collect(joining(" "));
    lines.add(
        "packages     "
            + org.apache.commons.text.WordUtils.wrap(packages, 87, "\n             ", false));
    return lines;
  }

  private void want(@Nullable Workspace next) throws IOException {
    Workspace old = wanted;
    wanted = next;
    release(old);
  }

  private void stop() throws IOException {
    Engine old = engine;
    engine = null;
    pending = "";
    if (old != null) {
      IOUtils.close(old, () -> release(old.workspace));
    }
  }

  private void release(@Nullable Workspace workspace) throws IOException {
    if (workspace != null
        && workspace != wanted
        && running().filter(current -> current.workspace == workspace).isEmpty()) {
      workspace.close();
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(this::stop, () -> want(null));
  }
}
