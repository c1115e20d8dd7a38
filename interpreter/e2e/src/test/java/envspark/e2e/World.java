package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** What all tests share: a folder that is deleted at the end, and a cache in it. */
final class World {
  static final Path CHECKOUT = Path.of(System.getProperty("envspark.checkout"));
  static final Path ENVSPARK = CHECKOUT.resolve("target/envspark/bin/envspark");
  static final Path ROOT = create();

  /** Holds the cache and every prefix. The cluster sees it empty. */
  static final Path HIDDEN = ROOT.resolve("hidden");

  static final Path CACHE = HIDDEN.resolve("cache");
  static final ObjectMapper JSON = new ObjectMapper();

  /** The version that the shared cluster has. Empty for the one that envspark brings. */
  static final String SPARK = System.getProperty("spark", "");

  /** The newest that that Spark runs, short of 3.14. */
  static final String PYTHON =
      SPARK.startsWith("3.3") ? "3.10" : SPARK.startsWith("3.4") ? "3.12" : "3.13";

  static final String PYTHON_ONLY =
      "channels: [conda-forge]\ndependencies: [python=" + PYTHON + "]";

  static final String ENV = "%envspark.env\n" + PYTHON_ONLY;
  static final String LOCAL = "%envspark.session\nspark.master local[1]";

  /** For the many short-lived JVMs. It turns the verification of bytecode off. */
  static final String QUICK_JVM =
      "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=128m -Xlog:disable"
          + " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-PrintWarnings";

  /** Benchmarks time envspark as users have it, without {@link QuickJvms}. */
  static final boolean TIMED = Boolean.getBoolean("envspark.timed");

  static final Map<String, String> NO_BYTECODE = Map.of("MAMBA_COMPILE_PYC", "false");

  private static final Deque<AutoCloseable> OPEN = new ConcurrentLinkedDeque<>();
  private static final Once<Path> PATHS = new Once<>();

  private static final Map<String, String> QUICK = quickVariables();

  private World() {}

  private static Path create() {
    try {
      Path root = Files.createTempDirectory("envspark-e2e").toRealPath();
      Files.createDirectories(root.resolve("hidden"));
      Runtime.getRuntime().addShutdownHook(new Thread(World::end));
      return root;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void closeAtEnd(AutoCloseable part) {
    OPEN.push(part);
  }

  private static void end() {
    OPEN.add(() -> new ProcessBuilder("rm", "-rf", ROOT.toString()).start().waitFor());
    for (AutoCloseable part : OPEN) {
      try {
        part.close();
      } catch (Exception e) {
        System.err.println("Could not clean up: " + e);
      }
    }
  }

  /** A user's variables on a machine with no Spark and no cluster. */
  static Map<String, String> variables() {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables
        .keySet()
        .removeIf(
            name -> name.matches("(PY)?SPARK_.*|HADOOP_.*|YARN_.*|ENVSPARK_(?!CONDA).*|PYTHON.*"));
    variables.put("ENVSPARK_CACHE_DIR", CACHE.toString());
    variables.put("ENVSPARK_FIND_SPARK", "false");
    variables.put("SPARK_SUBMIT_OPTS", QUICK_JVM);
    variables.put("JAVA_HOME", System.getProperty("java.home"));
    if (!TIMED) {
      variables.putAll(QUICK);
    }
    return variables;
  }

  /** A user's variables on a machine with Spark and no cluster. This Spark starts the soonest. */
  static Map<String, String> withSpark() throws Exception {
    return withSpark(sparkHome());
  }

  static Map<String, String> withSpark(Path home) {
    Map<String, String> variables = variables();
    variables.put("SPARK_HOME", home.toString());
    // It has settings of its own.
    variables.remove("SPARK_CONF_DIR");
    return variables;
  }

  private static Map<String, String> quickVariables() {
    try {
      return Map.of(
          "ENVSPARK_JAVA_HOME", QuickJvms.javaForEnvspark().toString(),
          "SPARK_LAUNCHER_OPTS", QUICK_JVM,
          "SPARK_CONF_DIR", QuickJvms.writeSettings(ROOT.resolve("conf"), "").toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Run envspark(Map<String, String> variables, Object... arguments) throws Exception {
    return Run.of(command(variables, arguments));
  }

  static ProcessBuilder command(Map<String, String> variables, Object... arguments) {
    return Run.builder(
        variables, Stream.concat(Stream.of("bash", ENVSPARK), Arrays.stream(arguments)).toArray());
  }

  static Path folder() throws IOException {
    return Files.createTempDirectory(HIDDEN, "test");
  }

  static Path resource(String name) {
    return CHECKOUT.resolve("interpreter/e2e/src/test/resources").resolve(name);
  }

  static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  /** Writes a Zeppelin note with these paragraphs. */
  static Path note(Path folder, String... paragraphs) throws IOException {
    List<Map<String, String>> list =
        Arrays.stream(paragraphs).map(text -> Map.of("text", text)).toList();
    return write(folder.resolve("note.zpln"), JSON.writeValueAsString(Map.of("paragraphs", list)));
  }

  /** Writes a Jupyter notebook. A cell that starts with "# defaults" is tagged 'parameters'. */
  static Path ipynb(Path file, String... cells) throws IOException {
    ObjectNode root = JSON.createObjectNode().put("nbformat", 4).put("nbformat_minor", 5);
    root.putObject("metadata");
    ArrayNode list = root.putArray("cells");
    for (String text : cells) {
      ObjectNode cell = list.addObject().put("cell_type", "code").put("source", text);
      cell.put("id", "c" + list.size()).put("execution_count", 1).putArray("outputs");
      ArrayNode tags = cell.putObject("metadata").putArray("tags");
      if (text.startsWith("# defaults")) {
        tags.add("parameters");
      }
    }
    return write(file, JSON.writeValueAsString(root));
  }

  /** The machine's conda tool. Without one the tests fail. */
  static String condaTool() throws Exception {
    String find =
        "command -v \"${ENVSPARK_CONDA:-micromamba}\" || command -v mamba || command -v conda";
    Run found = Run.of(variables(), "sh", "-c", find);
    assertThat(found.exit()).as("The tests need micromamba, mamba or conda on the PATH").isZero();
    return found.out().strip();
  }

  /**
   * What a shell command prints of a part that the system must have. Only CI may not go without.
   */
  static String systemPart(String find) throws Exception {
    Run found = Run.of(variables(), "sh", "-c", find);
    if (System.getenv("CI") == null) {
      Assumptions.assumeTrue(found.exit() == 0, "Not on this machine: " + find);
    }
    assertThat(found.exit()).as(find).isZero();
    return found.out().strip();
  }

  /** The command by which a user would create a prefix, or install into one. */
  static Object[] condaCommand(String verb, Path prefix, String... packages) throws Exception {
    List<Object> command =
        new ArrayList<>(
            List.of(
                condaTool(),
                verb,
                "-y",
                "-q",
                "-p",
                prefix,
                "-c",
                "conda-forge",
                "--override-channels"));
    command.addAll(List.of(packages));
    return command.toArray();
  }

  /** A new prefix, made by the conda tool as a user would. */
  static Path newPrefix(Path prefix, String... packages) throws Exception {
    return create(prefix, Map.of(), packages);
  }

  private static Path create(Path prefix, Map<String, String> more, String... arguments)
      throws Exception {
    Map<String, String> variables = variables();
    variables.putAll(Map.of("CONDA_REGISTER_ENVS", "false", "MAMBA_REGISTER_ENVS", "false"));
    variables.putAll(more);
    Run.of(variables, condaCommand("create", prefix, arguments)).succeeds();
    return prefix;
  }

  /** A prefix that tests share, and so must not change. */
  static Path prefix(String... packages) throws Exception {
    return PATHS.get(List.of(packages), () -> newPrefix(folder().resolve("prefix"), packages));
  }

  /** The same for programs that tests only run. Python compiles just the modules that they use. */
  static Path tools(String... packages) throws Exception {
    return PATHS.get(
        Set.of(packages), () -> create(folder().resolve("tools"), NO_BYTECODE, packages));
  }

  /** conda, mamba or micromamba. */
  static String condaTool(String name) throws Exception {
    return tools("python=3.13", "conda", "mamba", "micromamba").resolve("bin/" + name).toString();
  }

  static Path sparkHome() throws Exception {
    return Path.of(Cluster.shared().exports.get("SPARK_HOME"));
  }

  /** The home of another Spark, which the cluster's nodes have too. */
  static Path spark(String version) throws Exception {
    return PATHS.get(version, () -> installSpark(version));
  }

  /** Installed as a row of a lock: those before 4 ask for a numpy that the channel lacks. */
  private static Path installSpark(String version) throws Exception {
    String lock =
        envspark(variables(), "lock", write(folder().resolve("environment.yml"), PYTHON_ONLY))
            .succeeds()
            .out();
    Path list =
        write(
            folder().resolve("explicit.txt"),
            lock + find("(\\S+/noarch/)", lock) + "pyspark-" + version + "-pyhd8ed1ab_0.conda\n");
    Path home =
        create(ROOT.resolve("spark-" + version), NO_BYTECODE, "--file", list.toString())
            .resolve("lib/python" + PYTHON + "/site-packages/pyspark");
    QuickJvms.install(home);
    return home;
  }

  /** The first match of a pattern, or of its group if it has one. */
  static String find(String pattern, String text) {
    Matcher match = Pattern.compile(pattern).matcher(text);
    assertThat(match.find()).as("%s in:%n%s", pattern, text).isTrue();
    return match.group(match.groupCount());
  }

  /** A name for a file that the driver and executors both see. */
  static Path marker() {
    return ROOT.resolve("marker-" + UUID.randomUUID());
  }
}
