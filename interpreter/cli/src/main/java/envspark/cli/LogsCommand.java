package envspark.cli;

import envspark.launch.Site;
import envspark.launch.SparkSettings;
import envspark.launch.driver.UtilityDriver;
import envspark.launch.protocol.ToDriver;
import envspark.packer.Environments;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Parameters;

@CommandLine.Command(description = "Prints the logs of a running or finished YARN application.")
final class LogsCommand implements Callable<Integer> {
  @Parameters(paramLabel = "APPLICATION", description = "Its id, as in the status line.")
  String application;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (!application.matches("application_\\d{1,18}_\\d{1,9}")) {
      throw new EnvsparkException(
          "'"
              + application
              + "' is not an application's id. Give one such as application_1700000000000_0001.");
    }
    Environments environments = new Environments(System.getenv());
    Cache cache = environments.cache();
    try (TerminalProgress progress = new TerminalProgress();
        Site site = Site.find(System.getenv(), Optional.empty(), environments, progress);
        Cache.Scratch scratch = cache.scratch()) {
      if (!SparkSettings.hasCluster(site.variables())) {
        throw new EnvsparkException("There is no cluster to ask. Set HADOOP_CONF_DIR.");
      }
      Path file = scratch.folder.resolve("logs");
      try (UtilityDriver utility =
          UtilityDriver.launch(site, site.settings(Map.of()), Map.of(), cache)) {
        utility.driver.call(
            new ToDriver.FetchLogs(application, false, Long.MAX_VALUE, file.toString()));
      }
      progress.erase();
      Files.copy(file, Envspark.OUT);
    }
    return 0;
  }
}
