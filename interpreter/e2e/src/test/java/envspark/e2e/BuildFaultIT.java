package envspark.e2e;

import static envspark.e2e.Processes.below;
import static envspark.e2e.Processes.killAndAwaitTheRest;
import static envspark.e2e.World.ENV;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults while an environment is solved, installed, packed or uploaded. */
class BuildFaultIT {

  private final Path folder = World.folder();

  BuildFaultIT() throws IOException {}

  @ParameterizedTest
  @ValueSource(strings = {"Solving", "Installing", "Packing", "Uploading"})
  void aKilledBuildLeavesNothingThatHarmsTheNext(String stage) throws Exception {
    Cluster cluster = Cluster.shared();
    Map<String, String> variables = cluster.variables();
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString());
    FileSystem hdfs = FileSystem.get(cluster.hadoop);
    org.apache.hadoop.fs.Path drafts =
        new org.apache.hadoop.fs.Path("/tmp/" + folder.getFileName() + "/.draft-*");
    boolean upload = stage.equals("Uploading");
    String name = "spark.app.name=" + folder.getFileName();
    String settings =
        "%envspark.session\n"
            + name
            + "\nspark.envspark.store "
            + drafts.getParent()
            + (upload ? "\n" + Cluster.NO_SPARK_ON_NODES : "");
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

    World.envspark(variables, "run", World.note(folder, env), "--conf", name).succeeds();
    assertThat(folder.resolve("cache/tmp")).isEmptyDirectory();
    assertThat(spill).doesNotExist();
    assertThat(cluster.live(folder.getFileName().toString())).isEmpty();
    if (upload) {
      World.envspark(variables, "cache", "prune", "--store", drafts.getParent()).succeeds();
      assertThat(hdfs.globStatus(drafts)).isEmpty();
    }
  }

  @Test
  @ResourceLock(Cluster.SPARKS_JARS)
  void aNoteGoesOnWhenItsDriverOrWorkerIsKilledDuringABuild() throws Exception {
    FileSystem hdfs = FileSystem.get(Cluster.shared().hadoop);
    org.apache.hadoop.fs.Path drafts =
        new org.apache.hadoop.fs.Path("/tmp/" + folder.getFileName() + "/.draft-*");
    try (Registry registry = new Registry().conda("first", "1").conda("second", "1");
        Note note = new Note(Zeppelin.shared())) {

      note.ok(
          "%envspark.session\n"
              + Cluster.NO_SPARK_ON_NODES
              + "\nspark.envspark.store "
              + drafts.getParent());
      registry.gate = new CountDownLatch(1);
      String env =
          note.start(
              "%envspark.env\n"
                  + registry.spec("python=3.13, first").replace("nodefaults", "conda-forge"));
      await()
          .atMost(Duration.ofSeconds(60))
          .pollInterval(Duration.ofMillis(10))
          .until(() -> hdfs.globStatus(drafts).length > 0);
      below(note.interpreter(), "DriverMain").forEach(ProcessHandle::destroyForcibly);
      registry.gate.countDown();

      note.result(env).succeeds();
      assertThat(note.ok("%envspark\nsc.range(2).count()")).endsWith("2\n");
      assertThat(hdfs.globStatus(drafts)).isEmpty();

      registry.gate = new CountDownLatch(1);
      int downloads = registry.atGate.get();
      String install = note.start("%envspark\n%conda install second");
      await().atMost(Duration.ofSeconds(60)).until(() -> registry.atGate.get() > downloads);
      List<ProcessHandle> tool = below(note.interpreter(), "explicit.txt");
      below(note.interpreter(), "start_worker").forEach(ProcessHandle::destroyForcibly);

      assertThat(note.result(install).text()).contains("Python process was killed");
      assertThat(tool).isNotEmpty();
      await().until(() -> tool.stream().noneMatch(Run::runs));
      registry.gate.countDown();
      assertThat(note.ok("%envspark\n%conda install second")).contains("added second");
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
  void aRestartOnAFullDiskNamesTheDisk() throws Exception {
    Path disk = Files.createDirectory(folder.resolve("small"));
    Map<String, String> variables = World.withSpark();
    variables.put("ENVSPARK_CACHE_DIR", disk.resolve("cache").toString());
    // The disk is full from the moment that the new Python is there, which needs room too.
    Path prefix = World.newPrefix(folder.resolve("prefix"), "python=3.13", "ipython");
    World.write(
        prefix.resolve("lib/python3.13/site-packages/sitecustomize.py"),
        "import os\nif os.path.exists('armed'): os.system('cat /dev/zero > small/fill')");
    Path note =
        World.note(
            folder,
            "%envspark.env(prefix=prefix)",
            "%envspark\n!touch armed",
            "%envspark.session\nrestart",
            "%envspark\n1");

    Run run =
        Run.of(
            variables,
            "bash",
            World.resource("hide.sh"),
            "--",
            "sh",
            "-c",
            "mount -t tmpfs -o size=300m,mode=700 none \"$0\" && bash \"$@\"",
            disk,
            World.ENVSPARK,
            "run",
            note);

    assertThat(
            run.failsWith("Python could not start", "No space left", "envspark cache prune").err())
        .doesNotContain("memory");
  }
}
