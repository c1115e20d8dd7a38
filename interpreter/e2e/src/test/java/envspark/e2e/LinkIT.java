package envspark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The interpreters that 'envspark link' writes, called in the ways that editors call them. */
class LinkIT {
  /** It is quoted for bash, and has to arrive as it was typed. */
  private static final String SECRET = "it's $HOME `id` \"x\"";

  private static Path project;
  private static Path link;
  private static Path python;
  private static Path javaStarts;
  private static Map<String, String> shell;

  @BeforeAll
  static void link() throws Exception {
    project = World.folder().resolve("Ann's project");
    link = project.resolve(".envspark");
    python = link.resolve("bin/python");
    shell = World.withSpark();
    javaStarts = World.write(World.folder().resolve("starts"), "");
    Path java =
        World.write(
            javaStarts.resolveSibling("bin/java"),
            "#!/bin/sh\necho >>%s\nexec %s/bin/java \"$@\"\n"
                .formatted(javaStarts, shell.get("ENVSPARK_JAVA_HOME")));
    assertThat(java.toFile().setExecutable(true)).isTrue();
    shell.put("ENVSPARK_JAVA_HOME", javaStarts.getParent().toString());
    World.write(project.resolve("environment.yml"), World.PYTHON_ONLY);
    link(shell, project, "--conf", "spark.master=local[1]", "--conf", "spark.my.word=" + SECRET)
        .succeeds();
  }

  /** With relative paths, as a user types them. */
  private static Run link(Map<String, String> variables, Path folder, String... flags)
      throws Exception {
    Object[] arguments =
        Stream.concat(
                Stream.of("link", "--env", "environment.yml", ".envspark"), Arrays.stream(flags))
            .toArray();
    return Run.of(World.command(variables, arguments).directory(folder.toFile()));
  }

  /** The variables of an editor that was started from the desktop's menu. */
  private static Map<String, String> desktop() {
    Map<String, String> variables = new HashMap<>(shell);
    variables
        .keySet()
        .removeIf(name -> name.matches("ENVSPARK_.*|(SPARK|JAVA)_HOME|(CONDA|MAMBA)_EXE"));
    variables.put("PATH", "/usr/bin:/bin");
    return variables;
  }

  private static Path tool(String program) throws Exception {
    return World.tools("python=3.13", "jedi", "debugpy").resolve("bin/" + program);
  }

  @Test
  void probesAreAnsweredQuietlyFromAnyFolderAndWithNoJvm() throws Exception {
    Map<String, String> editor = desktop();
    Run.of(editor, python, "-V").succeeds();
    long starts = Files.size(javaStarts);
    assertThat(starts).isPositive();

    // VS Code's locator goes on with the executable that it is told.
    String facts =
        "import json, sys; print(json.dumps([sys.executable, sys.prefix, sys.path, '%d.%d.%d' % sys.version_info[:3]]))";
    Run asked = Run.of(Run.builder(editor, python, "-c", facts).directory(project.toFile()));
    assertThat(asked.succeeds().err()).isEmpty();
    JsonNode told = World.JSON.readTree(asked.out());
    assertThat(told.get(0).asText()).isEqualTo(python.toString());
    assertThat(told.get(1).asText()).startsWith(World.CACHE.toString());
    // pyright drops what is not a folder.
    for (String name : List.of("pyspark", "py4j")) {
      assertThat(told.get(2)).anyMatch(entry -> Files.isDirectory(Path.of(entry.asText(), name)));
    }
    // The locator takes a folder for a venv only if that file has a version.
    assertThat(Files.readAllLines(link.resolve("pyvenv.cfg")))
        .contains("version = " + told.get(3).asText());

    for (String flag : List.of("-I", "-E", "-S")) {
      Run isolated = Run.of(editor, python, flag, "-c", "import sys; print(sys.prefix)");
      assertThat(isolated).isEqualTo(new Run(0, told.get(1).asText() + "\n", ""));
    }
    assertThat(Run.of(editor, python, "--version").out())
        .isEqualTo("Python " + told.get(3).asText() + "\n");
    assertThat(Run.of(editor, python, "-c", "raise SystemExit(7)").exit()).isEqualTo(7);
    assertThat(Files.size(javaStarts)).isEqualTo(starts);
  }

  @Test
  void whatStartsSysExecutableGetsTheSameEnvironment() throws Exception {
    Path script =
        World.write(
            project.resolve("children.py"),
            """
            import multiprocessing, subprocess, sys, venv

            def facts():
                return sys.executable, sys.prefix, sys.path

            if __name__ == "__main__":
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    assert pool.apply(facts) == facts()
                code = "import sys; print(sys.executable, sys.path[1:])"
                child = subprocess.check_output([sys.executable, "-c", code], text=True)
                assert child == f"{sys.executable} {sys.path[1:]}\\n", child
                venv.create(sys.argv[1], symlinks=True)
                subprocess.run([sys.argv[1] + "/bin/python", "-c", "import sys; print(sys.executable)"])
            """);
    Path venv = World.folder();

    assertThat(Run.of(desktop(), python, script, venv).succeeds().out())
        .isEqualTo(venv + "/bin/python\n");
  }

  @Test
  void jediCompletesPysparkAndTheEnvironmentsPackages() throws Exception {
    String offered =
        Run.of(
                desktop(),
                tool("python"),
                World.resource("editors/complete.py"),
                python,
                "from pyspark.storagelevel import StorageL",
                "from py4j.protocol import Py4JJavaE",
                "import pip; pip.__vers")
            .succeeds()
            .out();

    assertThat(offered)
        .containsPattern("StorageLevel .*/pyspark/storagelevel.py")
        .containsPattern("Py4JJavaError .*/py4j/protocol.py")
        .contains("__version__ " + World.CACHE);
  }

  @Test
  void debugpyStopsInDriverCodeWhereSparkAnswers() throws Exception {
    Path job =
        World.write(
            project.resolve("job.py"),
            """
            from pyspark import SparkContext

            def main():
                sc = SparkContext.getOrCreate()
                numbers = sc.parallelize([1, 2, 3]).map(lambda n: n * n)
                sc.stop()

            main()
            """);
    Run debugged =
        Run.of(
            desktop(),
            tool("python"),
            World.resource("editors/debug.py"),
            python,
            job,
            6,
            "numbers.sum(), sc.getConf().get('spark.my.word').encode().hex()");

    assertThat(debugged.succeeds().out().lines())
        .containsExactly(
            "stopped in main at 6",
            "(14, '" + HexFormat.of().formatHex(SECRET.getBytes(UTF_8)) + "')",
            "exit 0");
  }

  @Test
  void anEmbeddedRGetsWhatRscriptGetsOnceTheFileHasR() throws Exception {
    Path folder = World.folder().resolve("Ann's project");
    Path file = World.write(folder.resolve("environment.yml"), World.PYTHON_ONLY);
    Path bin = folder.resolve(".envspark/bin");
    link(World.withSpark(), folder).succeeds();
    Map<String, String> editor = World.withSpark();
    // An editor's terminal has this, and the script must not find itself there.
    editor.merge("PATH", bin.toString(), (rest, first) -> first + ":" + rest);
    Run.of(editor, bin.resolve("Rscript"), "-e", "1").failsWith("has no Rscript", "Add r-base");

    World.write(file, RIT.SPEC);
    String question = "writeLines(c(R.home(), R.home('doc'), R.home('include'), R.home('share')))";
    List<String> told =
        Run.of(
                Run.builder(editor, bin.resolve("R"), "--vanilla", "-s")
                    .redirectInput(
                        World.write(folder.resolve("probe.R"), question + "\n").toFile()))
            .succeeds()
            .out()
            .lines()
            .toList();
    assertThat(told).hasSize(4).allMatch(path -> path.startsWith(folder.toString()));
    // RStudio Server asks in this way, and with the home set. Other editors use RHOME.
    Map<String, String> session = new HashMap<>(editor);
    session.put("R_HOME", told.get(0));
    assertThat(
            Run.of(session, bin.resolve("R"), "--slave", "--vanilla", "-e", question).out().lines())
        .containsExactlyElementsOf(told);
    assertThat(Run.of(editor, bin.resolve("R"), "RHOME").out()).isEqualTo(told.get(0) + "\n");

    Path state =
        World.write(
            folder.resolve("state.R"),
            """
            writeLines(c(R.home(), R.home("doc"), .libPaths(), search(), Sys.which("R")))
            writeLines(Sys.getenv(c("CONDA_PREFIX", "SPARK_HOME", "R_LIBS", "R_PROFILE")))
            writeLines(format(c(getOption("site"), solve(matrix(4)), requireNamespace("broom"))))
            writeLines(system2(file.path(R.home("bin"), "Rscript"), c("-e", "'cat(search())'"), stdout = TRUE))
            """);
    String site = World.write(folder.resolve("site.R"), "options(site = 5)\n").toString();
    editor.put("R_PROFILE", site);
    String expected = Run.of(editor, bin.resolve("Rscript"), state).succeeds().out();
    assertThat(expected).contains("5.00\n0.25\n1.00\n");

    Path rsession = folder.resolve("rsession");
    String compiler = World.systemPart("command -v cc");
    Run.of(editor, compiler, "-o", rsession, World.resource("editors/embed.c"), "-ldl").succeeds();
    session.putAll(
        Map.of(
            "R_PROFILE", site,
            "R_DOC_DIR", told.get(1),
            "R_INCLUDE_DIR", told.get(2),
            "R_SHARE_DIR", told.get(3),
            "LD_LIBRARY_PATH", told.get(0) + "/lib"));
    Path typed = World.write(folder.resolve("typed.R"), "source(\"" + state + "\")\n");
    ProcessBuilder embedded = Run.builder(session, rsession).redirectInput(typed.toFile());
    assertThat(withoutRecords(Run.of(embedded).succeeds().out()))
        .contains(withoutRecords(expected));

    World.write(file, "dependencies: [");
    assertThat(Run.of(embedded).err()).contains("environment.yml", "this session has no Spark");
  }

  /** Callers with other variables get another folder for the same hooks. */
  private static String withoutRecords(String text) {
    return text.replaceAll("/programs/[^/]+", "/programs/");
  }

  @Test
  void theScriptsOutliveTheCache() throws Exception {
    Path folder = World.folder();
    Path cache = folder.resolve("cache");
    World.write(folder.resolve("environment.yml"), World.PYTHON_ONLY);
    Map<String, String> variables = World.withSpark();
    variables.put("ENVSPARK_CACHE_DIR", cache.toString());
    variables.putAll(World.NO_BYTECODE);
    link(variables, folder).succeeds();
    Run.of(variables, "rm", "-rf", cache).succeeds();

    Map<String, String> editor = desktop();
    editor.putAll(World.NO_BYTECODE);
    String code = "import py4j, sys; print(sys.prefix)";
    assertThat(Run.of(editor, folder.resolve(".envspark/bin/python"), "-c", code).succeeds().out())
        .startsWith(cache.toString());
  }

  @Test
  void settingsStayPrivateAndOutOfGit() throws Exception {
    assertThat(Files.getPosixFilePermissions(link.resolve(".link")))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    assertThat(Run.of(shell, "grep", "-rl", "spark.my.word", link).out())
        .isEqualTo(link + "/.link/start\n");
    Run.of(shell, "git", "init", "-q", project).succeeds();
    assertThat(Run.of(shell, "git", "-C", project, "status", "--short").succeeds().out())
        .contains("environment.yml")
        .doesNotContain(".envspark");
  }

  @Test
  void badInputGetsWhatSubmitGivesAndNothingIsWritten() throws Exception {
    Path folder = World.folder();
    World.write(folder.resolve("environment.yml"), "dependencies: [");
    Path job = World.write(folder.resolve("job.py"), "");
    Run submitted =
        World.envspark(shell, "submit", "--env", folder.resolve("environment.yml"), job);

    Run linked = link(shell, folder).failsWith("environment.yml");

    assertThat(linked).isEqualTo(submitted);
    assertThat(folder.resolve(".envspark")).doesNotExist();
  }
}
