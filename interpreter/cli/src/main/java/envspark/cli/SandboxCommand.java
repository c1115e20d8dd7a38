package envspark.cli;

import envspark.launch.Site;
import envspark.packer.Environments;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(description = "Starts or stops HDFS and YARN on this machine.")
final class SandboxCommand {
  @CommandLine.Command(
      description = "Leaves a cluster running. Use it with: eval \"$(envspark sandbox start)\"")
  void start(
      @Option(
              names = "--nodes",
              paramLabel = "N",
              defaultValue = "1",
              description = "NodeManagers to run (default: 1).")
          int nodes,
      @Option(
              names = "--site",
              paramLabel = "XML",
              description = "Hadoop settings to add, such as for Kerberos.")
          @Nullable Path site)
      throws IOException, InterruptedException {
    if (nodes < 0 || nodes > 8) {
      throw new EnvsparkException("--nodes must be from 0 to 8.");
    }
    Environments environments = new Environments(System.getenv());
    Path folder = environments.cache().path(CacheLayout.SANDBOX);
    Map<String, String> host = new HashMap<>(System.getenv());
    host.putAll(Sandbox.APART);
    try (TerminalProgress progress = new TerminalProgress();
        Closeable unused = environments.cache().build(folder, progress);
        Site found = Site.find(host, Optional.empty(), environments, progress)) {
      Optional<Sandbox> running = Sandbox.find(folder);
      if (running.isEmpty()) {
        Folders.delete(folder);
        if (site != null) {
          Files.copy(site, Files.createDirectories(folder).resolve("site.xml"));
        }
      }
      Sandbox sandbox =
          running.isPresent() ? running.get() : Sandbox.start(folder, false, nodes, progress);
      Map<String, String> variables = new TreeMap<>(sandbox.clientVariables());
      variables.put("SPARK_HOME", found.spark.folder.toString());
      // Pruning spares the Spark that this names.
      Files.writeString(folder.resolve("spark-home"), found.spark.folder.toString());
      progress.erase();
      variables.forEach(
          (name, value) ->
              Envspark.OUT.println(
                  "export "
                      + name
                      + "="
                      + (value.matches("[\\w./-]+") ? value : Command.quote(value))));
    }
  }

  @CommandLine.Command(description = "Stops the cluster and deletes its files.")
  void stop() throws IOException, InterruptedException {
    Cache cache = Cache.open(System.getenv());
    try (Closeable unused = cache.build(cache.path(CacheLayout.SANDBOX), Progress.NONE)) {
      Optional<Sandbox> running = Sandbox.find(cache.path(CacheLayout.SANDBOX));
      if (running.isPresent()) {
        running.get().close();
      }
      Folders.delete(cache.path(CacheLayout.SANDBOX));
      Envspark.ERR.println(
          running.isPresent()
              ? "envspark: the sandbox has stopped."
              : "envspark: no sandbox is running.");
    }
  }
}
