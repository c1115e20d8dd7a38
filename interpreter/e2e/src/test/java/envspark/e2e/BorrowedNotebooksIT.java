package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Jupyter notebooks that were written for other tools. */
class BorrowedNotebooksIT {
  private final Path folder = World.folder();

  BorrowedNotebooksIT() throws Exception {}

  private Path notebook(String kernel, String... cells) throws Exception {
    Path file = World.ipynb(folder.resolve("borrowed.ipynb"), cells);
    ObjectNode root = (ObjectNode) World.JSON.readTree(file.toFile());
    root.putObject("metadata").putObject("kernelspec").put("name", kernel).put("display_name", "");
    return World.write(file, root.toString());
  }

  @Test
  void jupyterRunsTheCellsOfSparkmagicPlainPysparkAndDatabricks() throws Exception {
    Path notebook =
        notebook(
            "envspark",
            "%%envspark.env\nchannels: [conda-forge]\ndependencies: [pandas, python=3.13]",
            "%%configure -f\n{\"name\": \"livy\", \"conf\": {\"spark.master\": \"local[1]\"}}",
            "import findspark, os\nfindspark.init()\nos.environ['PYSPARK_SUBMIT_ARGS'] = '--conf spark.mine=2 pyspark-shell'",
            "%%spark -o df -n 2\ndf = spark.range(5)\ndf.createOrReplaceTempView('t')",
            "%%sql -o days -q\nselect date'2020-01-02' day, '1001' id, 'May' month, \"a\\\\b\" text",
            "%%local\nprint('local', df.id.tolist(), days.day[0].year, len(days.text[0]), days.id[0], days.month[0], end=';')\ndf = df.tail(1)",
            "%%send_to_spark -i df -t df -n back",
            "print('plain', df.count(), back.first().id, sc.appName, sc.getConf().get('spark.mine'), end=';')",
            "%%pretty\ndf.selectExpr('1 pretty').show()",
            "df.selectExpr('1 text').show()\ndf.selectExpr('1 displayed').display()",
            "%sql\nselect count(*) counted from t",
            "%sh\nfalse");
    Path jupyter = JupyterIT.installedJupyter().resolve("bin/jupyter-execute");
    Map<String, String> variables = World.withSpark();
    variables.put("JUPYTER_DATA_DIR", World.folder().toString());

    Run.of(variables, jupyter, "--inplace", notebook).succeeds();

    assertThat(notebook)
        .content()
        .contains("local [0, 1] 2020 3 1001 May;", "plain 5 1 livy 2;", "|text|")
        .contains(">pretty<", ">displayed<", ">counted<");
  }

  @Test
  void thePlainCellsOfAnRKernelAreR() throws Exception {
    Path notebook =
        notebook(
            "ir",
            "%%envspark.env slim=true\n" + RIT.SPEC,
            "library(SparkR)\nsc <- sparkR.init('local[1]', sparkEnvir = list(spark.mine = 3))",
            "cat(sparkR.conf('spark.mine')[[1]], nrow(createDataFrame(faithful)))");

    assertThat(World.envspark(World.withSpark(), "run", notebook).succeeds().out())
        .contains("3 272");
  }

  @Test
  void allThatIsNotSupportedIsNamedBeforeAnythingStarts() throws Exception {
    Path notebook =
        notebook("pysparkkernel", "%%envspark.env\nnot read", "%%delete -f -s 0", "%%info -v");

    World.envspark(World.variables(), "run", notebook)
        .failsWith("Cell 2: %%delete is not supported", "Cell 3: %%info does not take '-v'");
  }
}
