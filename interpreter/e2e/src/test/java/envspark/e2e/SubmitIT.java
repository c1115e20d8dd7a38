package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Batch jobs and the shell, and environments that were made elsewhere. */
class SubmitIT {
  private static final String JOB =
      """
      import os, sys, zoneinfo
      from pyspark import SparkContext
      def look(_):
          import mylib, theirs
          return mylib.VALUE, theirs.VALUE, os.environ["ODD"], str(zoneinfo.ZoneInfo("Asia/Tokyo"))
      def on_node(_):
          return look(_), open("data/note.txt").read(), "/container_" in sys.executable
      sc = SparkContext()
      expected = (1, 2, "a 'b' $c", "Asia/Tokyo")
      assert look(0) == expected, look(0)
      assert sc.range(1, numSlices=1).map(on_node).first() == (expected, "hello", True)
      assert sc.getConf().get("spark.example") == "x=y z" and sc.appName == "named"
      assert sc.getConf().get("spark.driver.extraClassPath").startswith("/opt/theirs.jar")
      assert sc.getConf().get("spark.submit.deployMode") == "cluster" or "UiFilterWait" in sc.getConf().get("spark.extraListeners")
      assert sc.getConf().get("spark.sql.warehouse.dir").endswith("/spark-warehouse") and "Catalog" in sc.getConf().get("spark.sql.extensions")
      sys.exit(int(sys.argv[2]) if sys.argv[1] == "--env" else 1)
      """;

  private final Path folder = World.folder();

  SubmitIT() throws IOException {}

  @ParameterizedTest
  @CsvSource({"client, 0", "cluster, 7"})
  void aJobGetsItsEnvironmentItsCodeAndTheUsersOwnFiles(String mode, int status) throws Exception {
    World.write(
        folder.resolve("environment.yml"), World.PYTHON_ONLY + "\nvariables: {ODD: \"a 'b' $c\"}");
    World.write(folder.resolve("mylib/__init__.py"), "VALUE = 1");
    World.write(folder.resolve("theirs.py"), "VALUE = 2");
    World.write(folder.resolve("note.txt"), "hello");
    World.write(folder.resolve("main.py"), JOB);
    Run.of(Map.of(), "tar", "-czf", folder.resolve("data.tar.gz"), "-C", folder, "note.txt")
        .succeeds();
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("PYSPARK_PYTHON", "/no/such/python");

    Run run =
        Run.of(
            World.command(
                    variables,
                    "submit",
                    "--master",
                    "yarn",
                    "--env",
                    "environment.yml",
                    "--code",
                    "mylib",
                    "--deploy-mode",
                    mode,
                    "--name",
                    "named",
                    "--archives",
                    "data.tar.gz#data",
                    "--py-files=theirs.py",
                    "--driver-class-path=/opt/theirs.jar",
                    "--conf",
                    "spark.example=x=y z",
                    "--conf",
                    "spark.pyspark.python=/no/such/python",
                    "--conf",
                    "spark.yarn.maxAppAttempts=1",
                    "main.py",
                    "--env",
                    status)
                .directory(folder.toFile()));

    assertThat(run.exit()).as(run.out() + run.err()).isEqualTo(status);
  }

  @Test
  void theShellWorksInATerminal() throws Exception {
    World.write(folder.resolve("environment.yml"), World.PYTHON_ONLY);
    try (Terminal terminal =
        new Terminal(Cluster.shared().variables(), folder, "shell --env environment.yml")) {
      terminal.await(">>> ");
      terminal.type("import time; print('sleep' + 'ing'); time.sleep(60)\n");
      terminal.await("sleeping");
      terminal.type("\u0003");
      terminal.await("KeyboardInterrupt");
      terminal.type("import sys; sc.range(1, numSlices=1).map(lambda _: sys.executable).first()\n");
      terminal.await("environment/bin/python'");
      terminal.type("spark.sql('create view from_shell as select 1 n')\n");
      terminal.await("DataFrame[]");
      terminal.type("exit(3)\n");
      assertThat(terminal.exit()).isEqualTo(3);
    }
    assertThat(
            FileSystem.get(Cluster.shared().hadoop)
                .globStatus(
                    new org.apache.hadoop.fs.Path(
                        "/user/*/spark-warehouse/_catalog-*/tables/default/from_shell.json")))
        .hasSize(1);
  }

  @Test
  void anArchiveByCondaPackOnHdfsGainsWhatItLacked() throws Exception {
    Path archive = folder.resolve("env.tar.gz");
    Run.of(
            World.variables(),
            PackBenchmark.condaPack(),
            "-q",
            "-j",
            "2",
            "-p",
            World.prefix("python=" + World.PYTHON),
            "-o",
            archive)
        .succeeds();
    FileSystem.get(Cluster.shared().hadoop)
        .copyFromLocalFile(
            new org.apache.hadoop.fs.Path(archive.toUri()),
            new org.apache.hadoop.fs.Path("/tmp/env.tar.gz"));
    Path note =
        World.note(
            folder,
            "%envspark.env(archive=hdfs:///tmp/env.tar.gz)",
            "%envspark\nimport ssl, zoneinfo\ndef f(_): return str(zoneinfo.ZoneInfo('Asia/Tokyo')), len(ssl.create_default_context().get_ca_certs()) > 50\nsc.range(1, numSlices=1).map(f).first()");

    assertThat(World.envspark(Cluster.shared().variables(), "run", note).succeeds().out())
        .isEqualTo("('Asia/Tokyo', True)\n");
    World.envspark(
            Cluster.shared().variables(),
            "run",
            World.note(folder, "%envspark.env(archive=hdfs:///tmp/absent.zip)"))
        .failsWith("absent.zip cannot be read");
  }

  @Test
  void ourOwnArchiveAndEachKindOfCodeImport() throws Exception {
    World.write(
        folder.resolve("environment.yml"), World.PYTHON_ONLY + "\nvariables: {KEPT: 'yes'}");
    World.envspark(
            World.variables(),
            "pack",
            folder.resolve("environment.yml"),
            "-o",
            folder.resolve("env.tgz"),
            "--arcroot",
            "inner")
        .succeeds();
    for (String file : List.of("a-1-py3-none-any.whl", "b-1-py3.13.egg", "c.zip")) {
      Files.write(folder.resolve(file), Registry.wheelOf(file.substring(0, 1), "1", "VALUE = 1"));
    }
    World.write(folder.resolve("src/space/d.py"), "VALUE = 1");
    Path note =
        World.note(
            folder,
            "%envspark.env(archive=env.tgz, code=a-1-py3-none-any.whl:b-1-py3.13.egg:c.zip:src)",
            "%envspark\ndef f(_):\n    import os, a, b, c, space.d\n    return os.environ['KEPT']\nf(0), sc.range(1).map(f).first()");

    assertThat(World.envspark(World.withSpark(), "run", note).succeeds().out())
        .isEqualTo("('yes', 'yes')\n");
  }

  @Test
  void aChangeInAnInstalledEnvironmentIsNoticed() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("CONDA_ENVS_PATH", folder.toString());
    Path prefix = World.newPrefix(folder.resolve("mine"), "zlib");
    World.write(prefix.resolve("share/mine"), "one");
    String hash =
        World.find(
            "environment (\\w+)",
            World.envspark(variables, "run", World.note(folder, "%envspark.env(name=mine)"))
                .succeeds()
                .err());
    Path note = World.note(folder, "%envspark.env(prefix=mine)");
    assertThat(World.envspark(variables, "run", note).succeeds().err())
        .contains(hash + " (cached)");

    World.write(prefix.resolve("share/mine"), "two");

    assertThat(World.envspark(variables, "run", note).succeeds().err())
        .contains("(built)")
        .doesNotContain(hash);
  }
}
