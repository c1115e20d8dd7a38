package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The release archive works where there is no checkout and no Maven, here with Spark 3.5. */
class ReleaseIT {
  private static Path unpack(Path folder) throws Exception {
    String version =
        World.find(
            "envspark (\\S+)", World.envspark(World.variables(), "--version").succeeds().out());
    Run.of(
            World.variables(),
            "tar",
            "-xzf",
            World.CHECKOUT.resolve("target/envspark-" + version + ".tar.gz"),
            "-C",
            folder)
        .succeeds();
    return folder.resolve("envspark-" + version);
  }

  @Test
  void itInstallsIntoBothHostsAndRunsTheMainJobOnSpark35() throws Exception {
    Path folder = World.folder();
    Path envspark = unpack(folder).resolve("bin/envspark");
    Path hide = Files.copy(World.resource("hide.sh"), folder.resolve("hide.sh"));
    Map<String, String> variables = Cluster.shared().variables();
    variables.putAll(
        Map.of(
            "SPARK_HOME",
            World.spark("3.5.5").toString(),
            "JUPYTER_DATA_DIR",
            folder.resolve("jupyter").toString()));
    Files.createDirectories(folder.resolve("zeppelin/conf"));
    Path note =
        World.note(
            folder,
            "%envspark.session\n" + Cluster.NO_SPARK_ON_NODES,
            "%envspark.env\nchannels: [conda-forge]\ndependencies: [python=3.9]",
            "%envspark\nspark.udf.register('twice', lambda x: 2 * x)\nsc.version, sc.range(1).map(lambda _: '/usercache/' in __import__('sys').executable).first()",
            "%envspark.sql\nselect twice(21) n",
            "%envspark\n%conda install six\nsc.range(1).map(lambda _: __import__('six').PY3).first()");
    String script =
        "\"$0\" install zeppelin --zeppelin-home \"$1/zeppelin\" && \"$0\" install jupyter && \"$0\" run \"$2\"";

    Run run =
        Run.of(
            variables,
            "bash",
            hide,
            World.CHECKOUT,
            System.getProperty("user.home") + "/.m2",
            "--",
            "sh",
            "-c",
            script,
            envspark,
            folder,
            note);

    assertThat(run.succeeds().out()).isEqualTo("('3.5.5', True)\nn\n42\nTrue\n");
    // The same files as the other tests run in Zeppelin and in Jupyter.
    Path built = World.CHECKOUT.resolve("target/envspark");
    Run.of(
            variables,
            "diff",
            "-r",
            "-x",
            "interpreter-setting.json",
            "-x",
            "*-java.sh",
            built.resolve("zeppelin"),
            folder.resolve("zeppelin/interpreter/envspark"))
        .succeeds();
    Run.of(
            variables,
            "diff",
            "-r",
            built.resolve("lib"),
            folder.resolve("jupyter/kernels/envspark/lib"))
        .succeeds();
    assertThat(folder.resolve("jupyter/kernels/envspark/kernel.json"))
        .content()
        .contains(folder.toString())
        .doesNotContain(World.CHECKOUT.toString());
  }

  @Test
  void spark35RunsPandasUdfsOnAPythonWithoutDistutils() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("SPARK_HOME", World.spark("3.5.5").toString());
    Path note =
        World.note(
            World.folder(),
            "%envspark.session\nspark.master local[1]",
            InteractiveIT.ENV,
            "%envspark\nfrom pyspark.sql.functions import pandas_udf\nspark.range(3).select(pandas_udf(lambda ids: ids * 2, 'long')('id')).toPandas().values.tolist()");

    assertThat(World.envspark(variables, "run", note).succeeds().out())
        .isEqualTo("[[0], [2], [4]]\n");
  }

  @Test
  void itCarriesTheLicenceOfEveryLibrary() throws Exception {
    Path release = unpack(World.folder());
    String listed = Files.readString(release.resolve("licenses/THIRD-PARTY.md"));
    try (Stream<Path> files = Files.walk(release)) {
      assertThat(
              files
                  .map(file -> file.getFileName().toString())
                  .filter(name -> name.endsWith(".jar") && !name.startsWith("envspark"))
                  .map(name -> name.replace(".jar", "")))
          .isNotEmpty()
          .allMatch(
              name ->
                  Files.isDirectory(release.resolve("licenses/" + name))
                      || listed.contains("`" + name + "`"));
    }
    assertThat(release.resolve("licenses/MIT.txt"))
        .content()
        .contains("Permission is hereby granted");
  }
}
