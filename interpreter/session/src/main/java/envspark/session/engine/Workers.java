package envspark.session.engine;

import static java.util.stream.Collectors.toSet;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import envspark.launch.application.SparkApplication;
import envspark.launch.workspace.Workspace;
import envspark.packer.Environment;
import envspark.packer.Environments;
import envspark.packer.model.Change;
import envspark.packer.prefix.Python;
import envspark.packer.tool.CondaTool;
import envspark.session.api.Cell;
import envspark.session.execution.CellContext;
import envspark.session.worker.Worker;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/** A notebook's workers, at most one for each language. Each starts when it is first needed. */
public final class Workers implements Closeable {
  private final Map<Cell.Kind, Worker> workers = new EnumMap<>(Cell.Kind.class);

  /** The environments of the tools that the workers have been given. */
  private final List<Closeable> tools = new ArrayList<>();

  private Optional<SparkApplication> scalasApplication = Optional.empty();

  private final Processes processes;
  private final CurrentWorkspace current;
  private final ApplicationHolder spark;
  private final CellContext context;

  Workers(
      Processes processes, CurrentWorkspace current, ApplicationHolder spark, CellContext context) {
    this.spark = spark;
    this.processes = processes;
    this.current = current;
    this.context = context;
  }

  public Optional<Worker> ifAlive(Cell.Kind kind) {
    return Optional.ofNullable(workers.get(kind)).filter(Worker::isAlive);
  }

  /** Starts the worker if there is none yet, or if it has died. */
  @CanIgnoreReturnValue
  Worker get(Cell.Kind kind) throws IOException, InterruptedException {
    Worker worker = workers.get(kind);
    // Scala ends with its application, which may still be stopping in the background.
    boolean isLeftBehind = kind == Cell.Kind.SCALA && !spark.used().equals(scalasApplication);
    if (worker != null && worker.isAlive() && !isLeftBehind) {
      return worker;
    }
    if (worker != null) {
      workers.remove(kind);
      worker.unreportedDeath().ifPresent(context::status);
      worker.close();
    }
    worker =
        kind == Cell.Kind.SCALA
            ? processes.startScala(spark.use())
            : processes.start(kind, current.get(), current.settings());
    workers.put(kind, worker);
    if (kind == Cell.Kind.SCALA) {
      scalasApplication = spark.used();
    }
    return worker;
  }

  /** Answers what their background threads have asked while no cell ran. */
  public void answerWaiting(Worker.Requests requests) throws IOException {
    for (Worker worker : workers.values()) {
      worker.answerWaiting(requests);
    }
  }

  /** Those of the {@code changes} towards {@code next} whose package some worker has loaded. */
  public Set<Change> loadedAmong(List<Change> changes, Workspace next)
      throws IOException, InterruptedException {
    Set<String> loaded = new HashSet<>();
    for (Worker worker : workers.values()) {
      Optional<List<String>> files =
          changes.isEmpty() || !worker.isAlive() ? Optional.of(List.of()) : worker.loadedFiles();
      if (files.isEmpty()) { // Native code may be keeping it from answering, so assume the worst.
        return changes.stream().filter(change -> change.kind() != Change.Kind.ADD).collect(toSet());
      }
      loaded.addAll(current.earlier.relativize(files.get(), current.get()));
    }
    Set<Change> found = new HashSet<>();
    for (Change change : loaded.isEmpty() ? List.<Change>of() : changes) {
      // The new files count too, since one package may overwrite another's.
      for (Workspace side : List.of(current.get(), next)) {
        if (side.environment().filesOf(change).stream().anyMatch(loaded::contains)) {
          found.add(change);
        }
      }
    }
    return found;
  }

  /** See {@link envspark.launch.protocol.FromWorker.NeedTool}. */
  public Path tool(String name) throws IOException, InterruptedException {
    Workspace workspace = current.get();
    Environments environments = workspace.environments();
    if (name.equals("conda")) {
      return CondaTool.find(workspace.host(), environments.cache()).program();
    }
    String python = Python.in(workspace.environment().prefix()).orElseThrow().version;
    Environment tool = environments.tool(name, List.of("python=" + python, name), context);
    tools.add(tool);
    context.endProgress();
    return Python.in(tool.prefix()).orElseThrow().sitePackages;
  }

  /** Ends all the workers. New ones can be started afterwards. */
  @Override
  public void close() throws IOException {
    Closeable[] all =
        Stream.<Closeable>concat(workers.values().stream(), tools.stream())
            .toArray(Closeable[]::new);
    workers.clear();
    tools.clear();
    IOUtils.close(all);
  }
}
