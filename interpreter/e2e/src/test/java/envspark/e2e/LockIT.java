package envspark.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Locks from a private channel, with each conda tool. */
@Order(8)
class LockIT {
  private final Path folder = World.folder();
  private final Map<String, String> variables = World.variables();
  private final Registry registry = new Registry().conda("base", "1").conda("app", "1", "base");
  private final StringBuilder printed = new StringBuilder();

  LockIT() throws Exception {
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString());
    variables.put("CONDA_PKGS_DIRS", World.folder().toString());
    variables.put("CONDA_LOCAL_REPODATA_TTL", "0");
    variables.put("MAMBA_LOCAL_REPODATA_TTL", "0");
  }

  @AfterEach
  void noSecretWasPrinted() {
    registry.close();
    assertThat(printed).doesNotContain(Registry.SECRET);
  }

  private void use(String tool) throws Exception {
    variables.put("ENVSPARK_CONDA", World.condaTool(tool));
  }

  private void useSpark() throws Exception {
    variables.put("SPARK_HOME", World.sparkHome().toString());
    variables.remove("SPARK_CONF_DIR");
  }

  private Run envspark(Object... arguments) throws Exception {
    Run run = Run.of(World.command(variables, arguments).directory(folder.toFile()));
    printed.append(run.out()).append(run.err());
    return run;
  }

  private Run paragraph(String text) throws Exception {
    return envspark("run", World.note(folder, "%envspark.env" + text));
  }

  @ParameterizedTest
  @CsvSource({
    "micromamba, password",
    "micromamba, token",
    "mamba, password",
    "conda, password",
    "conda, token",
    "conda, variable",
    "micromamba, condarc",
    "conda, condarc"
  })
  void aPrivateChannelsSecretIsUsedAndNeverKept(String tool, String kind) throws Exception {
    use(tool);
    variables.put("KEY", Registry.SECRET);
    String channel =
        kind.equals("token")
            ? registry.tokenChannel()
            : registry
                .channel()
                .replace(Registry.SECRET, kind.equals("variable") ? "$KEY" : Registry.SECRET);
    String channels = "channels: ['" + channel + "', nodefaults]\n";
    if (kind.equals("condarc")) {
      variables.put(
          "CONDARC",
          World.write(folder.resolve("condarc.yml"), "channels: ['" + channel + "']").toString());
      channels = "";
    }
    World.write(folder.resolve("environment.yml"), channels + "dependencies: [app]");

    assertThat(envspark("lock", "environment.yml").succeeds().out())
        .containsPattern("(?s)@EXPLICIT\n\\S+/base-1-0.tar.bz2#\\w{64}\n\\S+/app-1-0");
    assertThat(folder.resolve("cache/envs")).as("lock installs nothing").doesNotExist();
    envspark("pack", "environment.yml", "-o", "env.tar").succeeds();

    if (kind.equals("password")) { // The tool can still use the packages that it has cached.
      Run.of(variables, "rm", "-r", folder.resolve("cache/envs")).succeeds();
      envspark("pack", "environment.yml", "-o", "again.tar").succeeds();
    }

    assertThat(Files.readString(folder.resolve("env.tar"), ISO_8859_1))
        .contains("share/app")
        .doesNotContain(Registry.SECRET);
    assertThat(
            Run.of(
                    variables,
                    "grep",
                    "-rl",
                    Registry.SECRET,
                    folder.resolve("cache"),
                    variables.get("CONDA_PKGS_DIRS"))
                .out())
        .as("the files that hold the secret")
        .isEmpty();
    World.write(
        folder.resolve("environment.yml"), channels + "dependencies: [one, app, two, three]");
    envspark("lock", "environment.yml").failsWith("one", "two", "three");
  }

  @ParameterizedTest
  @ValueSource(strings = {"micromamba", "conda"})
  void aFileThatDoesNotMatchItsDigestIsRefused(String tool) throws Exception {
    use(tool);
    World.write(folder.resolve("environment.yml"), registry.spec("app"));
    envspark("lock", "environment.yml").succeeds();
    registry.conda("app", "1", "base", "tampered");

    envspark("pack", "environment.yml").failsWith("could not install", "app-1-0");
    assertThat(folder.resolve("cache/envs")).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"micromamba", "conda"})
  void aStalledDownloadHoldsUpNoOtherEnvironment(String tool) throws Exception {
    use(tool);
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("a,b $c").toString());
    Path shared = Path.of(variables.remove("CONDA_PKGS_DIRS"));
    variables.put(
        "CONDARC",
        World.write(folder.resolve("condarc.yml"), "pkgs_dirs: [" + shared + "]").toString());
    World.write(folder.resolve("base.yml"), registry.spec("base"));
    World.write(folder.resolve("app.yml"), registry.spec("app"));
    envspark("pack", "base.yml").succeeds();
    try (Registry stalled = new Registry().conda("stuck", "1")) {
      stalled.gate = new CountDownLatch(1);
      World.write(folder.resolve("stuck.yml"), stalled.spec("stuck"));
      Process waiting =
          World.command(variables, "pack", "stuck.yml").directory(folder.toFile()).start();
      await().atMost(Duration.ofSeconds(60)).until(() -> stalled.atGate.get() > 0);
      // The package cache has it.
      registry.files.keySet().removeIf(name -> name.contains("/base-"));

      envspark("pack", "app.yml", "-o", "app.tar").succeeds();

      assertThat(Run.of(variables, "tar", "-tf", folder.resolve("app.tar")).out())
          .contains("share/base", "share/app");
      assertThat(waiting.isAlive()).isTrue();
      stalled.gate.countDown();
      assertThat(waiting.waitFor()).isZero();
    }
    Run.of(
            variables,
            "find",
            shared,
            "-type",
            "d",
            "-name",
            "base-1-0",
            "-prune",
            "-exec",
            "rm",
            "-r",
            "{}",
            "+")
        .succeeds();
    assertThat(envspark("lock", "base.yml", "--update").succeeds().err())
        .as("with only the download in the cache")
        .contains("changed nothing");
  }

  @Test
  void aDownloadThatNeverGoesOnIsNamed() throws Exception {
    use("conda");
    variables.putAll(
        Map.of("CONDA_REMOTE_READ_TIMEOUT_SECS", "2", "CONDA_REMOTE_MAX_RETRIES", "0"));
    registry.gate = new CountDownLatch(1);
    World.write(folder.resolve("environment.yml"), registry.spec("base"));

    envspark("pack", "environment.yml").failsWith("Check the network", "base-1-0");

    assertThat(folder.resolve("cache/envs")).isEmptyDirectory();
  }

  @Test
  void aSpecKeepsItsLockUntilItIsUpdated() throws Exception {
    useSpark();
    String spec = "\n" + registry.spec("app");
    String hash = World.find("environment (\\w+)", paragraph(spec).succeeds().err());
    registry.conda("app", "2", "base");

    envspark("cache", "prune").succeeds();
    assertThat(paragraph(spec).succeeds().err())
        .contains(hash + " (built)")
        .doesNotContain("Solving");
    int requests = registry.requests.get();
    assertThat(paragraph(spec).succeeds().err()).contains(hash + " (cached)");
    assertThat(registry.requests).hasValue(requests);

    assertThat(paragraph("(update=true)" + spec).succeeds().err())
        .contains("app 1 -> 2")
        .doesNotContain(hash);
  }

  @Test
  void aLockBesideTheNotebookIsUsedElsewhereAndReportedWhenItNoLongerFits() throws Exception {
    useSpark();
    variables.put("KEY", Registry.SECRET);
    String spec = "\n" + registry.spec("app").replace(Registry.SECRET, "$KEY");
    paragraph("(lock=env.lock)" + spec).succeeds();
    String lock = Files.readString(folder.resolve("env.lock"));
    registry.conda("app", "2", "base");

    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("colleague").toString());
    assertThat(paragraph("(lock=env.lock)" + spec).succeeds().err()).doesNotContain("Solving");
    use("conda");
    variables.put(
        "NETRC",
        World.write(
                folder.resolve("netrc"), "machine 127.0.0.1 login me password " + Registry.SECRET)
            .toString());
    Run.of(
            variables,
            variables.get("ENVSPARK_CONDA"),
            "create",
            "-y",
            "-p",
            folder.resolve("byconda"),
            "--file",
            folder.resolve("env.lock"))
        .succeeds();
    assertThat(folder.resolve("byconda/share/app")).hasContent("1");

    String changed = spec.replace("[app]", "[app=2]");
    paragraph("(lock=env.lock)" + changed).failsWith("no longer fits", "update=true");
    assertThat(folder.resolve("env.lock")).hasContent(lock);
    assertThat(paragraph("(lock=env.lock, update=true)" + changed).succeeds().err())
        .contains("app 1 -> 2");
    assertThat(folder.resolve("env.lock"))
        .content()
        .contains("app-2-0")
        .doesNotContain(Registry.SECRET);

    World.write(folder.resolve("environment.yml"), changed);
    envspark("lock", "environment.yml", "-o", "environment.yml").failsWith("not used or replaced");
    envspark("lock", "environment.yml", "-o", "same.lock").succeeds();
    assertThat(folder.resolve("same.lock")).hasSameTextualContentAs(folder.resolve("env.lock"));
  }

  @Test
  void anotherPlatformsLockIsNotTakenForThisOnes() throws Exception {
    String other = System.getProperty("os.arch").equals("amd64") ? "linux-aarch64" : "linux-64";
    World.write(folder.resolve("environment.yml"), "channels: [conda-forge]\ndependencies: [zlib]");

    envspark("lock", "environment.yml", "--platform", other, "-o", "other.lock").succeeds();

    assertThat(folder.resolve("other.lock")).content().contains("/" + other + "/zlib-");
    envspark("pack", "other.lock").failsWith("the lock is for " + other);
  }

  @Test
  void theCacheIsListedBoundedAndSparesWhatRuns() throws Exception {
    World.write(folder.resolve("old.yml"), registry.spec("base"));
    World.write(folder.resolve("new.yml"), registry.spec("app"));
    envspark("pack", "old.yml").succeeds();
    assertThat(envspark("cache", "list").succeeds().out())
        .containsPattern("\\w{12} +\\d+ kB +20\\S+ \\S+ +/\\S+/old.yml");

    variables.put("ENVSPARK_CACHE_MAX", "1");
    envspark("pack", "new.yml").succeeds();
    assertThat(envspark("cache", "list").out()).contains("new.yml").doesNotContain("old.yml");

    Path spark =
        World.write(
            folder.resolve("spark/bin/spark-submit"),
            "#!/bin/bash\n[ \"$1\" != --version ] || exit\nbash "
                + World.ENVSPARK
                + " cache prune; bash "
                + World.ENVSPARK
                + " cache list\n");
    World.write(folder.resolve("spark/jars/spark-core_2.13-4.1.0.jar"), "");
    assertThat(spark.toFile().setExecutable(true)).isTrue();
    variables.put("SPARK_HOME", folder.resolve("spark").toString());
    assertThat(envspark("submit", "--env", "new.yml", "job.jar").succeeds().out())
        .containsPattern("in use +/\\S+/new.yml");
  }

  @ParameterizedTest
  @ValueSource(strings = {"micromamba", "mamba", "conda"})
  void lockingAgainMovesOnlyWhatMustAndDropsWhatIsNoLongerNeeded(String tool) throws Exception {
    use(tool);
    registry.conda("other", "1").conda("gone", "1");
    World.write(folder.resolve("environment.yml"), registry.spec("app, other, gone"));
    envspark("lock", "environment.yml", "-o", "env.lock").succeeds();
    registry.conda("base", "2").conda("other", "2").conda("picky", "1", "base 2");
    World.write(folder.resolve("environment.yml"), registry.spec("app, other, picky"));
    assertThat(envspark("lock", "environment.yml", "-o", "env.lock").succeeds().err())
        .contains("base 1 -> 2\n  gone 1 removed\n  picky 1 added");
    assertThat(folder.resolve("env.lock")).content().contains("other-1-0");
  }

  @Test
  void theLongestCachePathThatIsTakenGivesAPythonThatWorks() throws Exception {
    variables.remove("CONDA_PKGS_DIRS");
    useSpark();
    String cache = folder + "/" + "c".repeat(205 - folder.toString().length());
    variables.put("ENVSPARK_CACHE_DIR", cache + "c");
    envspark("doctor").failsWith("207 bytes", "ENVSPARK_CACHE_DIR");
    variables.put("ENVSPARK_CACHE_DIR", cache);
    assertThat(
            envspark(
                    "run",
                    World.note(
                        folder,
                        "%envspark.env\n" + World.PYTHON_ONLY,
                        "%envspark\nimport ssl, zoneinfo\nzoneinfo.ZoneInfo('Asia/Tokyo').key"))
                .succeeds()
                .out())
        .isEqualTo("'Asia/Tokyo'\n");
  }

  @Test
  void aCondaThatReadsOnlyMd5InstallsOnlyWhatHasTheLocksSha256() throws Exception {
    use("conda");
    // Today's conda, with the version and the limit of one from 2023.
    Path old =
        World.write(
            folder.resolve("conda"),
            """
        #!/bin/bash
        for word; do
          [[ $word != */explicit.txt ]] || ! grep -E '#[0-9a-f]{64}' "$word" || exit 1
        done
        set -o pipefail
        %s "$@" | sed 's/"conda_version": "[^"]*"/"conda_version": "23.7.4"/'
        """
                .formatted(variables.get("ENVSPARK_CONDA")));
    assertThat(old.toFile().setExecutable(true)).isTrue();
    variables.put("ENVSPARK_CONDA", old.toString());
    World.write(folder.resolve("good.yml"), registry.spec("base"));
    World.write(folder.resolve("bad.yml"), registry.spec("app"));
    envspark("lock", "bad.yml").succeeds();
    registry.conda("app", "1", "base", "tampered");

    envspark("pack", "good.yml", "-o", "good.tar").succeeds();
    envspark("pack", "bad.yml").failsWith("app 1 does not have the lock's SHA-256");
  }
}
