package envspark.launch.driver;

import envspark.launch.JavaOptions;
import envspark.launch.Site;
import envspark.launch.SparkSettings;
import envspark.packer.cache.Cache;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.commons.io.IOUtils;

/** A driver JVM that starts no application, and only talks to HDFS or YARN for a command. */
public final class UtilityDriver implements Closeable {
  public final DriverClient driver;
  private final Cache.Scratch scratch;

  private UtilityDriver(DriverClient driver, Cache.Scratch scratch) {
    this.driver = driver;
    this.scratch = scratch;
  }

  /** With only the settings that HDFS and YARN need, and these variables on top of the site's. */
  public static UtilityDriver launch(
      Site site, SparkSettings settings, Map<String, String> extra, Cache cache)
      throws IOException, InterruptedException {
    return launchWithAll(site, settings.forUtility(), extra, cache);
  }

  /** With all the settings, for the doctor's trial application. */
  public static UtilityDriver launchWithAll(
      Site site, SparkSettings settings, Map<String, String> extra, Cache cache)
      throws IOException, InterruptedException {
    Cache.Scratch scratch = cache.scratch();
    try {
      DriverCommand command =
          new DriverCommand(site, settings, Path.of("").toAbsolutePath(), scratch);
      command.variables.putAll(extra);
      JavaOptions.addDefaults(command.variables, "SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1");
      command.workInOwnFolder();
      return new UtilityDriver(
          DriverClient.launch(command, cache, new DriverClient.Listener() {}), scratch);
    } catch (IOException | InterruptedException | RuntimeException e) {
      scratch.close();
      throw e;
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(driver, scratch);
  }
}
