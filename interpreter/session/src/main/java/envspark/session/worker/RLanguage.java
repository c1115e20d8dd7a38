package envspark.session.worker;

import envspark.launch.RSupport;
import envspark.launch.SparkSettings;
import envspark.launch.process.Child;
import envspark.launch.process.Payload;
import envspark.launch.protocol.ToWorker;
import envspark.launch.workspace.Workspace;
import envspark.packer.cache.Cache;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Progress;
import envspark.session.api.Host;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Starts the environment's R, with SparkR or with sparklyr: their names clash, so each has its own.
 */
final class RLanguage extends Language {
  private final boolean sparklyr;

  RLanguage(boolean sparklyr) {
    this.sparklyr = sparklyr;
  }

  @Override
  String name() {
    return "R";
  }

  /** R has one thread, so it cannot read a cancel while it runs a cell, and needs a signal. */
  @Override
  void interrupt(Child child) throws IOException {
    child.signalInterrupt();
  }

  /**
   * That signal would end an R that answers no requests yet. If R fails, its first cell says so.
   */
  @Override
  void awaitStart(Child child) throws InterruptedException {
    Optional<?> unused = child.ask(new ToWorker.ListLoaded(), Duration.ofMinutes(1));
  }

  @Override
  ProcessBuilder command(
      Host host,
      Workspace workspace,
      SparkSettings settings,
      Progress progress,
      List<Closeable> resources)
      throws IOException, InterruptedException {
    Path prefix = workspace.environment().prefix();

    if (!RSupport.isIn(prefix) || (sparklyr && RSupport.library(prefix, "sparklyr").isEmpty())) {
      throw new EnvsparkException(
          "The environment has no "
              + (sparklyr ? "sparklyr. Add r-sparklyr" : "R. Add r-base and r-sparkr")
              + " to its dependencies.");
    } else if (sparklyr && RSupport.sparklyrJar(prefix, workspace.spark()).isEmpty()) {
      throw new EnvsparkException(
          "The environment's sparklyr has no jar for Spark "
              + workspace.spark().version
              + " with Scala "
              + workspace.spark().scala
              + ". Use a newer r-sparklyr.");
    }
    String client = sparklyr ? "sparklyr" : "sparkr";
    Cache.Scratch scratch = workspace.environments().cache().scratch();
    resources.add(scratch);
    Payload.copyAll("r", scratch.folder);
    List<String> command =
        List.of(
            prefix.resolve("bin/Rscript").toString(),
            "--no-init-file",
            scratch.folder.resolve("r/worker.R").toString());
    ProcessBuilder process =
        new ProcessBuilder(Command.tethered(command, Duration.ofSeconds(1)))
            .directory(host.folder().toFile());
    Map<String, String> variables = process.environment();
    variables.clear();
    variables.putAll(workspace.driverVariables(settings));
    workspace.spark().putSparkrFirst(variables);
    variables.put("TMPDIR", scratch.folder.toString());
    variables.put(EnvsparkVariables.Internal.WORKER, scratch.folder.resolve("r").toString());
    variables.put(EnvsparkVariables.Internal.HOST, host.kind().name());
    variables.put(EnvsparkVariables.Internal.CLIENT, client);
    return process;
  }
}
