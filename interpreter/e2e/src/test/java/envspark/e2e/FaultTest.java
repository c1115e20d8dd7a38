package envspark.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Things are killed, lost and full. The user gets the cause, can go on, and nothing is left. */
class FaultTest {
  private static final String ENV = "%envspark.env\n" + World.PYTHON_ONLY;
  private static final String ENDLESS =
      "%envspark\nimport time\nsc.range(1, numSlices=1).map(lambda _: time.sleep(600)).count()";

  private final Path folder = World.folder();

  FaultTest() throws IOException {}

  private static List<ProcessHandle> below(ProcessHandle process, String part) {
    return process.descendants().filter(child -> commandLine(child).contains(part)).toList();
  }

  private static String commandLine(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/cmdline"), ISO_8859_1);
    } catch (IOException gone) {
      return "";
    }
  }

  /**
   * Kills only the process itself, and waits for all that it had started to end of its own accord.
   */
  private static void killAndAwaitTheRest(ProcessHandle process) {
    List<ProcessHandle> rest = process.descendants().toList();
    process.destroyForcibly();
    await().atMost(Duration.ofSeconds(40)).until(() -> rest.stream().noneMatch(Run::runs));
  }

  @Test
  void aJobOutlivesNeitherItsWorkerItsDriverItsApplicationNorItsInterpreter() throws Exception {
    Cluster cluster = Cluster.shared();
    try (Note note = new Note(Zeppelin.shared());
        Page page = new Page(note)) {
      note.ok(ENV);
      ProcessHandle interpreter =
          ProcessHandle.of(Long.parseLong(note.ok("%envspark\nimport os\nos.getppid()").strip()))
              .orElseThrow();
      Map<String, Function<String, Callable<?>>> faults = new LinkedHashMap<>();
      faults.put(
          "Python process was killed",
          id -> () -> below(interpreter, "start_worker").get(0).destroyForcibly());
      faults.put(
          "Spark driver was killed",
          id -> () -> below(interpreter, "DriverMain").get(0).destroyForcibly());
      faults.put("state KILLED", id -> Executors.callable(() -> kill(cluster, id)));
      String id = World.find("'(application_\\w+)'", note.ok("%envspark\nsc.applicationId"));
      for (Map.Entry<String, Function<String, Callable<?>>> fault : faults.entrySet()) {
        String job = note.start(ENDLESS);
        page.await("PARAS_INFO", job);

        fault.getValue().apply(id).call();

        assertThat(note.result(job).text()).contains(fault.getKey()).doesNotContain("\tat ");
        id =
            World.find(
                "\\(1, '(application_\\w+)'",
                note.ok("%envspark\nsc.range(1).count(), sc.applicationId"));
        List<String> only = List.of(id);
        await().atMost(Duration.ofSeconds(30)).until(() -> cluster.live().equals(only));
      }

      page.await("PARAS_INFO", note.start(ENDLESS));
      killAndAwaitTheRest(interpreter);
      cluster.awaitEnd(id);
      // Zeppelin is told a moment later.
      await()
          .atMost(Duration.ofSeconds(30))
          .until(() -> note.run("%envspark\n1").text().contains("restarted or killed"));
      note.ok(ENV);
    }
  }

  private static void kill(Cluster cluster, String id) {
    try {
      cluster.yarn.killApplication(ApplicationId.fromString(id));
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"Solving", "Installing", "Packing", "Uploading"})
  void aKilledBuildLeavesNothingThatHarmsTheNext(String stage) throws Exception {
    Cluster cluster = Cluster.shared();
    Map<String, String> variables = cluster.variables();
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString());
    org.apache.hadoop.fs.FileSystem hdfs = org.apache.hadoop.fs.FileSystem.get(cluster.hadoop);
    org.apache.hadoop.fs.Path drafts =
        new org.apache.hadoop.fs.Path("/tmp/" + folder.getFileName() + "/.draft-*");
    boolean upload = stage.equals("Uploading");
    String settings =
        "%envspark.session\nspark.envspark.store "
            + drafts.getParent()
            + (upload ? "\nspark.yarn.jars=" : "");
    String env = "%envspark.env\nchannels: [conda-forge]\ndependencies: [icu, libopenblas]";
    Path log = folder.resolve("log");
    Process run =
        World.command(
                variables, "run", World.note(folder, settings, env, "%envspark.sql\nselect 1"))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(10))
        .until(
            () ->
                upload
                    ? hdfs.globStatus(drafts).length > 0
                    : Files.readString(log).contains(stage));

    Path spill;
    try (Stream<Path> scratches = Files.list(folder.resolve("cache/tmp"))) {
      spill =
          scratches
              .map(scratch -> scratch.resolve("envspark-local"))
              .filter(Files::exists)
              .findAny()
              .orElseThrow()
              .toRealPath();
    }
    if (upload) {
      below(run.toHandle(), "DriverMain").forEach(ProcessHandle::destroyForcibly);
    }
    killAndAwaitTheRest(run.toHandle());

    World.envspark(variables, "run", World.note(folder, env)).succeeds();
    assertThat(folder.resolve("cache/tmp")).isEmptyDirectory();
    assertThat(spill).doesNotExist();
    assertThat(cluster.live()).isEmpty();
    if (upload) {
      World.envspark(variables, "cache", "list", "--store", drafts.getParent()).succeeds();
      assertThat(hdfs.globStatus(drafts)).isEmpty();
    }
  }

  @Test
  void aNoteGoesOnWhenItsDriverOrWorkerIsKilledDuringABuild() throws Exception {
    org.apache.hadoop.fs.FileSystem hdfs =
        org.apache.hadoop.fs.FileSystem.get(Cluster.shared().hadoop);
    org.apache.hadoop.fs.Path drafts =
        new org.apache.hadoop.fs.Path("/tmp/" + folder.getFileName() + "/.draft-*");
    try (Registry registry = new Registry().conda("first", "1").conda("second", "1");
        Note note = new Note(Zeppelin.shared())) {
      ProcessHandle server = Zeppelin.shared().server.toHandle();
      note.ok("%envspark.session\nspark.yarn.jars=\nspark.envspark.store " + drafts.getParent());
      registry.gate = new CountDownLatch(1);
      String env =
          note.start(
              "%envspark.env\n"
                  + registry.spec("python=3.13, first").replace("nodefaults", "conda-forge"));
      await()
          .atMost(Duration.ofSeconds(60))
          .pollInterval(Duration.ofMillis(10))
          .until(() -> hdfs.globStatus(drafts).length > 0);
      below(server, "DriverMain").forEach(ProcessHandle::destroyForcibly);
      registry.gate.countDown();

      note.result(env).succeeds();
      assertThat(note.ok("%envspark\nsc.range(2).count()")).endsWith("2\n");
      assertThat(hdfs.globStatus(drafts)).isEmpty();

      registry.gate = new CountDownLatch(1);
      int downloads = registry.atGate.get();
      String install = note.start("%envspark\n%conda install second");
      await().atMost(Duration.ofSeconds(60)).until(() -> registry.atGate.get() > downloads);
      List<ProcessHandle> tool = below(server, "explicit.txt");
      below(server, "start_worker").forEach(ProcessHandle::destroyForcibly);

      assertThat(note.result(install).text()).contains("Python process was killed");
      assertThat(tool).isNotEmpty();
      await().until(() -> tool.stream().noneMatch(Run::runs));
      registry.gate.countDown();
      assertThat(note.ok("%envspark\n%conda install second")).contains("added second");
    }
  }

  @Test
  void aJobSurvivesTheLossOfItsNode() throws Exception {
    // By default YARN waits ten minutes for a silent node.
    Path site =
        World.write(
            World.ROOT.resolve("site.xml"),
            "<configuration><property><name>yarn.nm.liveness-monitor.expiry-interval-ms</name><value>6000</value></property></configuration>");
    try (Cluster two =
        new Cluster(
            Map.of("SPARK_HOME", World.sparkHome().toString()),
            "--nodes",
            "2",
            "--site",
            site.toString())) {
      Path nodes = Path.of(two.exports.get("HADOOP_CONF_DIR")).resolveSibling("nodes");
      String job =
          """
          %%envspark
          def task(_):
              import glob, os, time
              nodes = glob.glob('%s/*')
              if len(nodes) == 2:
                  os.remove(next(node for node in nodes if open(node).read().endswith(':' + os.environ['NM_PORT'])))
                  time.sleep(600)
              return 'survived'
          sc.range(1, numSlices=1).map(task).first()
          """
              .formatted(nodes);

      assertThat(
              World.envspark(two.variables(), "run", World.note(folder, ENV, job)).succeeds().out())
          .isEqualTo("'survived'\n");
    }
  }

  @Test
  void aFullDiskAndASilentChannelAreNamed() throws Exception {
    Map<String, String> variables = World.variables();
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("small/cache").toString());
    String small =
        "mount -t tmpfs -o size=5m,mode=700 none \"$0\" && bash \"$@\"; status=$?; find \"$0\" -path '*/cache/tmp/*' -o -path '*/cache/envs/*' -o -name '*.part'; exit $status";
    Path disk = Files.createDirectory(folder.resolve("small"));
    for (List<?> arguments :
        List.of(
            List.of("pack", "-p", World.prefix("python=3.13"), "-o", disk.resolve("a.tar.gz")),
            List.of("run", World.note(folder, ENV)))) {
      List<Object> line =
          new ArrayList<>(
              List.of(
                  "bash",
                  World.resource("hide.sh"),
                  "--",
                  "sh",
                  "-c",
                  small,
                  disk,
                  World.ENVSPARK));
      line.addAll(arguments);
      Run full = Run.of(variables, line.toArray());

      assertThat(full.failsWith("No space left", "envspark cache prune").out())
          .as("files left")
          .isEmpty();
    }

    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      variables.put("ENVSPARK_TIMEOUT", "2");
      String spec =
          "channels: ['http://127.0.0.1:"
              + silent.getLocalPort()
              + "/c', nodefaults]\ndependencies: [a]";
      World.envspark(variables, "lock", World.write(folder.resolve("environment.yml"), spec))
          .failsWith("stopped after 2 s", "channels answer");
    }
  }

  @Test
  void manyParagraphsAndRestartsLeakNothing() throws Exception {
    String usage =
        """
        %envspark
        import os, subprocess
        host = str(os.getppid())
        heap = subprocess.check_output([os.environ['JAVA_HOME'] + '/bin/jcmd', host, 'GC.class_histogram'], text=True).split()[-1]
        print('usage', *(len(os.listdir(f'/proc/{host}/{what}')) for what in ('task', 'fd')), int(heap) >> 20)
        """;
    List<String> paragraphs = new ArrayList<>(List.of(ENV, usage));
    for (int restart = 0; restart < 20; restart++) {
      paragraphs.addAll(Collections.nCopies(250, "%envspark\nx = z.textbox('a')"));
      paragraphs.add("%envspark.session\nrestart");
    }
    paragraphs.add(usage);
    Map<String, String> variables = World.variables();
    variables.put("SPARK_HOME", World.sparkHome().toString());

    List<String[]> usages =
        World.envspark(variables, "run", World.note(folder, paragraphs.toArray(String[]::new)))
            .succeeds()
            .out()
            .lines()
            .map(line -> line.split(" ", -1))
            .toList();

    for (int column = 1; column <= 3; column++) {
      assertThat(Integer.parseInt(usages.get(1)[column]))
          .as("threads, descriptors and MiB: column %d", column)
          .isLessThanOrEqualTo(Integer.parseInt(usages.get(0)[column]) + 5);
    }
  }

  @Test
  void anIdleApplicationEndsAndSaysSo() throws Exception {
    try (Note note = new Note(Zeppelin.shared())) {
      note.ok("%envspark.session\nspark.envspark.idleTimeout 3s");
      note.ok(ENV);
      String id =
          World.find(
              "'(application_\\w+)'",
              note.ok(
                  "%envspark\nimport time\nkept = sc.version\ntime.sleep(4)\nsc.range(1).count(), sc.applicationId"));

      Cluster.shared().awaitEnd(id);

      assertThat(note.ok("%envspark\nlen(kept) > 0"))
          .contains("was idle for 3s")
          .endsWith("True\n");
    }
  }
}
