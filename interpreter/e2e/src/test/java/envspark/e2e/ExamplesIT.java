package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The example notes run. The quickstart is in {@link MainJobIT}, and sparklyr's in {@link RIT}. */
@Order(12)
class ExamplesIT {
  /** The examples are healthy, so no cell of theirs may be called slow. */
  private static final String SLOW = "slow stage";

  static String run(String name) throws Exception {
    Path note = World.CHECKOUT.resolve("notebooks").resolve(name);
    Run run = World.envspark(Cluster.shared().variables(), "run", note).succeeds();
    assertThat(run.err()).doesNotContain(SLOW);
    return run.out();
  }

  @Test
  void exploration() throws Exception {
    assertThat(run("exploration.zpln"))
        .containsPattern("city +trips +minutes\nLisbon")
        .contains("<Figure size");
  }

  @Test
  void sparkr() throws Exception {
    assertThat(run("sparkr.zpln")).contains("(Intercept)", "26.7", "<Plot>");
  }

  @Test
  void theDailyJobRunsForAnotherDayFromAnEmptyCacheWithTheSameVersions() throws Exception {
    Path folder = World.folder().resolve("daily");
    Run.of(Map.of(), "cp", "-r", World.CHECKOUT.resolve("notebooks/daily"), folder).succeeds();
    Path notebook = folder.resolve("train.ipynb");
    Map<String, String> variables = Cluster.shared().variables();
    Run explored =
        World.envspark(
                variables, "run", notebook, "--conf", "spark.master=local[1]", "-o", notebook)
            .succeeds();
    assertThat(explored.err())
        .containsPattern("\\[stage \\d+, task \\d+] Oslo: training on 50 trips")
        .doesNotContain(SLOW);

    variables.put("ENVSPARK_CACHE_DIR", World.folder().toString());
    Path done = folder.resolve("done.ipynb");
    Run scheduled =
        World.envspark(
                variables,
                "run",
                notebook,
                "-p",
                "day",
                "2027-01-02",
                "-p",
                "models",
                "hdfs:///tmp/" + UUID.randomUUID(),
                "-o",
                done)
            .succeeds();

    assertThat(scheduled.out())
        .endsWith("2027-01-02 Lisbon 13.00 EUR for 10 km\n2027-01-02 Oslo 23.00 NOK for 10 km\n");
    assertThat(scheduled.err())
        .contains(World.find("environment \\w{12}", explored.err()))
        .doesNotContain("envspark: Solving", SLOW);
    Run.of(
            Map.of(),
            JupyterIT.installedJupyter().resolve("bin/python"),
            "-W",
            "error",
            "-c",
            "import nbformat, sys; nbformat.validate(nbformat.read(sys.argv[1], 4))",
            done)
        .succeeds();
    assertThat(done).content().contains("injected-parameters", "<table>", "23.00 NOK");
  }
}
