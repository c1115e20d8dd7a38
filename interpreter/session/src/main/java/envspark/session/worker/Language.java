package envspark.session.worker;

import envspark.launch.SparkSettings;
import envspark.launch.process.Child;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.Progress;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.execution.CellContext;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.IOUtils;

/** How the worker for one kind of cell is started. */
public abstract class Language extends WorkerKind {
  Language() {}

  public static Language of(Cell.Kind kind) {
    return kind == Cell.Kind.PYSPARK
        ? new PythonLanguage()
        : new RLanguage(kind == Cell.Kind.SPARKLYR);
  }

  /**
   * Writes the worker's files, and adds what must be kept while it runs to the {@code resources}.
   */
  abstract ProcessBuilder command(
      Host host,
      Workspace workspace,
      SparkSettings settings,
      Progress progress,
      List<Closeable> resources)
      throws IOException, InterruptedException;

  /** Returns once the new process can be interrupted. */
  void awaitStart(Child child) throws InterruptedException {}

  /** {@code onUnattended} is called when the worker asks something while no cell of its runs. */
  public final Worker start(
      Host host,
      Workspace workspace,
      SparkSettings settings,
      CellContext context,
      Runnable onUnattended)
      throws IOException, InterruptedException {
    List<Closeable> resources = new ArrayList<>();
    Closeable all = () -> IOUtils.close(resources.toArray(new Closeable[0]));
    try {
      ProcessBuilder process = command(host, workspace, settings, context, resources);
      context.endProgress();
      Inbox inbox = new Inbox(context, onUnattended);
      Child child =
          Child.start(
              frame -> {
                process.environment().putAll(frame);
                return process.start();
              },
              inbox);
      try {
        awaitStart(child);
      } catch (InterruptedException cancelled) {
        child.stop(Duration.ZERO);
        throw cancelled;
      }
      return new Worker(this, child, inbox, context, all);
    } catch (IOException | InterruptedException | RuntimeException e) {
      all.close();
      throw e;
    }
  }
}
