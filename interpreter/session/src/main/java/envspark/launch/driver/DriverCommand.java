package envspark.launch.driver;

import envspark.launch.JavaOptions;
import envspark.launch.Site;
import envspark.launch.SparkHome;
import envspark.launch.SparkSettings;
import envspark.launch.process.Child;
import envspark.launch.process.Payload;
import envspark.packer.cache.Cache;
import envspark.packer.support.Folders;
import envspark.packer.support.LocalPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.launcher.SparkLauncher;

/** How spark-submit is run for a driver JVM. */
public final class DriverCommand {
  /** The JVM's process variables, which may be changed until it is launched. */
  public final Map<String, String> variables;

  final SparkSettings settings;
  final Cache.Scratch own;
  private final SparkHome spark;
  private final Path folder;
  private Path workingFolder;

  /**
   * The user's relative paths start at {@code folder}, and the JVM's files go into its {@code own}.
   */
  public DriverCommand(Site site, SparkSettings settings, Path folder, Cache.Scratch own) {
    this.settings = settings;
    this.folder = folder;
    this.own = own;
    spark = site.spark;
    variables = site.variables();
    workingFolder = folder;
    settings.checkHadoopFolder(variables);
  }

  /** Writes the JVM's files. */
  Child.Starter prepare() throws IOException {
    // Spark's spill can be large, so it stays on the system's disk.
    Path temporary = own.local();
    Path jar = Payload.copy("envspark-driver.jar", own.folder);
    for (String key : List.of("spark.kerberos.keytab", "spark.yarn.keytab")) {
      // Spark looks for it from the JVM's own folder.
      if (settings.get(key).matches("[^:/][^:]*")) {
        settings.put(key, LocalPaths.resolve(folder, settings.get(key)).toString());
      }
    }
    Path properties = settings.write(own.folder.resolve("envspark-spark.properties"));
    addProperty(variables, "java.io.tmpdir", temporary.toString());
    passKerberosSettings(variables);
    JavaOptions.addDefaults(
        variables, "SPARK_LAUNCHER_OPTS", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    return frame -> {
      variables.putAll(frame);
      return new SparkLauncher(variables)
          .setSparkHome(spark.folder.toString())
          .setPropertiesFile(properties.toString())
          .setMaster(settings.get("spark.master"))
          .setDeployMode("client")
          .setAppResource(SparkSettings.uri(jar))
          .setMainClass("envspark.driver.DriverMain")
          .directory(workingFolder.toFile())
          .launch();
    };
  }

  /**
   * Spark 4 runs the executors' {@code ./environment/bin/python} on the driver too, to analyse
   * table functions and data sources. So the JVM works in a scratch folder, where that link can be
   * made, and is told to resolve the user's relative paths from their own folder.
   */
  public void workInOwnFolder() throws IOException {
    workingFolder = own.folder;
    linkUsersFiles();
    addProperty(variables, "user.dir", folder.toString());
    addProperty(variables, "derby.system.home", folder.toString());
    for (String name : List.of("HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_CONF_DIR")) {
      variables.computeIfPresent(
          name,
          (unused, path) -> path.isEmpty() ? path : Path.of(path).toAbsolutePath().toString());
    }
  }

  /**
   * {@code java.io} ignores {@code user.dir}, so a relative jaas.conf or trust store is looked for
   * where the JVM works. The names that envspark writes there are left out.
   */
  private void linkUsersFiles() throws IOException {
    for (Path entry : Files.isReadable(folder) ? Folders.list(folder) : List.<Path>of()) {
      if (!entry.getFileName().toString().matches("environment|envspark-.*")) {
        Files.createSymbolicLink(own.folder.resolve(entry.getFileName()), entry);
      }
    }
  }

  /** kinit reads this variable, and Java would not. */
  public static void passKerberosSettings(Map<String, String> variables) {
    Optional.ofNullable(variables.get("KRB5_CONFIG"))
        .ifPresent(file -> addProperty(variables, "java.security.krb5.conf", file));
  }

  private static void addProperty(Map<String, String> variables, String name, String value) {
    JavaOptions.addDefaults(variables, "SPARK_SUBMIT_OPTS", "-D" + name + "=" + value);
  }
}
