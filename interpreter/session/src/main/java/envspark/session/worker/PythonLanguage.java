package envspark.session.worker;

import envspark.launch.PythonSupport;
import envspark.launch.SparkSettings;
import envspark.launch.process.Payload;
import envspark.launch.protocol.ToWorker;
import envspark.launch.workspace.Workspace;
import envspark.packer.Environment;
import envspark.packer.cache.Cache;
import envspark.packer.prefix.NeutralPrefix;
import envspark.packer.prefix.Python;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Json;
import envspark.packer.support.Progress;
import envspark.session.api.Host;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Starts IPython in the environment's own Python. */
final class PythonLanguage extends Language {
  @Override
  String name() {
    return "Python";
  }

  @Override
  ProcessBuilder command(
      Host host,
      Workspace workspace,
      SparkSettings settings,
      Progress progress,
      List<Closeable> resources)
      throws IOException, InterruptedException {
    Python python = PythonSupport.require(workspace.environment().prefix(), workspace.spark());
    // The host's own modules stay importable, but never in place of the environment's.
    List<String> fallback =
        new ArrayList<>(
            Arrays.asList(workspace.host().getOrDefault("PYTHONPATH", "").split(":", -1)));

    if (!Files.isDirectory(python.sitePackages.resolve("IPython"))) {
      Environment tool =
          workspace
              .environments()
              .tool("IPython", List.of("python=" + python.version, "ipython"), progress);
      resources.add(tool);
      fallback.add(Python.in(tool.prefix()).orElseThrow().sitePackages.toString());
    }

    Cache.Scratch scratch = workspace.environments().cache().scratch();
    resources.add(scratch);
    Payload.copyAll("python/envspark_worker", scratch.folder);
    Payload.copy("python/envspark_compat.py", scratch.folder);
    Path main = Payload.copy("python/start_worker.py", scratch.folder);
    ProcessBuilder process =
        new ProcessBuilder(python.executable.toString(), "-u", main.toString())
            .directory(host.folder().toFile());
    Map<String, String> variables = process.environment();
    variables.clear();
    variables.putAll(workspace.driverVariables(settings));
    workspace
        .compiledPyspark(resources::add)
        .ifPresent(
            zip ->
                variables.merge("PYTHONPATH", zip.toString(), (rest, first) -> first + ":" + rest));
    variables.put(
        EnvsparkVariables.Internal.WORKER,
        Json.of(
                new ToWorker.Setup(
                    host.kind().name(),
                    fallback,
                    workspace.forWorkers(),
                    scratch.folder.toString()))
            .toString());
    variables.put(
        EnvsparkVariables.Internal.PREFIX_DESCRIPTOR, String.valueOf(NeutralPrefix.DESCRIPTOR));
    return process;
  }
}
