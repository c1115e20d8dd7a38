package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code envspark run}, and what the cache spares it. */
class RunIT {
  private static final String HASH = "environment (\\w{12})";

  private static Run run(Map<String, String> variables, String... paragraphs) throws Exception {
    return World.envspark(variables, "run", World.note(World.folder(), paragraphs));
  }

  @Test
  void withoutAClusterItRunsLocallyAndStopsAtTheFirstFailure() throws Exception {
    Map<String, String> variables = World.variables();
    variables.put("PYSPARK_PYTHON", "/no/such/python");
    Run run =
        run(
            variables,
            "%md Prose is skipped.",
            "%envspark.env\n" + World.PYTHON_ONLY,
            "%envspark\nimport os, sys\nsc.range(1).map(lambda _: os.path.realpath(sys.prefix)).first() == sys.prefix",
            "%envspark.sql(saveAs=kept)\nselect 5 five",
            "%envspark\nz.get('kept')",
            "%envspark\nraise ValueError('on purpose')",
            "%envspark\nprint('not reached')");

    run.failsWith("local[*] (this machine only, no cluster)", "ValueError: on purpose");
    assertThat(run.out()).isEqualTo("True\nfive\n5\n'five\\n5\\n'\n");
  }

  @Test
  void generatedValuesComeBackEqualThroughSqlAndSaveAsOrAreRefused() throws Exception {
    Path folder = World.folder();
    Files.copy(World.resource("sql_round_trips.py"), folder.resolve("sql_round_trips.py"));
    Path note =
        World.note(
            folder,
            "%envspark.session\nspark.master local[1]\nspark.sql.session.timeZone UTC",
            "%envspark.env\nchannels: [conda-forge]\ndependencies: [pandas, python=3.13]",
            "%envspark\nfrom sql_round_trips import *\nglobals().update({f'v{at}': value for at, value in enumerate(VALUES)})\nrefusals(get_ipython()) == len(REFUSED)",
            "%envspark(saveAs=row)\nframe = get_ipython().run_line_magic('_sql_frame', 'select ' + ', '.join(f':v{at} c{at}' for at in range(len(VALUES))))\nz.show(frame)",
            "%envspark.sql(saveAs=frame)\nselect * from :FRAME",
            "%envspark(saveAs=shown)\nz.show(FRAME)",
            "%envspark\nlarge = pandas.DataFrame({'a': range(600_000), 0: True})\nfew, none, pairs = spark.range(4).cache(), [], [(1, '1'), (2, '2')]\nz.put('some', (1, 2, 9))",
            "%envspark.sql\ncreate temp view kept as select * from :few;\ncreate temp view brief as select * from :few;\ndrop view brief",
            "%envspark.sql(saveAs=sums)\nselect (select sum(a) from :large) a, count(*) b from kept where id in :some and id not in (:none) and not (id, id) in :none and (id, string(id)) in :pairs",
            "%envspark\nprint('changed', [changed(z.getAsDataFrame(name)) for name in ('row', 'frame', 'shown')])\nprint('sums', z.getAsDataFrame('sums').values.tolist(), repr(z.get('sums')))\nprint('views', spark.sql('show views in global_temp').count(), few.storageLevel.useMemory)",
            "%envspark.sql\nselect :absent");

    Run run = World.envspark(World.withSpark(), "run", note);
    run.failsWith(":absent has no value");
    // The two views are the user's own, and the one that it needs.
    assertThat(run.out())
        .startsWith("True\n")
        .endsWith(
            "changed [[], [], []]\nsums [[179999700000, 2]] 'a\\tb\\n179999700000\\t2\\n'\nviews 2 True\n");
  }

  @Test
  void anEnvironmentIsSolvedInstalledAndPackedOnce() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    Path cache = World.folder();
    variables.put("ENVSPARK_CACHE_DIR", cache.toString());
    Run first =
        run(variables, "%envspark.env\nchannels: [conda-forge]\ndependencies: [zlib, bzip2]")
            .succeeds();
    assertThat(first.err()).contains("Solving", "Installing", "Packing", "(built)");
    String lock;
    try (Stream<Path> locks = Files.list(cache.resolve("specs"))) {
      lock = Files.readString(locks.findFirst().orElseThrow());
    }

    Map<String, String> noTool = new HashMap<>(variables);
    noTool.put("ENVSPARK_CONDA", "/no/such/tool");
    for (String same :
        List.of(
            "dependencies:\n  - bzip2  # a remark\n  - zlib\nname: other\nchannels: [conda-forge]",
            lock)) {
      Run again = run(noTool, "%envspark.env\n" + same).succeeds();
      assertThat(again.err())
          .contains("(cached)")
          .doesNotContain("Solving", "Installing", "Packing");
      assertThat(World.find(HASH, again.err())).isEqualTo(World.find(HASH, first.err()));
    }

    Run changed =
        run(variables, "%envspark.env\nchannels: [conda-forge]\ndependencies: [zlib, zstd]")
            .succeeds();
    assertThat(World.find(HASH, changed.err())).isNotEqualTo(World.find(HASH, first.err()));
  }

  @Test
  void aSpecThatCannotBeBuiltNamesItsPackagesAndLeavesNothing() throws Exception {
    Map<String, String> variables = World.variables();
    Path cache = World.folder();
    variables.put("ENVSPARK_CACHE_DIR", cache.toString());

    run(
            variables,
            "%envspark.env\nchannels: [conda-forge]\ndependencies: [python, numpyy, pandsa, skitlearn]")
        .failsWith("cannot be solved", "numpyy", "pandsa", "skitlearn");
    Path broken = World.write(World.folder().resolve("noarch/broken-1-0.tar.bz2"), "no archive");
    run(variables, "%envspark.env\n@EXPLICIT\n" + broken).failsWith("could not install");

    for (String folder : List.of("specs", "envs", "tmp")) {
      assertThat(cache.resolve(folder)).isEmptyDirectory();
    }
  }

  @Test
  void missingPrerequisitesAreNamed() throws Exception {
    Map<String, String> variables = World.variables();
    Path bin = World.folder();
    for (String program : List.of("bash", "readlink", "find")) {
      Files.createSymbolicLink(
          bin.resolve(program),
          Path.of(Run.of(variables, "sh", "-c", "command -v " + program).out().strip()));
    }
    variables.put("PATH", bin.toString());
    variables.keySet().removeAll(List.of("ENVSPARK_CONDA", "MAMBA_EXE", "CONDA_EXE"));
    run(variables, "%envspark.env\ndependencies: [never-solved-before]")
        .failsWith("No conda tool", "Install micromamba");

    Path script =
        World.write(
            World.folder().resolve("bin/envspark"),
            Files.readString(World.CHECKOUT.resolve("bin/envspark")));
    Run.of(variables, "bash", script).failsWith("needs Maven");
    variables.remove("JAVA_HOME");
    Run.of(variables, "bash", script).failsWith("needs JDK 17");
  }

  @Test
  void theSettingsOfASandboxThatHasStoppedAreNamed() throws Exception {
    Map<String, String> variables = World.withSpark();
    variables.put("HADOOP_CONF_DIR", World.folder().resolve("gone").toString());

    run(variables, "%envspark.env\n" + World.PYTHON_ONLY)
        .failsWith("gone, which does not exist", "unset both");
  }

  @Test
  void badNotebooksAreExplained() throws Exception {
    Path folder = World.folder();
    World.envspark(World.variables(), "run", folder.resolve("absent.zpln"))
        .failsWith("absent.zpln does not exist");
    assertThat(
            World.envspark(World.variables(), "run", "--verbose", folder.resolve("absent.zpln"))
                .err())
        .contains("\tat envspark.cli.");
    World.envspark(World.variables(), "submit", "--env", "a.yml", "absent.py")
        .failsWith("absent.py does not exist");
    World.envspark(World.variables(), "cache", "prune", "--older-than", "-1")
        .failsWith("from 0 up");
    World.envspark(
            World.variables(), "run", World.write(folder.resolve("cut.zpln"), "{\"paragraphs\": ["))
        .failsWith("not valid JSON");
    run(World.variables(), "%envspark.evn\ndependencies: [zlib]")
        .failsWith("Did you mean 'envspark.env'?");
    run(World.variables(), "%envspark\n1").failsWith("named no environment");
  }

  @Test
  void aFirstCtrlCLetsAnOverwriteFinish() throws Exception {
    Path marker = World.marker();
    Path folder = World.folder();
    Path note =
        World.note(
            folder,
            "%envspark.session\nspark.master local[1]",
            "%envspark.env\n" + World.PYTHON_ONLY,
            """
        %%envspark
        from pyspark.sql.functions import udf
        import os, time
        def slow(n):
            open('%1$s', 'w').close()
            while os.path.exists('%1$s'): time.sleep(0.05)
        spark.range(1).select(udf(slow)('id').alias('n')).write.json('file://%2$s/out', mode='overwrite')
        print('went on')
        """
                .formatted(marker, folder));
    ProcessBuilder command = World.command(Cluster.shared().variables(), "run", note);
    // As a terminal starts it: in a process group of its own, and with the signal not ignored.
    command.command(
        Stream.concat(
                Stream.of("setsid", "env", "--default-signal=INT"), command.command().stream())
            .toList());
    Path log = folder.resolve("log");
    Process run = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    await().atMost(Duration.ofMinutes(3)).until(() -> Files.exists(marker));

    Run.of(World.variables(), "bash", "-c", "kill -INT -- -" + run.pid()).succeeds();
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> Files.readString(log).contains("waiting for the overwrite"));
    Files.delete(marker);

    assertThat(run.waitFor()).isEqualTo(130);
    assertThat(log).content().contains("/out has finished.").doesNotContain("\nwent on");
    assertThat(folder.resolve("out/_SUCCESS")).exists();
  }
}
