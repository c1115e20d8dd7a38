package envspark.packer.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.packer.format.Text;
import envspark.packer.model.Spec;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProjectFilesTest {
  private static final String PYPROJECT =
      """
      [project]
      name = "My.App"
      version = "1.2"
      description = '''
      usage: see below
      - a list
      '''
      requires-python = ">=3.10, <3.14"
      dependencies = ["six>=1.16", "tool[fast]; os_name == 'posix'"]
      [project.optional-dependencies]
      plots = ["altair"]
      all = ["my-app[plots]"]
      [dependency-groups]
      test = ["pytest"]
      dev = [{include-group = "test"}, "ruff"]
      """;

  private static final String PIXI =
      """
      [workspace]
      channels = ["main"]
      [dependencies]
      python = "3.13.*"
      blas = {version = "*", build = "open*", channel = "other"}
      six = "*"
      [target.linux-64.dependencies]
      six = ">=1.16, <2"
      [target.osx-arm64.dependencies]
      appnope = "*"
      [pypi-dependencies]
      tool = {version = ">=1", extras = ["fast"]}
      fork = {git = "https://example.org/fork.git", tag = "v1"}
      [activation.env]
      MODE = "fast"
      ROOT = "$PIXI_PROJECT_ROOT"
      [feature.r]
      channels = ["rs"]
      dependencies = {r-base = "4.5.*"}
      [environments]
      r = {features = ["r"], no-default-feature = true}
      """;

  private static final String PIPFILE =
      """
      {
        "_meta": {"requires": {"python_version": "3.12"}, "sources": [{"url": "https://example.org/simple"}]},
        "default": {
          "six": {"hashes": ["sha256:a", "sha256:b"], "markers": "os_name == 'posix'", "version": "==1.17.0"},
          "fork": {"git": "git@example.org:fork.git", "ref": "abc"}
        },
        "develop": {"pytest": {"version": "==8.0"}, "six": {"version": "==1.0"}}
      }
      """;

  private final Exporter exporter = mock(Exporter.class);

  @TempDir Path folder;

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }

  private Spec read(String name, String text, String environment, String... groups)
      throws Exception {
    return ProjectFiles.read(
            Text.of(write(name, text)),
            new Choices("linux-64", "", environment, List.of(groups)),
            exporter)
        .spec
        .orElseThrow();
  }

  private void assertRefused(String name, String text, String... words) {
    assertThatThrownBy(() -> read(name, text, ""))
        .isInstanceOf(EnvsparkException.class)
        .hasMessageContainingAll(words);
  }

  @Test
  void aPyprojectGivesItsDependenciesAndTheChosenGroups() throws Exception {
    List<String> main = List.of("six>=1.16", "tool[fast]; os_name == 'posix'");

    Spec spec = read("pyproject.toml", PYPROJECT, "");

    assertThat(spec.dependencies()).containsExactly("python>=3.10,<3.14", "pip");
    assertThat(spec.pip()).containsAll(main).contains("pytest", "ruff").hasSize(4);
    assertThat(spec.projects()).containsExactly(folder);
    assertThat(read("pyproject.toml", PYPROJECT, "", "main").pip()).isEqualTo(main);
    assertThat(read("pyproject.toml", PYPROJECT, "", "all").pip())
        .containsAll(main)
        .contains("altair")
        .hasSize(3);
    assertThatThrownBy(() -> read("pyproject.toml", PYPROJECT, "", "plot"))
        .hasMessageContaining("Did you mean 'plots'?");
  }

  @Test
  void pythonComesFromItsOwnFileFirst() throws Exception {
    write(".python-version", "# for pyenv\n3.12\n");
    assertThat(read("pyproject.toml", PYPROJECT, "").dependencies()).contains("python=3.12");
    assertThat(read("requirements.txt", "six", "").dependencies()).contains("python=3.12");

    write(".python-version", "3.9.1");
    assertRefused("pyproject.toml", PYPROJECT, ">=3.10, <3.14", ".python-version says 3.9.1");
  }

  @Test
  void aUvLockGetsNoPythonNewerThanItsWheels() throws Exception {
    write("pyproject.toml", "[project]\nname = 'app'\ndependencies = ['fast']");
    String lock =
        """
        version = 1
        requires-python = ">=3.10"
        [[package]]
        name = "fast"
        wheels = [{url = "https://example.org/fast-1-cp311-cp311-x.whl"}, {url = "https://example.org/fast-1-cp312-cp312-x.whl"}]
        """;
    when(exporter.uv(any(), any(), any()))
        .thenReturn(
            "[[packages]]\nname = 'fast'\n[[packages]]\nname = 'lib'\ndirectory = {path = 'lib'}\n");

    Spec spec = read("uv.lock", lock, "");

    assertThat(spec.dependencies()).contains("python>=3.10,<3.13");
    assertThat(spec.pylock()).contains("fast").doesNotContain("lib");
    assertThat(spec.projects()).containsExactly(folder, folder.resolve("lib"));
    assertRefused(
        "uv.lock", lock.replace("name = \"fast\"", "name = \"slow\""), "lacks fast", "uv lock");
  }

  @Test
  void aPipfileLockKeepsItsHashes() throws Exception {
    Spec spec = read("Pipfile.lock", PIPFILE, "", "develop");

    assertThat(spec.dependencies()).contains("python==3.12.*");
    assertThat(spec.pip()).containsExactly("--index-url https://example.org/simple");
    assertThat(spec.lockedPip())
        .containsExactly(
            "fork @ git+ssh://git@example.org/fork.git@abc",
            "pytest==8.0",
            "six==1.17.0 ; os_name == 'posix' --hash=sha256:a --hash=sha256:b");
    assertThat(read("Pipfile.lock", PIPFILE, "").lockedPip()).hasSize(2);
  }

  @Test
  void aPixiTomlGivesOneEnvironmentForThisPlatform() throws Exception {
    Spec spec = read("pixi.toml", PIXI, "");

    assertThat(spec.channels()).containsExactly("main", "nodefaults");
    assertThat(spec.dependencies())
        .containsExactly("python 3.13.*", "other::blas * open*", "six >=1.16,<2");
    assertThat(spec.pip())
        .containsExactly("tool[fast]>=1", "fork @ git+https://example.org/fork.git@v1");
    assertThat(spec.variables()).isEqualTo(Map.of("MODE", "fast"));
    assertThat(spec.notes()).singleElement().asString().contains("ROOT");
    assertThat(read("pixi.toml", PIXI, "r").dependencies()).containsExactly("r-base 4.5.*");
    assertThat(read("pixi.toml", PIXI, "r").channels()).startsWith("rs", "main");
  }

  @Test
  void whatWouldGiveOtherPackagesIsRefused() {
    assertRefused(
        "pyproject.toml",
        PYPROJECT + "[tool.uv.sources]\nsix = {git = 'https://example.org/six'}",
        "'sources'",
        "uv.lock");
    assertRefused("pyproject.toml", "[tool.black]\nline-length = 100", "lists no packages");
    assertRefused(
        "pyproject.toml", "[project]\nname = \"a\nversion = 1", "line 2", "not valid TOML");
    assertRefused("pyproject.toml", "[project]\ndependencies = 'six'", "must be a list");
    assertRefused("Pipfile", "[packages]\nsix = '*'", "Pipfile.lock");
    assertRefused("Cargo.lock", "version = 3\n[[package]]\nname = 'a'", "none of them");
    assertRefused("sub/uv.lock", "version = 1\nrequires-python = '>=3'", "pyproject.toml");
  }

  @Test
  void settingsThatPipHasTooArePassedOn() throws Exception {
    String uv =
        PYPROJECT
            + "[tool.uv]\nconstraint-dependencies = ['model[a]<2']\nprerelease = 'allow'\nresolution = 'highest'\npackage = false\n";
    Spec spec = read("pyproject.toml", uv, "", "main");
    assertThat(spec.pipConstraints()).containsExactly("model<2");
    assertThat(spec.pip()).startsWith("--pre").hasSize(3);

    write("uv.toml", "no-build = true");
    spec = read("pyproject.toml", uv, "", "main");
    assertThat(spec.pipConstraints()).containsExactly("model<2");
    assertThat(spec.pip()).startsWith("--only-binary :all:").hasSize(3);

    String pdm =
        "[project]\nname = 'a'\n[tool.pdm]\nresolution.allow-prereleases = true\ndev-dependencies.lint = ['ruff<1']";
    assertThat(read("pdm/pyproject.toml", pdm, "").pip()).containsExactly("--pre", "ruff<1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "[tool.uv] | exclude-newer = '2024-01-01'",
        "[tool.uv] | resolution = 'lowest'",
        "[tool.uv] | exclude-dependencies = ['six']",
        "[tool.uv] | override-dependencies = ['six<1']",
        "[tool.uv] | yet-to-be-invented = true",
        "[tool.uv.pip] | index-url = 'https://example.org'",
        "[tool.pdm] | source = [{url = 'https://example.org'}]",
        "[tool.pdm.resolution] | overrides = {six = '1'}",
        "[tool.poetry.dependencies.six] | allow-prereleases = true",
        "[tool.rye] | excluded-dependencies = ['six']",
        "[tool.pixi.workspace] | solve-strategy = 'lowest'",
        "[tool.pixi.workspace] | channel-priority = 'disabled'",
        "[tool.pixi.pypi-options] | dependency-overrides = {six = '<1'}",
        "[tool.pixi.dependencies.six] | build-number = '>=1'"
      })
  void anyOtherSettingThatChoosesVersionsIsRefusedByName(String table, String setting) {
    String workspace = table.contains("pixi") ? "[tool.pixi.workspace]\nchannels = ['main']\n" : "";
    assertRefused(
        "pyproject.toml",
        PYPROJECT + workspace + (workspace.startsWith(table) ? "" : table) + "\n" + setting,
        setting.replaceFirst(" .*", "'"),
        "can follow");
  }

  @Test
  void settingsInOtherFilesCountToo() throws Exception {
    write("pyproject.toml", "[tool.uv.workspace]\nmembers = ['libs/*']");
    assertRefused("libs/a/pyproject.toml", PYPROJECT, "'members'", "uv export");
    assertThat(read("apart/pyproject.toml", PYPROJECT, "").pip()).isNotEmpty();

    write("apart/uv.toml", "index-url = 'https://example.org'");
    assertRefused("apart/pyproject.toml", PYPROJECT, "uv.toml", "'index-url'");
  }

  @Test
  void pixisConstraintsAndSolveGroupsLimitVersions() throws Exception {
    String more =
        """
        default = {solve-group = "all"}
        test = {features = ["test"], solve-group = "all"}
        [feature.test]
        dependencies = {six = "<1.17", pytest = "*"}
        pypi-dependencies = {tool = "<3"}
        [constraints]
        openssl = ">=3"
        """;

    Spec spec = read("pixi.toml", PIXI + more, "");

    assertThat(spec.dependencies()).isEqualTo(read("pixi.toml", PIXI, "").dependencies());
    assertThat(spec.condaConstraints()).containsExactly("openssl >=3", "six <1.17");
    assertThat(spec.pipConstraints()).containsExactly("tool<3");
  }

  @Property(seed = "19", tries = 600)
  void damageIsExplainedAndNeverCrashes(@ForAll Random random) {
    StringBuilder text =
        new StringBuilder(List.of(PYPROJECT, PIXI, PIPFILE).get(random.nextInt(3)));
    int at = random.nextInt(text.length());
    text.replace(
        at,
        at + random.nextInt(12),
        List.of("", " ", "\n", "[]", "#", "1", "{}").get(random.nextInt(7)));

    Throwable failure =
        catchThrowable(
            () ->
                ProjectFiles.read(
                    new Text("test", text.toString(), Path.of("/none")),
                    new Choices("linux-64", "", "", List.of()),
                    exporter));

    assertThat(failure == null || failure instanceof EnvsparkException)
        .as("%s for:%n%s", failure, text)
        .isTrue();
  }

  @Test
  void aProjectsModulesAreFoundWithoutItsData() throws Exception {
    for (String name :
        List.of(
            "app/__init__.py", "tests/__init__.py", "helpers.py", "conftest.py", "data/big.csv")) {
      write(name, "");
    }
    write("pyproject.toml", PYPROJECT);
    assertThat(ProjectModules.of(folder))
        .containsExactly(folder.resolve("app"), folder.resolve("helpers.py"));
    assertThat(ProjectModules.metadata(folder)).containsOnlyKeys("my_app-1.2.dist-info/METADATA");

    write("src/app/core.py", "");
    assertThat(ProjectModules.of(folder)).containsExactly(folder.resolve("src"));

    write("pyproject.toml", PYPROJECT + "[build-system]\nbuild-backend = 'maturin'");
    assertThat(ProjectModules.of(folder)).containsExactly(folder);
  }

  @Test
  void aFolderWithACondaFileKeepsThatEnvironment() throws Exception {
    write("pyproject.toml", "[tool.black]");
    assertThat(FolderEnvironment.find(folder, "linux-64")).isEmpty();
    for (String name : List.of("pyproject.toml", "uv.lock", "environment.yml")) {
      Path file = write(name, name.endsWith("yml") ? "dependencies: [python]" : PYPROJECT);

      assertThat(FolderEnvironment.find(folder, "linux-64").orElseThrow().file).isEqualTo(file);
    }
  }

  @Test
  void anEnvironmentFileMayHaveAnyName() throws Exception {
    assertThat(read("env.conda", "dependencies: [python]", "").dependencies())
        .containsExactly("python");
  }

  @Test
  void anRenvLockNamesEachPackagesSource() throws Exception {
    String lock =
        """
   {"R": {"Version": "4.3.1", "Repositories": [{"Name": "CRAN", "URL": "https://example.org/cran"}]},
    "Bioconductor": {"Version": "3.17"},
    "Packages": {
      "cli": {"Version": "3.6-1", "Source": "Repository", "Repository": "CRAN"},
      "Genes": {"Version": "2.0", "Source": "Bioconductor", "git_url": "https://git.example.org/packages/Genes"},
      "fork": {"Source": "GitHub", "RemoteHost": "example.org", "RemoteUsername": "me", "RemoteRepo": "f", "RemoteSha": "abc"}}}
   """;

    Spec spec = read("renv.lock", lock, "");

    assertThat(spec.dependencies()).containsExactly("r-base=4.3");
    assertThat(spec.cran())
        .contains(
            "cli==3.6-1 --repos https://example.org/cran",
            "--repos https://example.org/packages/3.17/bioc",
            "Genes==2.0",
            "fork @ https://example.org/repos/me/f/tarball/abc");
    assertRefused("renv.lock", lock.replace("git_url", "other"), "BiocManager::repositories()");
    assertRefused("renv.lock", lock.replace("GitHub", "unknown"), "fork", "R CMD build");
  }

  @ParameterizedTest
  @CsvSource({
    "pyproject.toml, [project]",
    "uv.lock, uv lock",
    "poetry.lock, poetry lock",
    "Pipfile.lock, pipenv lock",
    "pylock.dev.toml, pip lock",
    "pixi.toml, pixi init",
    "pixi.lock, pixi lock",
    "renv.lock, renv::snapshot()",
    "conda-lock.yml, Run 'conda-lock'",
    "env.lock, envspark lock",
    "requirements.txt, one a line",
    "environment.yml, dependencies:"
  })
  void anEmptyFileGetsTheAdviceOfItsFormat(String name, String advice) {
    for (String text : List.of("", "\n# nothing yet\n", "{}\n", "{\n}")) {
      assertRefused(name, text, name + ": it is empty", advice);
    }
  }

  @Test
  void anEmptyPyprojectBesideALockIsNamed() throws Exception {
    write("pyproject.toml", "");

    assertRefused(
        "uv.lock", "version = 1\nrequires-python = '>=3.10'", "pyproject.toml: it is empty");
  }

  @Test
  void aPythonVersionFileIsKnownAsTheSourceOfItsVersion() throws Exception {
    Path file = write(".python-version", "3.12");

    assertThat(read("pyproject.toml", PYPROJECT, "").pythonFile()).contains(file);
    assertThat(read("requirements.txt", "six", "").pythonFile()).contains(file);
    assertThat(read("Pipfile.lock", PIPFILE, "").pythonFile()).contains(file);
    assertThat(read("pixi.toml", PIXI, "").pythonFile()).isEmpty();
    assertThat(read("environment.yml", "dependencies: [python=3.12]", "").pythonFile()).isEmpty();
    String pixis = PYPROJECT + "[tool.pixi.workspace]\nchannels = ['main']";
    assertThat(read("pyproject.toml", pixis, "").pythonFile()).contains(file);
  }

  @Test
  void aPythonVersionFileWithoutAVersionIsNamed() throws Exception {
    String says = write(".python-version", "myenv\n") + " says 'myenv'";

    assertRefused("requirements.txt", "six", says, "python=3.13");
    assertThat(read("pyproject.toml", PYPROJECT, "").notes())
        .singleElement()
        .asString()
        .contains(says, "not used");
  }
}
