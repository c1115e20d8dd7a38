package envspark.e2e;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A cluster that is as unfriendly as real ones: a master, two nodes and an edge host that share no
 * disk and no loopback. Nothing runs as root. Its settings are in the resource folder {@code site}.
 */
final class RealSite implements AutoCloseable {
  static final Path JARS = World.CHECKOUT.resolve("interpreter/e2e/target/site");
  private static final String JAVA_HOME = System.getProperty("java.home");
  private static final String HADOOP = "/srv/etc/node:/srv/etc/hadoop:/srv/hadoop/*";

  private final Deque<AutoCloseable> open = new ArrayDeque<>();
  private final Machine master;
  private final Machine edge;

  RealSite() throws Exception {
    World.systemPart("[ $(id -u) = 0 ] && command -v ip && command -v slirp4netns");
    Path built = World.CHECKOUT.resolve("target/envspark");
    Map<String, Path> everywhere =
        Map.of(
            "etc",
            World.resource("site/etc"),
            "spark",
            World.spark("3.5.5"),
            "hadoop",
            built.resolve("sandbox"),
            "jars",
            JARS);
    master = machine("master", everywhere);
    master.administer(
        "ip link add name switch type bridge; ip address add 10.77.0.1/24 dev switch; ip link set switch up");
    List<Machine> nodes = List.of(machine("node1", everywhere), machine("node2", everywhere));
    Map<String, Path> forUsers = new HashMap<>(everywhere);
    forUsers.putAll(
        Map.of(
            "bin",
            World.resource("site/bin"),
            "envspark",
            built,
            "conda",
            World.tools("micromamba")));
    edge = machine("edge", forUsers);
    connect(nodes.get(0), 2);
    connect(nodes.get(1), 3);
    connect(edge, 4);
    // The edge host alone reaches the channels.
    Process outside =
        Run.builder(
                World.variables(),
                "slirp4netns",
                "--configure",
                "--disable-host-loopback",
                "--mtu=65520",
                "--exit-fd=0",
                edge.pid(),
                "tap0")
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    open.push(outside::destroy);

    Run.of(java(master, HADOOP, "hdfs.server.namenode.NameNode", "-format")).succeeds();
    daemon(master, HADOOP, "hdfs.server.namenode.NameNode");
    daemon(master, HADOOP, "hdfs.server.datanode.DataNode");
    daemon(master, HADOOP, "yarn.server.resourcemanager.ResourceManager");
    for (Machine node : nodes) {
      daemon(
          node,
          HADOOP + ":/srv/jars/spark-network-yarn_2.12.jar:/srv/spark/jars/*",
          "yarn.server.nodemanager.NodeManager");
    }
    awaitAnswer("8088/ws/v1/cluster/metrics", "\"activeNodes\":2");
    awaitAnswer(
        "9870/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState", "\"NumLiveDataNodes\" : 1");
    // As on EMR, a home is open to all. bob has none.
    hdfs("-mkdir", "-p", "/tmp/warehouse", "/user/alice");
    hdfs("-chmod", "777", "/tmp", "/tmp/warehouse", "/user/alice");
    daemon(
        master, "/srv/etc/hive:/srv/etc/hadoop:/srv/spark/jars/*", "hive.metastore.HiveMetaStore");
    await("the metastore")
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofSeconds(1))
        .until(
            () ->
                !Run.of(master.command("hadoop", World.variables(), "ss", "-Hlt", "sport = 9083"))
                    .out()
                    .isEmpty());
  }

  private Machine machine(String name, Map<String, Path> parts) throws IOException {
    Machine machine = new Machine(name, parts);
    open.push(machine);
    return machine;
  }

  private void connect(Machine machine, int number) throws Exception {
    Run.of(
            World.variables(),
            "nsenter",
            "-t",
            master.pid(),
            "--net",
            "ip",
            "link",
            "add",
            "name",
            machine.name,
            "up",
            "master",
            "switch",
            "type",
            "veth",
            "peer",
            "name",
            "eth0",
            "netns",
            machine.pid())
        .succeeds();
    machine.administer("ip address add 10.77.0." + number + "/24 dev eth0; ip link set eth0 up");
  }

  private static ProcessBuilder java(
      Machine machine, String path, String main, String... arguments) {
    List<Object> line =
        new ArrayList<>(
            List.of(
                JAVA_HOME + "/bin/java",
                "-Xmx512m",
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "-cp",
                path,
                "org.apache.hadoop." + main));
    line.addAll(1, List.of(World.QUICK_JVM.split(" ", -1)));
    line.addAll(List.of(arguments));
    return machine.command(
        "hadoop", Map.of("PATH", "/usr/bin:/bin", "JAVA_HOME", JAVA_HOME), line.toArray());
  }

  private static void daemon(Machine machine, String path, String main) throws IOException {
    java(machine, path, main)
        .redirectErrorStream(true)
        .redirectOutput(machine.own.resolve(main + ".log").toFile())
        .start();
  }

  private void hdfs(String... arguments) throws Exception {
    Run.of(java(master, HADOOP, "fs.FsShell", arguments)).succeeds();
  }

  private void awaitAnswer(String address, String text) {
    await(address)
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofSeconds(1))
        .until(
            () ->
                Run.of(
                        master.command(
                            "hadoop",
                            World.variables(),
                            "curl",
                            "-s",
                            "--noproxy",
                            "*",
                            "http://master:" + address))
                    .out()
                    .contains(text));
  }

  /** Writes a file of alice's, in her home on the edge host. */
  void give(String name, byte[] content) throws Exception {
    Path file = edge.own.resolve("home/alice").resolve(name);
    Files.createDirectories(file.getParent());
    Files.write(file, content);
    edge.administer("cd /home/alice; chown -R alice " + Path.of(name).getName(0));
  }

  /** Runs a shell command on the edge host, as a user who has set nothing. */
  Run run(String user, String script) throws Exception {
    Map<String, String> variables = World.variables();
    variables.keySet().removeIf(name -> name.matches("(ENVSPARK|SPARK|XDG|CONDA|MAMBA)_.*"));
    variables.putAll(
        Map.of(
            "HOME",
            "/home/" + user,
            "USER",
            user,
            "PATH",
            "/srv/bin:/srv/envspark/bin:/srv/conda/bin:/usr/bin:/bin:/usr/sbin"));
    return Run.of(
        edge.command(
            user,
            variables,
            "bash",
            "-c",
            "envspark() { bash /srv/envspark/bin/envspark \"$@\"; }; " + script));
  }

  /** Runs a note as alice. */
  Run note(String... paragraphs) throws Exception {
    give("note.zpln", Files.readAllBytes(World.note(World.folder(), paragraphs)));
    return run("alice", "envspark run note.zpln");
  }

  @Override
  public void close() throws Exception {
    while (!open.isEmpty()) {
      open.pop().close();
    }
  }
}
