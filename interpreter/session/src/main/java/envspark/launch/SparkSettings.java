package envspark.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/**
 * The settings that Spark starts with: the site's, under the user's, under those we must decide.
 */
public final class SparkSettings {
  /** Where YARN unpacks the archive in each container. */
  private static final String ON_NODES = "./environment";

  private static final List<String> HADOOP_FOLDERS = List.of("HADOOP_CONF_DIR", "YARN_CONF_DIR");

  private final Map<String, String> values = new TreeMap<>();
  private final Map<String, String> variables;
  private final boolean yarn;

  public SparkSettings(
      Map<String, String> site, Map<String, String> user, Map<String, String> variables) {
    this.variables = Map.copyOf(variables);
    values.putAll(site);
    values.putAll(user);
    String master =
        values.getOrDefault("spark.master", hasCluster(variables) ? "yarn" : "local[*]");
    yarn = master.equals("yarn");
    if (!yarn && !master.matches("local(\\[.+])?")) {
      throw new EnvsparkException(
          "spark.master is "
              + master
              + ", and envspark ships environments only to YARN. Use yarn or local[*].");
    }
    values.put("spark.master", master);
    if (yarn) {
      values.put("spark.yarn.isPython", "true");
    }
    refuseOtherEnvironment();
    SparkDefaults.forEveryApplication(this);
  }

  private SparkSettings(boolean yarn, Map<String, String> variables) {
    this.yarn = yarn;
    this.variables = variables;
  }

  public static boolean hasCluster(Map<String, String> variables) {
    return HADOOP_FOLDERS.stream().anyMatch(name -> !variables.getOrDefault(name, "").isEmpty());
  }

  /** With no settings Hadoop would try a YARN on this machine, for a quarter of an hour. */
  public void checkHadoopFolder(Map<String, String> variables) {
    List<String> named =
        HADOOP_FOLDERS.stream()
            .map(name -> variables.getOrDefault(name, ""))
            .filter(folder -> !folder.isEmpty())
            .collect(toList());
    if (yarn && !named.isEmpty() && named.stream().map(Path::of).noneMatch(Files::isDirectory)) {
      throw new EnvsparkException(
          "Hadoop's settings are not in "
              + named.get(0)
              + ", which does not exist. Correct HADOOP_CONF_DIR and YARN_CONF_DIR, or unset both, as after 'envspark sandbox stop'.");
    }
  }

  public boolean isYarn() {
    return yarn;
  }

  /** Whether Spark may fetch Python modules as it starts. */
  public boolean bringsPython() {
    return !(get("spark.submit.pyFiles") + get("spark.jars.packages")).isBlank();
  }

  public String get(String key) {
    return values.getOrDefault(key, "");
  }

  /** One of the site's process variables, as spark-env.sh has left it. Empty if it is not set. */
  String variable(String name) {
    return variables.getOrDefault(name, "");
  }

  public void put(String key, String value) {
    values.put(key, value);
  }

  public void putIfAbsent(String key, String value) {
    values.putIfAbsent(key, value);
  }

  /** Adds to a setting that is a list, and keeps the user's items. */
  public void append(String key, String item) {
    values.merge(key, item, (old, added) -> old.isBlank() ? added : old + "," + added);
  }

  /** Where executors have the environment that lies at {@code prefix} on this machine. */
  public String executorPrefix(Path prefix) {
    return yarn ? ON_NODES : prefix.toString();
  }

  /** The Python that executors run. */
  public String executorPython(Path prefix) {
    return executorPrefix(prefix) + "/bin/python";
  }

  /** Points Spark at the environment, whatever Python the site had chosen. */
  public void usePython(Path prefix) {
    put("spark.pyspark.python", executorPython(prefix));
    put("spark.pyspark.driver.python", prefix + "/bin/python");
    for (String side : List.of("spark.executorEnv.", "spark.yarn.appMasterEnv.")) {
      put(side + "PYSPARK_PYTHON", executorPython(prefix));
      values.remove(side + "PYSPARK_DRIVER_PYTHON");
      values.remove(side + "PYTHONHOME");
    }
  }

  /** Spark would unpack it in place of ours, and executors would run other packages unnoticed. */
  public void refuseOtherEnvironment() {
    for (String key : List.of("spark.archives", "spark.yarn.dist.archives")) {
      if (yarn && get(key).matches(".*#environment\\s*(,.*)?")) {
        throw new EnvsparkException(
            key
                + " ships an archive as #environment, which is where envspark puts the environment. Remove or empty the setting, or name the archive with archive= (--env-archive) instead.");
      }
    }
  }

  /** Points Spark at the environment's R, for a job. */
  public void useR(Path prefix, boolean cluster) {
    put("spark.r.command", executorPrefix(prefix) + "/bin/Rscript");
    put("spark.r.driver.command", cluster ? get("spark.r.command") : prefix + "/bin/Rscript");
    put("spark.r.shell.command", prefix + "/bin/R");
  }

  /**
   * Without this, whoever reaches the driver's or an executor's port can run code there. A shuffle
   * service must be set up to match, so then the site decides. Not for a job, whose own code may
   * turn that service on.
   */
  public void authenticate() {
    if (!get("spark.shuffle.service.enabled").equalsIgnoreCase("true")) {
      putIfAbsent("spark.authenticate", "true");
    }
  }

  /** For a JVM that only talks to HDFS and YARN, and need not fetch or load a job's files. */
  public SparkSettings forUtility() {
    SparkSettings few = new SparkSettings(yarn, variables);
    values.forEach(
        (key, value) -> {
          if (key.matches(
              "spark\\.(master|hadoop\\..*|kerberos\\..*|envspark\\..*|yarn\\.(stagingDir|queue|keytab|principal)|driver\\.(extra|default).*)")) {
            few.put(key, value);
          }
        });
    return few;
  }

  public Map<String, String> asMap() {
    return new TreeMap<>(values);
  }

  /** In a file, since a command line is public and settings may hold secrets. */
  public Path write(Path file) throws IOException {
    Properties properties = new Properties();
    properties.putAll(values);
    try (Writer out = Files.newBufferedWriter(file)) {
      properties.store(out, null);
    }
    return file;
  }

  /** Spark splits lists at commas, and takes what follows a # for a link's name. */
  public static String uri(Path file) {
    return file.toUri().toString().replace(",", "%2C");
  }

  public static Map<String, String> load(Path file) throws IOException {
    Properties properties = new Properties();
    try (Reader in = new InputStreamReader(Files.newInputStream(file), UTF_8)) {
      properties.load(in);
    }
    Map<String, String> values = new TreeMap<>();
    properties
        .stringPropertyNames()
        .forEach(key -> values.put(key, properties.getProperty(key).strip()));
    return values;
  }
}
