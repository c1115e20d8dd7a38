package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Environments for the CPU that this machine does not have. Only qemu can run their programs. */
@Order(6)
class OtherCpuIT {
  private static final String OWN = System.getProperty("os.arch").replace("amd64", "x86_64");
  private static final String OTHER = OWN.equals("x86_64") ? "aarch64" : "x86_64";
  private static final String PLATFORM = "linux-" + OTHER.replace("x86_64", "64");

  private final Path folder = World.folder();
  private final Registry registry = new Registry();
  private final List<Object> emulator = List.of("bash", World.resource("emulate.sh"), OTHER);

  OtherCpuIT() throws Exception {
    World.systemPart("ls /usr/bin/qemu-" + OTHER + " /usr/" + OTHER + "-linux-gnu/lib/libc.so.6");
  }

  @AfterEach
  void stop() {
    registry.close();
  }

  /** Runs a script where the archive is ./environment, read-only, and all prefixes are hidden. */
  private String onANode(Path archive, String script) throws Exception {
    Path work = Files.createTempDirectory(World.ROOT, "node");
    Run.of(
            Map.of(),
            "tar",
            "-xzf",
            archive,
            "-C",
            Files.createDirectory(work.resolve("environment")))
        .succeeds();
    List<Object> line = new ArrayList<>(emulator);
    line.addAll(
        List.of(
            "bash",
            World.resource("hide.sh"),
            World.HIDDEN,
            "/etc/ssl",
            "/usr/share/zoneinfo",
            "/usr/lib/R",
            "--",
            "bash",
            "-ec",
            "mount --bind -o ro environment environment\n" + script));
    return Run.of(
            Run.builder(Map.of("PATH", "/usr/bin:/bin"), line.toArray()).directory(work.toFile()))
        .succeeds()
        .out();
  }

  private Run pack(Map<String, String> variables, String spec, Path archive) throws Exception {
    return World.envspark(
        variables,
        "pack",
        World.write(folder.resolve("environment.yml"), spec),
        "--platform",
        PLATFORM,
        "-o",
        archive);
  }

  @Test
  void anArchiveRelocatesWithItsWheelsAndItsBytecode() throws Exception {
    Path wheels = Files.createDirectory(folder.resolve("wheels"));
    for (String cpu : List.of(OWN, OTHER)) {
      Files.write(
          wheels.resolve("fast-1-py3-none-manylinux_2_17_" + cpu + ".whl"),
          Registry.wheelOf(
              "fast",
              "1",
              "CPU = '" + cpu + "'",
              "six",
              "extra; platform_machine == '" + OTHER + "'",
              "absent; platform_machine == '" + OWN + "'"));
    }
    Files.write(wheels.resolve("extra-1-py3-none-any.whl"), Registry.wheelOf("extra", "1", ""));
    World.write(
        folder.resolve("own/pyproject.toml"),
        "[project]\nname = 'own'\nversion = '1'\nscripts = {own = 'own:main'}");
    World.write(folder.resolve("own/own.py"), "import extra, fast\ndef main(): print(fast.CPU)");
    Path archive = folder.resolve("env.tar.gz");

    pack(
            World.variables(),
            "channels: [conda-forge]\ndependencies:\n- python=3.13\n- pandas\n- gawk\n- pip: [--no-index, -f wheels, fast, ./own]",
            archive)
        .succeeds();

    List<String> lines =
        onANode(
                archive,
                "environment/bin/python "
                    + World.resource("probe.py")
                    + "\n"
                    + """
            environment/bin/own
            environment/bin/gawk -l ordchr 'BEGIN { print ord("A") }'
            PYTHONHOME=/usr environment/bin/python -c 'import os, platform; os.system("gawk -l ordchr \\"BEGIN { print chr(66) }\\""); print(platform.machine())'
            ls environment/lib/python3.13/site-packages/__pycache__
            """)
            .lines()
            .toList();
    JsonNode found = World.JSON.readTree(lines.get(0));
    assertThat(found.path("roots").asInt()).isGreaterThan(50);
    assertThat(found.path("zone").asText()).isEqualTo("Asia/Tokyo");
    assertThat(found.path("colors").asInt()).isEqualTo(256);
    assertThat(found.path("libdir").asText()).endsWith("/environment/lib");
    assertThat(found.path("compiled")).isEmpty();
    assertThat(lines)
        .containsSequence(OTHER, "65", "B", OTHER)
        .contains("fast.cpython-313.pyc", "six.cpython-313.pyc");
  }

  @ParameterizedTest
  @ValueSource(strings = {"micromamba", "conda"})
  void installScriptsAreNamedAndNotRun(String tool) throws Exception {
    Path marker = World.marker();
    registry.conda(
        "scripted", "1", Map.of("bin/.scripted-post-link.sh", "touch " + marker + "; exit 1"));
    Map<String, String> variables = World.variables();
    variables.put("ENVSPARK_CONDA", World.condaTool(tool));
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString());
    variables.put("CONDA_PKGS_DIRS", folder.resolve("packages").toString());

    Run run = pack(variables, registry.spec("scripted"), folder.resolve("env.tar.gz")).succeeds();

    assertThat(run.err())
        .contains("install scripts, which cannot run here for " + PLATFORM, ": scripted");
    assertThat(marker).doesNotExist();
  }

  @Test
  void aNotebookHasTheSameVersionsOnBothCpusAndAddsAPackageLive() throws Exception {
    String look =
        """
        def look(_):
            import platform, numpy
            return platform.machine(), platform.python_version(), numpy.__version__, float(numpy.linalg.det(numpy.eye(2) * 2))
        here, there = look(0), sc.range(1, numSlices=1).map(look).first()
        print(here[0], there[0], here[1:] == there[1:])
        """;
    Path note =
        World.note(
            folder,
            "%envspark.env(platform="
                + PLATFORM
                + ", lock=env.lock)\nchannels: [conda-forge]\ndependencies: [python=3.13, numpy]",
            "%envspark\n" + look,
            "%envspark\n%conda install gawk\nprint(sc.parallelize([65], 1).pipe(\"gawk -l ordchr '{print chr($1)}'\").collect())");
    Path job =
        World.write(
            folder.resolve("job.py"), "import pyspark\nsc = pyspark.SparkContext()\n" + look);

    try (Cluster cluster =
        new Cluster(emulator, Map.of("SPARK_HOME", World.sparkHome().toString()))) {
      assertThat(World.envspark(cluster.variables(), "run", note).succeeds().out())
          .isEqualTo(OWN + " " + OTHER + " True\n['A']\n");
      assertThat(World.envspark(cluster.variables(), "submit", "--env", note, job).succeeds().out())
          .contains(OWN + " " + OTHER + " True\n");
    }
    assertThat(folder.resolve("env.lock")).content().startsWith("# platform: " + PLATFORM);
    // Here the nodes cannot run that CPU's programs.
    World.envspark(Cluster.shared().variables(), "run", note)
        .failsWith(
            "Nodes are " + OWN,
            "Put platform=linux-" + OWN.replace("x86_64", "64") + " on the env cell");
  }

  @Test
  void theDoctorChecksANotebookForThePlatformThatItIsGiven() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    Path note =
        World.note(
            folder, "%envspark.env\nchannels: [conda-forge]\ndependencies: [python=3.13, numpy]");

    World.envspark(variables, "doctor", "--platform", PLATFORM).failsWith("Add --env");
    Run run =
        World.envspark(variables, "doctor", "--env", note, "--platform", PLATFORM)
            .failsWith("1 problem.");

    assertThat(run.out()).contains("Nodes are " + OWN + ", and the environment is for " + PLATFORM);
  }
}
