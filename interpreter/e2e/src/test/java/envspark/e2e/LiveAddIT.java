package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Packages and code reach a running application. Each test adds its own, to one note on YARN. */
@Order(10)
class LiveAddIT {
  private static final String SAME =
      """
      %envspark
      def listing(_):
          import importlib.metadata, sys
          found = importlib.metadata.distributions(path=[sys.prefix + f"/lib/python3.{sys.version_info[1]}/site-packages"])
          return sorted((one.name, one.version) for one in found)
      set(map(str, sc.range(4, numSlices=4).map(listing).collect())) == {str(listing(0))}
      """;

  private static Note note;
  private static Registry registry;
  private static Path code;
  private static Path spec;

  @BeforeAll
  static void start() throws Exception {
    code = World.write(World.folder().resolve("mylib/__init__.py"), "VALUE = 1");
    // pyarrow may need an older libgcc than Python alone would get, and Python has loaded that.
    spec =
        World.write(
            World.folder().resolve("environment.yml"),
            World.PYTHON_ONLY.replace(World.PYTHON, World.PYTHON + ", pyarrow"));
    String libgcc =
        World.find(
            "/libgcc-(\\d+)", World.envspark(World.variables(), "lock", spec).succeeds().out());
    registry = new Registry().conda("first", "1").conda("second", "1").conda("second", "2");
    World.write(
        spec,
        registry
            .spec("python=" + World.PYTHON + ", six, libgcc=" + libgcc)
            .replace("nodefaults", "conda-forge"));
    note = new Note(Zeppelin.shared());
    note.ok("%envspark.session\nspark.executor.cores 2");
    runEnv();
  }

  @AfterAll
  static void stop() throws Exception {
    note.close();
    registry.close();
  }

  private static String runEnv() throws Exception {
    return note.ok("%envspark.env(file=" + spec + ", code=" + code.getParent() + ")");
  }

  @Test
  void aPackageThatIsAddedToTheEnvironmentReachesEarlierUdfsAndStateStays() throws Exception {
    String id =
        World.find(
            "'(application_\\w+)'",
            note.ok(
                """
        %envspark
        def late(x):
            import os, pyarrow.compute
            return f"{pyarrow.compute.sum([x, 1])} {'XML_CATALOG_FILES' in os.environ}"
        spark.udf.register("late", late)
        cached = spark.range(5).cache()
        cached.count(), sc.applicationId
        """));
    assertThat(note.fails("%envspark.sql\nselect late(1)")).contains("%conda install pyarrow");
    World.write(spec, Files.readString(spec).replace("six", "six, pyarrow"));
    assertThat(runEnv()).containsPattern("added .*on the driver and every executor");
    assertThat(note.ok("%envspark\nlate(1), spark.sql('select late(1)').first()[0]"))
        .isEqualTo("('2 True', '2 True')\n");
    assertThat(
            note.ok("%envspark\ncached.storageLevel.useMemory, cached.count(), sc.applicationId"))
        .isEqualTo("(True, 5, '" + id + "')\n");
  }

  @Test
  void pipInstallsAndPrintsTheLineToKeep() throws Exception {
    registry.wheel("helper", "1.0");
    assertThat(
            note.ok(
                "%envspark\nsc.version\n%pip install -q -i "
                    + registry.index()
                    + " helper\nimport helper\nsc.range(1).map(lambda _: helper.VERSION).first()"))
        .contains("dependencies: {pip: [", ", helper]}")
        .doesNotContain(Registry.SECRET)
        .endsWith("'1.0'\n");
  }

  @Test
  void anInstallReachesALaterExecutorAndOutlastsARestart() throws Exception {
    assertThat(note.ok("%envspark\nsc.version\n!conda install -y tqdm"))
        .contains("dependencies: tqdm", "added ");
    note.ok(
        "%envspark\nimport time\nsc._jsc.sc().killAndReplaceExecutor(sc._jsc.sc().getExecutorIds().head())\ntime.sleep(2)");
    assertThat(note.ok(SAME)).isEqualTo("True\n");
    String hash = World.find("environment  (\\w+)", note.ok("%envspark.session\nstatus"));
    // The restart then moves to a clean prefix, which the next install must build on.
    note.ok("%envspark\nimport sys\nopen(sys.prefix + '/written', 'w').close()");
    note.ok("%envspark.session\nrestart");
    assertThat(note.ok(SAME)).contains(hash).endsWith("True\n");
    registry.wheel("afterwards", "1.0");
    note.ok("%envspark\n!uv pip install -i " + registry.index() + " afterwards");
    assertThat(
            note.ok(
                "%envspark\nsc.range(1).map(lambda _: __import__('afterwards').VERSION).first()"))
        .isEqualTo("'1.0'\n");
  }

  @Test
  void aRunningTaskFinishesOnWhatItBeganWithAndNewOnesGetTheChanges() throws Exception {
    Path runs = World.marker();
    Path go = World.marker();
    World.write(code.resolveSibling("lazy.py"), "VALUE = 'old'");
    runEnv();
    note.ok(
        """
        %%envspark
        import concurrent.futures, mylib, os, time
        def slow(_):
            with open('%1$s', 'a') as runs: runs.write('run')
            import mylib
            while not os.path.exists('%2$s'): time.sleep(0.1)
            import mylib.lazy
            return mylib.lazy.VALUE
        background = concurrent.futures.ThreadPoolExecutor().submit(sc.range(1, numSlices=1).map(slow).collect)
        while not os.path.exists('%1$s'): time.sleep(0.1)
        def quick(_):
            import mylib.lazy, sys
            return mylib.VALUE, mylib.lazy.VALUE, open(sys.prefix + '/share/first').read()
        """
            .formatted(runs, go));
    note.ok("%envspark\n%conda install first");
    World.write(code, "# A longer file moves the others in the zip.\nVALUE = 2");
    World.write(code.resolveSibling("lazy.py"), "VALUE = 'new'");
    assertThat(runEnv()).contains("shipped the edited code");
    String quick = "%envspark\nmylib.VALUE, set(sc.range(4, numSlices=4).map(quick).collect())";
    assertThat(note.ok(quick)).endsWith("(2, {(2, 'new', '1')})\n");
    Files.createFile(go);
    assertThat(note.ok("%envspark\nbackground.result()"))
        .contains("out of date: background.")
        .endsWith("\n['old']\n");
    assertThat(runs).hasContent("run");
    assertThat(note.ok(quick))
        .as("once the old worker is free")
        .isEqualTo("(2, {(2, 'new', '1')})\n");
  }

  @Test
  void aPipOfTheUsersOwnCannotChangeTheCache() throws Exception {
    assertThat(
            note.ok(
                "%envspark\nimport os, sys\nos.system(sys.executable + ' -m pip uninstall -y six')"))
        .contains("Could not find an activated virtualenv");
  }

  @Test
  void withoutAClusterARunningTaskIsLeftAloneToo() throws Exception {
    Path go = World.marker();
    Path local =
        World.note(
            World.folder(),
            "%envspark.session\nspark.master local[2]",
            "%envspark.env(file=" + spec + ")",
            """
        %%envspark
        import concurrent.futures, os, sys, time
        def slow(_):
            open('%1$s.began', 'w').close()
            while not os.path.exists('%1$s'): time.sleep(0.1)
            return 'done'
        background = concurrent.futures.ThreadPoolExecutor().submit(sc.range(1, numSlices=1).map(slow).collect)
        while not os.path.exists('%1$s.began'): time.sleep(0.1)
        %%mamba install first
        print(sc.range(1, numSlices=1).map(lambda _: open(sys.prefix + '/share/first').read()).first())
        open('%1$s', 'w').close()
        background.result()
        """
                .formatted(go));
    assertThat(World.envspark(Cluster.shared().variables(), "run", local).succeeds().out())
        .isEqualTo("1\n['done']\n");
  }

  @Test
  void aPackageMovesAndGoesUnlessTheDriverHasLoadedIt() throws Exception {
    registry.wheel("mover", "1.0");
    registry.wheel("mover", "2.0");
    String install = "%envspark\n%pip install -i " + registry.index() + " mover==";
    String version =
        "%envspark\nkept, set(sc.range(4, numSlices=4).map(lambda _: __import__('mover').VERSION).collect())";
    String id = note.ok("%envspark\nkept = 7\nsc.applicationId").replaceFirst("(?s).*\n(?=')", "");
    note.ok(install + "1.0");
    assertThat(note.ok(version)).isEqualTo("(7, {'1.0'})\n");

    assertThat(note.ok(install + "2.0")).contains("changed mover (pip) 1.0 -> 2.0");
    assertThat(note.ok(version)).isEqualTo("(7, {'2.0'})\n");

    assertThat(note.ok("%envspark\n%pip uninstall -y mover")).contains("removed mover (pip) 2.0");
    assertThat(note.fails(version)).contains("No module named 'mover'");
    assertThat(note.fails("%envspark\nimport mover")).contains("No module named 'mover'");

    note.ok(install + "1.0\nimport mover");
    assertThat(note.fails(install + "2.0"))
        .contains(
            "needs a restart: mover (pip) 1.0 -> 2.0, which this notebook has already loaded");
    assertThat(note.ok("%envspark.session\nrestart")).contains("The application stays");
    assertThat(note.ok(version.replace("kept", "'kept' in dir()"))).endsWith("(False, {'2.0'})\n");
    assertThat(note.ok("%envspark\nsc.applicationId")).isEqualTo(id);
  }

  @Test
  void aPrefixThatOnlyAnEarlierChangeNeededCostsNoDiskAndItsModulesGoOn() throws Exception {
    registry.wheel("early", "1.0");
    String earlier =
        World.find(
            "'(/\\S+)'",
            note.ok(
                "%envspark\n%pip install -i "
                    + registry.index()
                    + " early\nimport early, sys\nsys.prefix"));

    note.ok("%envspark\n%conda install second=1");
    note.ok("%envspark\n%conda install second=2");

    assertThat(Path.of(earlier)).isSymbolicLink();
    assertThat(
            note.ok(
                "%envspark\n'VERSION' in open(early.__file__).read(), open('"
                    + earlier
                    + "/share/second').read()"))
        .isEqualTo("(True, '2')\n");
  }
}
