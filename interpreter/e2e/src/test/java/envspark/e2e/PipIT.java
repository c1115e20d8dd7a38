package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** pip's packages and formats, from a private index. */
class PipIT {
  private final Path folder = World.folder();
  private final Map<String, String> variables = World.withSpark();
  private final Registry registry = new Registry();

  PipIT() throws Exception {}

  @AfterEach
  void stop() {
    registry.close();
  }

  private String lock(Object... arguments) throws Exception {
    Object[] line = Stream.concat(Stream.of("lock"), Arrays.stream(arguments)).toArray();
    return Run.of(World.command(variables, line).directory(folder.toFile())).succeeds().out();
  }

  @Test
  void pipPackagesArePinnedAndLocalSourcesCountByContent() throws Exception {
    String helper = DigestUtils.sha256Hex(registry.wheel("helper", "1.0"));
    registry.wheel("tool", "1.0", "helper", "six");
    registry.wheel("extra", "1.0");
    World.write(folder.resolve("more.txt"), "--index-url " + registry.index() + "\ntool\n");
    World.write(
        folder.resolve("fixed/pyproject.toml"), "[project]\nname = 'fixed'\nversion = '1'\n");
    World.write(folder.resolve("fixed/fixed.py"), "VALUE = 1");
    World.write(
        folder.resolve("live/setup.py"),
        "import setuptools\nsetuptools.setup(name='live', py_modules=['live'], install_requires=['extra'])");
    World.write(folder.resolve("live/live.py"), "VALUE = 'a'");
    World.write(
        folder.resolve("environment.yml"),
        "channels: [conda-forge]\ndependencies:\n- python="
            + World.PYTHON
            + "\n- six\n- pip: [-r more.txt, ./fixed, -e ./live]\n");

    String first = lock("environment.yml");
    assertThat(first)
        .contains("helper-1.0-py3-none-any.whl#sha256=" + helper, "# pip extra @", "# pip fixed @")
        .doesNotContain("# pip six", "# pip live", Registry.SECRET);

    registry.wheel("helper", "2.0");
    World.write(folder.resolve("live/live.py"), "VALUE = 'b'");
    assertThat(lock("environment.yml")).isEqualTo(first);
    World.write(folder.resolve("fixed/fixed.py"), "VALUE = 2");
    assertThat(lock("environment.yml")).isNotEqualTo(first);

    Path note =
        World.note(
            folder,
            "%envspark.env(file=environment.yml)",
            "%envspark\ndef f(_):\n    import tool, fixed, live\n    return tool.VERSION, fixed.VALUE, live.VALUE\nf(0), sc.range(1).map(f).first()");
    assertThat(World.envspark(variables, "run", note).succeeds().out())
        .isEqualTo("(('1.0', 2, 'b'), ('1.0', 2, 'b'))\n");
    assertThat(folder.resolve("live")).isDirectoryNotContaining("glob:**/{build,*.egg-info}");
  }

  /** Each line goes to the magic and to a real pip in a venv, and both must end up the same. */
  @Test
  void anInstallDoesWhatPipDoesWithTheSameWords() throws Exception {
    registry.wheel("helper", "1.0");
    registry.wheel("helper", "2.0");
    registry.wheel("helper", "3.0b1");
    registry.wheel("tool", "1.0", "helper==2.0", "model");
    variables.put("PIP_INDEX_URL", registry.index());
    World.write(folder.resolve("environment.yml"), World.PYTHON_ONLY);
    World.write(
        folder.resolve("edited.yml"), World.PYTHON_ONLY.replaceFirst("]$", ", {pip: [helper<3]}]"));
    Files.write(folder.resolve("model-1.0-py3-none-any.whl"), Registry.wheelOf("model", "1.0", ""));
    // A project whose folder has another name, and which needs nothing to be built.
    World.write(
        folder.resolve("src/pyproject.toml"),
        "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']");
    Files.write(
        folder.resolve("src/model-2.0-py3-none-any.whl"), Registry.wheelOf("model", "2.0", ""));
    World.write(
        folder.resolve("src/backend.py"),
        """
        import os, shutil
        def build_wheel(out, *_, **__):
            return os.path.basename(shutil.copy('model-2.0-py3-none-any.whl', out))
        """);
    try (Registry other = new Registry()) {
      other.wheel("inhouse", "1.0", "part");
      other.wheel("part", "1.0");
      Path note =
          World.note(
              folder,
              "%envspark.session\nspark.master local[1]",
              "%envspark.env(file=environment.yml)",
              """
              %envspark
              import glob, os, sys
              !python -m venv --without-pip v && tar -czf sources.tar.gz src
              def packages(prefix):
                  found = [path.split('/')[-2] for path in glob.glob(prefix + '/lib/python3.??/site-packages/*/INSTALLER')
                           if open(path).read().strip() == 'pip']
                  return sorted(name.removesuffix('.dist-info') for name in found if not name.startswith('pip-'))
              def both(words):
                  said = !pip --python v/bin/python install {words} && echo done
                  try:
                      %pip install {words}
                      done = True
                  except Exception:
                      done = False
                  assert (done, packages(sys.prefix)) == (said[-1] == 'done', packages('v')), (words, done, said)
                  print(done, *packages('v'))
              """,
              """
              %%envspark
              both('%s/files/helper-1.0-py3-none-any.whl#sha256=00 model-1.0-py3-none-any.whl')
              both('helper==1.0 model-*.whl')
              os.remove('model-1.0-py3-none-any.whl')
              both('-i %s inhouse')
              both('tool')
              both('--pre -U helper sources.tar.gz')
              %%pip uninstall -y inhouse
              print(*packages(sys.prefix))
              """
                  .formatted(registry.index().replace("/simple", ""), other.index()),
              "%envspark\n!mv edited.yml environment.yml",
              "%envspark\nprint(*packages(sys.prefix))");

      Run run = World.envspark(variables, "run", note).succeeds();

      assertThat(run.out().lines())
          .containsExactly(
              "False",
              "True helper-1.0 model-1.0",
              "True helper-1.0 inhouse-1.0 model-1.0 part-1.0",
              "True helper-2.0 inhouse-1.0 model-1.0 part-1.0 tool-1.0",
              "True helper-3.0b1 inhouse-1.0 model-2.0 part-1.0 tool-1.0",
              "helper-3.0b1 model-2.0 tool-1.0",
              "helper-2.0 model-2.0 tool-1.0");
      assertThat(run.err()).contains("conflict: tool 1.0 has requirement helper==2.0");
      assertThat(registry.asked).noneMatch(path -> path.matches("/simple/(model|inhouse|part)/"));
      assertThat(other.asked).noneMatch(path -> path.matches("/simple/(model|helper|tool)/"));
    }
  }

  @Test
  void requirementsAndPylockTakeAPythonVersion() throws Exception {
    byte[] wheel = registry.wheel("helper", "1.0");
    String sha = DigestUtils.sha256Hex(wheel);
    World.write(
        folder.resolve("requirements.txt"),
        "-i " + registry.index() + "\r\nhelper==1.0 \\\r\n    --hash=sha256:" + sha + "\r\n");
    Files.write(folder.resolve("helper-1.0-py3-none-any.whl"), wheel);
    World.write(
        folder.resolve("pylock.toml"),
        """
        lock-version = "1.0"
        created-by = "test"
        [[packages]]
        name = "helper"
        version = "1.0"
        wheels = [{path = "helper-1.0-py3-none-any.whl", upload-time = 2025-01-25T11:30:10Z, hashes = {sha256 = "%s"}}]
        """
            .formatted(sha));
    variables.put("CONDA_CHANNELS", "conda-forge");

    assertThat(lock("requirements.txt", "--python", "3.13"))
        .contains("/python-3.13.", "#sha256=" + sha);
    lock("pylock.toml", "--python", "3.13", "-o", "env.lock");
    assertThat(folder.resolve("env.lock"))
        .content()
        .contains("# pip helper @ file:./helper-1.0-py3-none-any.whl#sha256=" + sha);

    Files.write(
        folder.resolve("helper-1.0-py3-none-any.whl"),
        Registry.wheelOf("helper", "1.0", "tampered = True"));
    World.envspark(variables, "pack", folder.resolve("env.lock"), "-o", folder.resolve("a.tar.gz"))
        .failsWith("pip could not install", "HASHES");
  }

  @Test
  void aRowWithoutADigestIsPinnedOnFirstSight() throws Exception {
    String sha = DigestUtils.sha256Hex(registry.wheel("helper", "1.0"));
    String url =
        registry.tokenChannel().replaceFirst("/[^/]+$", "/files/helper-1.0-py3-none-any.whl");
    World.write(
        folder.resolve("env.lock"),
        "@EXPLICIT\nhttps://example.org/noarch/a-1-0.conda\n# pip helper @ " + url);
    assertThat(lock("env.lock")).contains("#sha256=" + sha).doesNotContain(Registry.SECRET);

    registry.close();
    assertThat(lock("env.lock")).contains("#sha256=" + sha);
  }

  @Test
  void wheelsAreChosenForTheNodesGlibc() throws Exception {
    String cpu = System.getProperty("os.arch").replace("amd64", "x86_64");
    Path wheels = Files.createDirectory(folder.resolve("wheels"));
    for (String glibc : List.of("2_17", "2_28")) {
      Files.write(
          wheels.resolve("fast-1-py3-none-manylinux_" + glibc + "_" + cpu + ".whl"),
          Registry.wheelOf("fast", "1", ""));
    }
    World.write(
        folder.resolve("environment.yml"),
        "channels: [conda-forge]\ndependencies:\n- python=3.13\n- pip: [--no-index, -f wheels, fast]\n");

    assertThat(lock("environment.yml")).contains("manylinux_2_28");
    assertThat(lock("environment.yml", "--glibc", "2.17")).contains("manylinux_2_17");
  }
}
