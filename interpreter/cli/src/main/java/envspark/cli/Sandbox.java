package envspark.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.launch.JavaHome;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The process of a one-machine cluster, which keeps all its files in one folder. */
final class Sandbox implements Closeable {
  /**
   * Keeps a real site's Spark, whose scripts and defaults lead to its own cluster, from being
   * found.
   */
  static final Map<String, String> APART = Map.of(EnvsparkVariables.FIND_SPARK, "false");

  private static final long STOP_SECONDS = 10;

  private final Path folder;
  private final ProcessHandle process;

  private Sandbox(Path folder, ProcessHandle process) {
    this.folder = folder;
    this.process = process;
  }

  /** A {@code tied} cluster ends with this process, even if that is killed. */
  static Sandbox start(Path folder, boolean tied, int nodes, Progress progress)
      throws IOException, InterruptedException {
    JavaHome java = JavaHome.choose(System.getenv(), 11, 21, "The sandbox");
    progress.report("Starting HDFS and YARN", Progress.UNKNOWN);
    String javaHome = java.folder.toString();
    Path log = Files.createDirectories(folder).resolve("cluster.log");
    ProcessBuilder builder =
        new ProcessBuilder(
                // A session of its own, so that Ctrl-C stops the application before its cluster.
                "setsid",
                javaHome + "/bin/java",
                "-Xmx1g",
                // Lets only this user's processes connect.
                "-javaagent:" + Envspark.home().resolve("sandbox/envspark-guard.jar"),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "-Djava.net.preferIPv4Stack=true",
                "-Djava.io.tmpdir=" + Files.createDirectories(folder.resolve("tmp")),
                "-Denvspark.sandbox.nodes=" + nodes,
                "-cp",
                // Ours first: Hadoop's jars have a core-site.xml too.
                Envspark.home().resolve("sandbox/envspark-sandbox.jar")
                    + ":"
                    + Envspark.home().resolve("sandbox/*"),
                "envspark.sandbox.Cluster",
                tied ? "--tied" : "--detached")
            .directory(folder.toFile())
            .redirectError(log.toFile());
    // Containers inherit these. With the user's variables they would hide what real nodes lack.
    builder.environment().clear();
    builder
        .environment()
        .putAll(
            Map.of(
                "PATH",
                "/usr/bin:/bin",
                "JAVA_HOME",
                javaHome,
                "LANG",
                "C.UTF-8",
                "SPARK_LOCAL_IP",
                "127.0.0.1"));
    Optional.ofNullable(System.getenv("KRB5_CONFIG"))
        .ifPresent(file -> builder.command().add(2, "-Djava.security.krb5.conf=" + file));
    Process process = builder.start();
    Sandbox sandbox = new Sandbox(folder, process.toHandle());
    boolean ready = false;
    try {
      Files.writeString(folder.resolve("pid"), identity(process.toHandle()));
      BufferedReader out =
          new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8));
      ready = Tasks.await(Tasks.start("sandbox", () -> out.lines().anyMatch("ready"::equals)));
      if (!ready) {
        throw new EnvsparkException(
            "The sandbox did not start:\n"
                + Files.readString(log)
                    .lines()
                    .filter(line -> !line.startsWith("\t"))
                    .collect(joining("\n")));
      }
      return sandbox;
    } finally {
      if (!ready) {
        sandbox.close();
      }
    }
  }

  /** The cluster that runs in this folder, if one does. */
  static Optional<Sandbox> find(Path folder) throws IOException {
    if (!Files.exists(folder.resolve("pid"))) {
      return Optional.empty();
    }
    String identity = Files.readString(folder.resolve("pid"));
    return ProcessHandle.allProcesses()
        .filter(
            process ->
                identity.startsWith(process.pid() + " ") && identity.equals(identity(process)))
        .findAny()
        .map(process -> new Sandbox(folder, process));
  }

  /** Process ids are reused, but not together with the tick at which the process started. */
  private static String identity(ProcessHandle process) {
    try {
      String stat = Files.readString(Path.of("/proc/" + process.pid() + "/stat"), ISO_8859_1);
      return process.pid() + " " + stat.substring(stat.lastIndexOf(") ") + 2).split(" ", -1)[19];
    } catch (IOException gone) {
      return "";
    }
  }

  Map<String, String> clientVariables() {
    String conf = folder.resolve("conf").toString();
    return Map.of("HADOOP_CONF_DIR", conf, "YARN_CONF_DIR", conf, "SPARK_LOCAL_IP", "127.0.0.1");
  }

  /** Kills it, since nothing that it holds is worth an orderly stop, and deletes its files. */
  @Override
  public void close() throws IOException {
    List<ProcessHandle> all =
        Stream.concat(Stream.of(process), process.descendants()).collect(toList());
    all.forEach(ProcessHandle::destroyForcibly);
    process.onExit().completeOnTimeout(process, STOP_SECONDS, TimeUnit.SECONDS).join();
    Folders.delete(folder);
  }
}
