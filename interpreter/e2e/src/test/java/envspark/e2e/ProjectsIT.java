package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.hadoop.fs.FileSystem;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * The files of uv, Poetry and Pipenv, against a private index that has moved on since they were
 * locked.
 */
class ProjectsIT {
  private static final String LOOK =
      """
      %envspark
      def look(_):
          import importlib.metadata, importlib.util, app, helper, tool
          return (app.VALUE, importlib.metadata.version('app'), helper.VERSION, tool.VERSION,
                  [name for name in ('fast', 'lint', 'win') if importlib.util.find_spec(name)])
      print(look(0), look(0) == sc.range(1, numSlices=1).map(look).first())
      """;

  private final Path folder = World.folder();
  private final Map<String, String> variables = World.withSpark();
  private final Registry registry = new Registry();
  private final Map<String, String> hashes = new HashMap<>();

  ProjectsIT() throws Exception {
    variables.put("CONDA_CHANNELS", "conda-forge");
    hashes.put(
        "tool",
        DigestUtils.sha256Hex(
            registry.wheel(
                "tool", "1.0", "helper", "fast; extra == 'fast'", "win; os_name == 'nt'")));
    for (String name : List.of("helper", "fast", "lint", "win")) {
      hashes.put(name, DigestUtils.sha256Hex(registry.wheel(name, "1.0")));
    }
    World.write(folder.resolve(".python-version"), World.PYTHON + "\n");
    World.write(folder.resolve("src/app/__init__.py"), "VALUE = 1");
  }

  @AfterEach
  void stop() {
    registry.close();
  }

  private String lock(String file, Object... more) throws Exception {
    return tryLock(file, more).succeeds().out();
  }

  private Run tryLock(String file, Object... more) throws Exception {
    return World.envspark(
        variables,
        Stream.concat(Stream.of("lock", folder.resolve(file)), Arrays.stream(more)).toArray());
  }

  private String row(String name) {
    return name + "-1.0-py3-none-any.whl#sha256=" + hashes.get(name);
  }

  @Test
  void aNotebookBesideAUvLockGetsItsVersionsAndItsProjectOnExecutors() throws Exception {
    // uv leaves credentials out of its lock.
    World.write(folder.resolve("netrc"), "machine 127.0.0.1 login me password " + Registry.SECRET);
    World.write(
        folder.resolve("pyproject.toml"),
        """
        [project]
        name = "app"
        version = "0.3"
        requires-python = ">=3.10"
        dependencies = ["tool"]
        optional-dependencies = {quick = ["tool[fast]"]}
        [dependency-groups]
        dev = ["lint"]
        [tool.uv]
        constraint-dependencies = ["helper<3"]
        """);
    variables.putAll(Cluster.shared().variables());
    variables.putAll(
        Map.of("NETRC", folder.resolve("netrc").toString(), "PIP_INDEX_URL", registry.index()));
    Path uv = World.tools("uv").resolve("bin/uv");
    Run.of(
            variables,
            uv,
            "lock",
            "--no-cache",
            "--project",
            folder,
            "--default-index",
            registry.index(),
            "--python",
            World.prefix("python=" + World.PYTHON))
        .succeeds();
    registry.wheel("helper", "2.0");
    registry.wheel("helper", "3.0");
    registry.wheel("later", "1.0", "helper");

    Path notebook =
        World.ipynb(
            folder.resolve("a.ipynb"),
            LOOK.replace("%envspark\n", ""),
            "%pip install later\nimport later\nprint(look(0)[2])");

    assertThat(World.envspark(variables, "run", notebook).succeeds().out())
        .isEqualTo("(1, '0.3', '1.0', '1.0', ['lint']) True\n1.0\n");
    // This is about the user's uv, and not the one that reads the lock for envspark.
    Files.writeString(
        folder.resolve("pyproject.toml"),
        "required-version = \"==0.5.1\"\n",
        StandardOpenOption.APPEND);
    assertThat(lock("uv.lock", "--groups", "quick"))
        .contains(row("fast"), row("helper"))
        .doesNotContain("lint");
    Run open = tryLock("pyproject.toml").succeeds();
    assertThat(open.out()).contains("helper-2.0");
    assertThat(open.err()).contains("uv.lock is not used");
  }

  @Test
  void poetrysTablesAndItsLockWithoutMarkers() throws Exception {
    World.write(
        folder.resolve("pyproject.toml"),
        """
        [tool.poetry]
        name = "app"
        version = "0.3"
        [tool.poetry.dependencies]
        python = "^3.10"
        tool = {version = "^1.0", extras = ["fast"]}
        [tool.poetry.group.checks]
        optional = true
        dependencies = {lint = "~1.0"}
        [[tool.poetry.source]]
        name = "own"
        url = "%s"
        """
            .formatted(registry.index()));
    String rows = "";
    for (String name : List.of("helper", "fast", "lint", "win", "tool")) {
      rows +=
          """
          [[package]]
          name = "%s"
          version = "1.0"
          python-versions = ">=3.10"
          files = [{file = "any.whl", hash = "sha256:%s"}]
          source = {type = "legacy", url = "%s"}
          """
              .formatted(name, hashes.get(name), registry.index());
    }
    String lock =
        rows
            + """
            [package.dependencies]
            helper = "*"
            app = "*"
            fast = {version = "*", optional = true, markers = "extra == \\"fast\\""}
            win = {version = "*", markers = "os_name == \\"nt\\""}
            [package.extras]
            fast = ["fast"]
            [metadata]
            lock-version = "2.0"
            python-versions = "^3.10"
            """;
    World.write(folder.resolve("poetry.lock"), lock);
    registry.wheel("helper", "2.0");
    registry.wheel("tool", "2.0");

    assertThat(lock("pyproject.toml", "--groups", "checks"))
        .contains(row("tool"), row("fast"), row("lint"), "helper-2.0");
    assertThat(
            World.envspark(
                    variables, "run", World.note(folder, "%envspark.env(file=poetry.lock)", LOOK))
                .succeeds()
                .out())
        .isEqualTo("(1, '0.3', '1.0', '1.0', ['fast']) True\n");

    World.write(
        folder.resolve("poetry.lock"), lock.replace(hashes.get("helper"), hashes.get("win")));
    tryLock("poetry.lock").failsWith("HASHES", "helper");
    World.write(
        folder.resolve("poetry.lock"), lock.replace("version = \"1.0\"", "version = \"0.9\""));
    tryLock("poetry.lock").failsWith("tool", "poetry lock");
  }

  @Test
  void aPipfileLockThatPowerShellRewrote() throws Exception {
    registry.wheel("helper", "2.0");
    String lock =
        """
        {"_meta": {"sources": [{"url": "%s"}]},
         "default": {"helper": {"version": "==1.0", "hashes": ["sha256:%s"]},
                     "win": {"version": "==1.0", "hashes": ["sha256:%s"], "markers": "os_name == 'nt'"}}}
        """
            .formatted(registry.index(), hashes.get("helper"), hashes.get("win"));
    Files.writeString(
        folder.resolve("Pipfile.lock"),
        "\uFEFF" + lock.replace("\n", "\r\n"),
        StandardCharsets.UTF_16LE);

    assertThat(lock("Pipfile.lock"))
        .contains("/python-" + World.PYTHON + ".", row("helper"))
        .doesNotContain("# pip win", Registry.SECRET);
  }

  @Test
  void anExportFromAMacIsReadFromHdfs() throws Exception {
    String python =
        World.find(
            "/python-([\\d.]+)-",
            lock(World.write(folder.resolve("a.txt"), "python=" + World.PYTHON).toString()));
    Path export =
        World.write(
            folder.resolve("b.txt"),
            "# platform: osx-arm64\nappnope=0.1.4=pyhd8ed1ab_0\npython="
                + python
                + "=h0_cpython\n");
    FileSystem.get(Cluster.shared().hadoop)
        .copyFromLocalFile(
            new org.apache.hadoop.fs.Path(export.toUri()),
            new org.apache.hadoop.fs.Path("/tmp/export.txt"));
    variables.putAll(Cluster.shared().variables());

    Run run =
        World.envspark(
                variables,
                "run",
                World.note(
                    folder,
                    World.LOCAL,
                    "%envspark.env(file=hdfs:///tmp/export.txt)",
                    "%envspark\nimport platform\nprint(platform.python_version())"))
            .succeeds();

    assertThat(run.out()).isEqualTo(python + "\n");
    assertThat(run.err()).contains("exported on osx-arm64", "own: appnope");
  }
}
