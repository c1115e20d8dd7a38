package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The kernel under Jupyter's own client, nbclient, papermill and JupyterLab. */
@Order(3)
class JupyterIT {
  private static final Path EXAMPLES = World.CHECKOUT.resolve("notebooks");
  private static final Once<Path> INSTALLED = new Once<>();
  private static Path jupyter;

  private final Path folder = World.folder();
  private final Map<String, String> variables = Cluster.shared().variables();

  JupyterIT() throws Exception {
    for (String name : List.of("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")) {
      variables.put(name, World.folder().toString());
    }
    variables.put("PATH", jupyter.resolve("bin") + ":" + variables.get("PATH"));
  }

  /** Installed once, since other classes run its kernel meanwhile. */
  static Path installedJupyter() throws Exception {
    return INSTALLED.get("jupyter", JupyterIT::installJupyter);
  }

  private static Path installJupyter() throws Exception {
    Path prefix =
        World.tools(
            "python=3.13",
            "jupyterlab",
            "nbclient",
            "papermill",
            "jupyter_kernel_test",
            "pandas=3",
            "pyarrow",
            "matplotlib-base",
            "ipywidgets");
    World.envspark(World.variables(), "install", "jupyter", "--prefix", prefix).succeeds();
    return prefix;
  }

  @BeforeAll
  static void install() throws Exception {
    jupyter = installedJupyter();
  }

  private void withoutTheCluster() {
    variables.keySet().removeAll(List.of("HADOOP_CONF_DIR", "YARN_CONF_DIR"));
  }

  private Run run(String program, Object... arguments) throws Exception {
    Object[] line =
        Stream.concat(Stream.of(jupyter.resolve("bin/" + program)), Arrays.stream(arguments))
            .toArray();
    return Run.of(Run.builder(variables, line).directory(folder.toFile())).succeeds();
  }

  @Test
  void theKernelSpeaksTheProtocolAndEndsItsApplications() throws Exception {
    World.write(
        folder.resolve("environment.yml"),
        "channels: [conda-forge]\ndependencies: [python=" + World.PYTHON + ", ipywidgets, tqdm]");
    variables.put("PYTHONPATH", World.resource("").toString());
    variables.put("PYTHONDONTWRITEBYTECODE", "1");

    Run run = run("python", "-W", "ignore", "-m", "unittest", "kernel_test");

    assertThat(run.err()).as("nothing is skipped").endsWith("OK\n");
    List<String> applications =
        Pattern.compile("application_\\d+_\\d+")
            .matcher(run.out())
            .results()
            .map(MatchResult::group)
            .distinct()
            .toList();
    assertThat(applications).hasSize(3).allSatisfy(Cluster.shared()::awaitEnd);
  }

  @Test
  void everydayCellsDoWhatTheyDoInIpykernel() throws Exception {
    withoutTheCluster();
    variables.put("PYTHONPATH", World.resource("").toString());
    variables.put("PYTHONDONTWRITEBYTECODE", "1");
    variables.put("IPYTHONDIR", World.folder().toString());

    assertThat(run("python", "-W", "ignore", "-m", "unittest", "parity_test").err())
        .endsWith("OK\n");
  }

  @Test
  void papermillRunsTheExampleWithParameters() throws Exception {
    run("papermill", EXAMPLES.resolve("quickstart.ipynb"), "out.ipynb", "-p", "trip_count", "9");

    String outputs =
        World.JSON.readTree(folder.resolve("out.ipynb").toFile()).findValues("outputs").toString();
    assertThat(outputs)
        .contains("| yarn | application_", "image/png")
        .containsPattern("Lisbon +3 ")
        .doesNotContain("<progress", "\"data\":{}");
  }

  @Test
  void nbclientRunsTheRExample() throws Exception {
    Files.copy(EXAMPLES.resolve("r.ipynb"), folder.resolve("r.ipynb"));

    run("jupyter-execute", "--inplace", "r.ipynb");

    assertThat(
            World.JSON
                .readTree(folder.resolve("r.ipynb").toFile())
                .findValues("outputs")
                .toString())
        .contains("| yarn | application_", "(Intercept)", "image/png");
  }

  @Test
  void filesBesideTheNotebookMustAgree() throws Exception {
    withoutTheCluster();
    Path notebook =
        World.write(
            folder.resolve("a.ipynb"),
            "{\"cells\": [{\"cell_type\": \"code\", \"source\": [\"6 *\", \" 7\"]}]}");
    Path spec = World.write(folder.resolve("environment.yml"), World.PYTHON_ONLY);
    World.envspark(variables, "lock", spec, "-o", folder.resolve("env.lock")).succeeds();
    Path report = folder.resolve("report.html");
    Run run = World.envspark(variables, "run", notebook, "-o", report).succeeds();
    assertThat(report).content().startsWith("<!DOCTYPE html>").contains("6 * 7<", "\n42<");
    assertThat(run.out()).isEqualTo("42\n");
    assertThat(run.err()).contains("from environment.yml and env.lock");

    World.write(spec, World.PYTHON_ONLY.replace(World.PYTHON, "3.11"));
    World.envspark(variables, "run", notebook)
        .failsWith("different environments: env.lock, environment.yml");
  }

  @Test
  void jupyterLabBuildsRunsShowsAndInterrupts() throws Exception {
    World.write(
        folder.resolve("environment.yml"),
        "channels: [conda-forge]\ndependencies: [python="
            + World.PYTHON
            + ", pandas, pyarrow, ipywidgets]");
    World.write(
        folder.resolve("beside.ipynb"),
        Files.readString(
                World.ipynb(
                    folder.resolve("beside.ipynb"),
                    "%%envspark.session\nspark.master local[1]",
                    "import plotly.express as px"))
            .replaceFirst(
                "\"metadata\":\\{}",
                "\"metadata\":{\"kernelspec\":{\"name\":\"envspark\",\"display_name\":\"envspark\"}}"));
    // A variable makes it an environment that no other test has built.
    World.write(
        folder.resolve("quickstart.ipynb"),
        Files.readString(EXAMPLES.resolve("quickstart.ipynb"))
            .replace("matplotlib-base]", "matplotlib-base]\\nvariables: {TZ: UTC}"));
    int port = Zeppelin.freePort();
    String token = UUID.randomUUID().toString();
    variables.put("JUPYTER_TOKEN", token);
    World.write(
        Path.of(
            variables.get("JUPYTER_CONFIG_DIR"),
            "lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"),
        "{\"fetchNews\": \"false\"}");
    Path log = World.folder().resolve("lab.log");
    String application;
    Process lab =
        Run.builder(
                variables,
                jupyter.resolve("bin/jupyter-lab"),
                "--no-browser",
                "--allow-root",
                "--ip=127.0.0.1",
                "--port=" + port,
                "--LabApp.extension_manager=readonly",
                "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> Files.readString(log).contains("is running at"));
      Path screenshots =
          Files.createDirectories(World.CHECKOUT.resolve("interpreter/e2e/target/screenshots"));

      Run browser =
          Browser.run(
              "lab.js",
              "http://127.0.0.1:" + port + "/lab/tree/quickstart.ipynb?token=" + token,
              screenshots,
              folder.resolve("environment.yml"));
      application = World.find("application_\\d+_\\d+", browser.out());
    } finally {
      lab.destroy();
      lab.waitFor(30, TimeUnit.SECONDS);
      Run.kill(lab.toHandle());
    }
    Cluster.shared().awaitEnd(application);
  }

  @Test
  void aSavedNotebookCarriesItsVersionsThroughTheKernel() throws Exception {
    withoutTheCluster();
    try (Registry registry = new Registry().conda("small", "1").conda("more", "1")) {
      Path notebook =
          World.ipynb(folder.resolve("a.ipynb"), "%%envspark.env\n" + registry.spec("small"));
      run("jupyter-execute", "--kernel_name=envspark", "--inplace", "a.ipynb");
      String hash = World.find("environment \\w{12}", Files.readString(notebook));
      registry.conda("small", "2");
      variables.put("ENVSPARK_CACHE_DIR", World.folder().toString());

      // papermill starts the kernel here, and not beside the notebook.
      Path elsewhere = Files.copy(notebook, World.folder().resolve("moved.ipynb"));
      Path aside = Files.move(notebook, folder.resolve("a.json"));
      run("papermill", "-k", "envspark", "-l", "python", elsewhere, "out.ipynb");
      assertThat(folder.resolve("out.ipynb")).content().contains(hash + " (built)", "small-1-0");

      Files.move(aside, notebook);
      List<String> runs = run("python", World.resource("edited_cell.py")).out().lines().toList();
      assertThat(runs.get(0)).startsWith("error").containsOnlyOnce("small-1-0");
      assertThat(runs.get(1)).startsWith("ok").containsOnlyOnce("small-1-0").contains("more-1-0");
    }
  }
}
