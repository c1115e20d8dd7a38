package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** {@code envspark pack} on a real environment, whose archive runs where the prefix is hidden. */
class PackIT {
  private static final String ODD = "a 'b' \"c\" $d";
  private static Path prefix;
  private static Path environment;

  @BeforeAll
  static void packAndUnpack() throws Exception {
    prefix =
        World.newPrefix(
            World.folder().resolve("prefix"), "python=3.13", "pip", "pandas", "libxml2");
    World.write(
        prefix.resolve("conda-meta/state"),
        World.JSON.writeValueAsString(Map.of("env_vars", Map.of("ODD", ODD))));
    World.write(
        prefix.resolve("etc/conda/activate.d/mine.sh"),
        "echo noise\nexport MINE=\"$CONDA_PREFIX/mine:${MINE:-}\"\n");
    Path script =
        World.write(
            prefix.resolve("bin/future"),
            "#!"
                + prefix
                + "/bin/python\n'''Doc.'''\nfrom __future__ import annotations\nprint(__doc__)\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    Path stamp = World.write(World.folder().resolve("stamp"), "");
    Path archive = World.folder().resolve("env.tar.gz");

    Run pack =
        World.envspark(World.variables(), "pack", "-p", prefix, "-o", archive, "-q").succeeds();

    assertThat(pack.out() + pack.err()).isEmpty();
    assertThat(Run.of(Map.of(), "find", prefix, "-newer", stamp).out()).isEmpty();
    Path unpacked = Files.createDirectory(World.ROOT.resolve("odd place $HOME 'x' #1"));
    Run.of(Map.of(), "tar", "-xzf", archive, "-C", unpacked).succeeds();
    environment = Files.createSymbolicLink(World.ROOT.resolve("environment"), unpacked);
  }

  /** Runs with only these variables, where the archive is read-only and there is no prefix. */
  private static Run elsewhere(List<String> variables, Object... command) throws Exception {
    String readOnly = "mount --bind -o ro \"$0\" \"$0\" && exec env -i \"$@\"";
    List<Object> line =
        new ArrayList<>(
            List.of(
                "bash",
                World.resource("hide.sh"),
                World.HIDDEN,
                "/usr/share/zoneinfo",
                "/etc/ssl",
                "/usr/share/terminfo",
                "/lib/terminfo",
                "--",
                "sh",
                "-c",
                readOnly,
                environment.toRealPath()));
    line.addAll(variables);
    line.addAll(List.of(command));
    return Run.of(World.variables(), line.toArray()).succeeds();
  }

  private static JsonNode probe(String... variables) throws Exception {
    return World.JSON.readTree(
        elsewhere(List.of(variables), "./environment/bin/python", World.resource("probe.py"))
            .out());
  }

  @Test
  void pythonActivatesItsEnvironment() throws Exception {
    JsonNode found = probe();

    assertThat(found.path("roots").asInt()).isGreaterThan(50);
    assertThat(found.path("zone").asText()).isEqualTo("Asia/Tokyo");
    assertThat(found.path("colors").asInt()).isEqualTo(256);
    assertThat(found.path("python").asText()).isEqualTo(environment + "/bin/python");
    assertThat(found.path("child").asText()).isEqualTo(environment + "\n");
    assertThat(found.path("libdir").asText()).isEqualTo(environment + "/lib");
    assertThat(found.path("compiled")).isEmpty();
    assertThat(found.at("/variables/ODD").asText()).isEqualTo(ODD);
    assertThat(found.at("/variables/MINE").asText()).isEqualTo(environment + "/mine:");
    assertThat(found.at("/variables/XML_CATALOG_FILES").asText()).contains(environment.toString());
    assertThat(found.at("/variables/PATH").asText()).doesNotEndWith(":.");
  }

  @Test
  void theClustersVariablesAreRespectedButItsModulesDoNotWin() throws Exception {
    Path home = Files.createTempDirectory(World.ROOT, "home");
    World.write(home.resolve("path/six.py"), "");
    World.write(home.resolve(".local/lib/python3.13/site-packages/six.py"), "");

    JsonNode found =
        probe(
            "SSL_CERT_FILE=" + World.write(home.resolve("none.pem"), ""),
            "HOME=" + home,
            "PYTHONPATH=" + home.resolve("path"));

    assertThat(found.path("roots").asInt()).isZero();
    assertThat(found.path("six").asText()).startsWith(environment.toString());
  }

  @Test
  void consoleScriptsRun() throws Exception {
    assertThat(elsewhere(List.of(), "./environment/bin/pip", "--version").out())
        .contains("(python 3.13)");
    assertThat(elsewhere(List.of(), "./environment/bin/future").out()).isEqualTo("Doc.\n");
    assertThat(elsewhere(List.of(), "./environment/bin/pydoc3", "zlib").out()).contains("compress");
    assertThat(elsewhere(List.of(), "./environment/bin/ncursesw6-config", "--version").out())
        .startsWith("6.");
  }

  @Test
  void sourcingActivateAndDeactivateWorks() throws Exception {
    String script =
        """
        set -e
        before=$PATH
        source environment/bin/activate >/dev/null
        conda-unpack
        python -c 'import os; print(os.environ["ODD"])'
        cat "$(openssl version -d | cut -d'"' -f2)/cacert.pem" >/dev/null
        source environment/bin/deactivate
        echo "${ODD-gone} $([ "$PATH" = "$before" ] && echo restored)"
        """;

    assertThat(elsewhere(List.of("PATH=/usr/bin:/bin"), "bash", "-c", script).out())
        .isEqualTo(ODD + "\ngone restored\n");
    assertThat(elsewhere(List.of(), "/bin/dash", "-c", ". environment/bin/activate || true").err())
        .contains("needs bash");
  }

  @Test
  void aZipWorksOnYarn() throws Exception {
    Path zip = World.folder().resolve("env.zip");
    World.envspark(World.variables(), "pack", "-p", World.prefix("python=3.13"), "-o", zip)
        .succeeds();
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("PYSPARK_DRIVER_PYTHON", World.prefix("python=3.13") + "/bin/python");
    variables.put("PYSPARK_PYTHON", "./environment/bin/python");
    String job =
        """
        import pyspark, ssl, zoneinfo
        def f(_): return str(zoneinfo.ZoneInfo("Asia/Tokyo")), len(ssl.create_default_context().get_ca_certs()) > 50
        print(pyspark.SparkContext().range(1, numSlices=1).map(f).first())
        """;

    Run run =
        Run.of(
            variables,
            variables.get("SPARK_HOME") + "/bin/spark-submit",
            "--master",
            "yarn",
            // Spark by itself has no UiFilterWait, and its UI's start fails now and then.
            "--conf",
            "spark.ui.enabled=false",
            "--archives",
            zip + "#environment",
            World.write(World.folder().resolve("job.py"), job));

    assertThat(run.succeeds().out()).contains("('Asia/Tokyo', True)");
  }

  @Test
  void condaPacksFlagsMeanTheSame() throws Exception {
    Path folder = World.folder();
    Map<String, String> variables = World.variables();
    variables.put("CONDA_ENVS_PATH", folder.resolve("envs").toString());
    World.newPrefix(folder.resolve("envs/small"), "zlib");
    ProcessBuilder byName =
        World.command(
                variables,
                "pack",
                "-n",
                "small",
                "--format",
                "tar",
                "--arcroot",
                "env",
                "-j",
                "1",
                "-d",
                "/opt/there",
                "--exclude",
                "lib/*",
                "--include",
                "*.pc")
            .directory(folder.toFile());

    Run.of(byName).succeeds();

    assertThat(Run.of(variables, "tar", "-tf", folder.resolve("small.tar")).out())
        .contains("env/include/zlib.h")
        .doesNotContain("libz.so");
    assertThat(
            Run.of(
                    variables,
                    "tar",
                    "-xOf",
                    folder.resolve("small.tar"),
                    "env/lib/pkgconfig/zlib.pc")
                .out())
        .startsWith("prefix=/opt/there\n");
    Run.of(byName).failsWith("already exists", "-f");
    World.envspark(variables, "pack", "-n", "smal").failsWith("Did you mean 'small'?");
    World.envspark(variables, "pack", "-n", "small", "-o", "a.tar.zst").failsWith("tar.gz");
    World.envspark(variables, "pack", "-n", "small", "--python", "3.12")
        .failsWith("Remove --python");
    World.envspark(variables, "pack", "-n", "small", "-o", folder.resolve("new/a.tgz"))
        .failsWith("does not exist");
    World.envspark(
            variables,
            "pack",
            "-n",
            "small",
            "-o",
            folder.resolve("new/a.tgz"),
            "-f",
            "--compress-level",
            "9")
        .succeeds();
  }

  @Test
  void aFilePacksWithoutTheNativeCompressorAndATerminalGetsABar() throws Exception {
    Path folder = World.folder();
    World.write(folder.resolve("small.yml"), "channels: [conda-forge]\ndependencies: [zlib]");
    Map<String, String> variables = World.variables();
    // In the shared cache, a solve that comes second needs the temporary folder.
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString());
    variables.putAll(
        Map.of("TERM", "xterm", "JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=/no/such/folder"));

    Run run =
        Run.of(
            Run.builder(
                    variables,
                    "script",
                    "-qec",
                    "bash " + World.ENVSPARK + " pack small.yml",
                    "/dev/null")
                .directory(folder.toFile()));

    assertThat(run.succeeds().out())
        .containsPattern("\\[[# ]{30}] Packing \\d+%")
        .contains("wrote small.tar.gz", " 0 of ");
    assertThat(
            Run.of(variables, "tar", "-xOzf", folder.resolve("small.tar.gz"), "include/zlib.h")
                .succeeds()
                .out())
        .contains("deflateInit");
  }
}
