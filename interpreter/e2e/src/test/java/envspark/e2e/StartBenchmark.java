package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.awaitility.Awaitility;

/** The time to the first result from an executor, beside conda-pack and spark-submit by hand. */
final class StartBenchmark {
  private static final String TASK =
      "print('RESULT', sc.parallelize([0], 1).map(lambda _: %s).first(), flush=True)";
  private static final String SPEC =
      "channels: [conda-forge]\ndependencies: [" + String.join(", ", PackBenchmark.PACKAGES) + "]";

  private final Benchmark.Samples samples = new Benchmark.Samples();
  private final Map<String, String> variables = Cluster.shared().variables();
  private final Path folder = World.folder();
  private final Path archive = folder.resolve("env.tar.gz");
  private final FileSystem hdfs = FileSystem.get(Cluster.shared().hadoop);

  private StartBenchmark() throws Exception {
    // Spark's own defaults, which ask for two executors.
    variables.keySet().removeAll(List.of("SPARK_CONF_DIR", "SPARK_SUBMIT_OPTS"));
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString());
  }

  static void run() throws Exception {
    StartBenchmark run = new StartBenchmark();
    PackBenchmark.condaPack();
    World.prefix(PackBenchmark.PACKAGES.toArray(String[]::new));
    for (int round = 0; round < Benchmark.ROUNDS; round++) {
      run.round();
    }
    Benchmark.Samples samples = run.samples;
    samples.print();
    samples.ratio(
        "cached, against spark-submit with a ready archive", "by hand: submit", "cached: result");
    samples.ratio(
        "cached, of the time of Spark with no environment", "cached: result", "no environment");
    samples.ratio(
        "nothing cached, against create, pack and submit",
        "by hand: create, pack and submit",
        "nothing cached: result");
    samples.ratio(
        "one package added, against install, pack and submit",
        "by hand: install, pack and submit",
        "one package added");
  }

  private void round() throws Exception {
    Path prefix = World.folder().resolve("prefix");
    double create =
        Benchmark.seconds(
            () -> World.newPrefix(prefix, PackBenchmark.PACKAGES.toArray(String[]::new)));
    double pack =
        Benchmark.seconds(
            () ->
                Run.of(
                        variables,
                        PackBenchmark.condaPack(),
                        "-q",
                        "-f",
                        "-p",
                        prefix,
                        "-o",
                        archive)
                    .succeeds());
    double submit =
        submit(
            prefix,
            "./environment/bin/python",
            "__import__('numpy').pi",
            "--archives",
            archive + "#environment");
    double install =
        Benchmark.seconds(
            () -> Run.of(variables, World.condaCommand("install", prefix, "tqdm")).succeeds());
    Map.of(
            "create",
            create,
            "pack",
            pack,
            "submit",
            submit,
            "create, pack and submit",
            create + pack + submit,
            "install, pack and submit",
            install + pack + submit)
        .forEach((name, seconds) -> samples.add("by hand: " + name, seconds));

    Run.of(variables, "rm", "-rf", prefix, folder.resolve("cache")).succeeds();
    hdfs.delete(new org.apache.hadoop.fs.Path(hdfs.getHomeDirectory(), ".envspark"), true);
    String task = "%envspark\n" + TASK.formatted("__import__('numpy').pi");
    stages("nothing cached", "%envspark.env\n" + SPEC, task);
    List<Double> results =
        stages(
            "cached",
            "%envspark.env\n" + SPEC,
            task,
            "%envspark.env\n" + SPEC.replace("pyarrow", "pyarrow, tqdm"),
            "%envspark\n" + TASK.formatted("__import__('tqdm').__version__"));
    samples.add("one package added", results.get(1) - results.get(0));

    String jars =
        hdfs.globStatus(
                new org.apache.hadoop.fs.Path(hdfs.getHomeDirectory(), ".envspark/spark-*"))[0]
            .getPath()
            .toString();
    // The one Python that the cluster can see.
    Path python = Path.of(variables.get("SPARK_HOME")).resolve("../../../..").normalize();
    samples.add(
        "no environment",
        submit(python, python + "/bin/python", "1", "--conf", "spark.yarn.archive=" + jars));
  }

  private double submit(Path driver, String executors, String expression, Object... options)
      throws Exception {
    Map<String, String> own = new HashMap<>(variables);
    own.putAll(
        Map.of("PYSPARK_DRIVER_PYTHON", driver + "/bin/python", "PYSPARK_PYTHON", executors));
    List<Object> line =
        new ArrayList<>(
            List.of(variables.get("SPARK_HOME") + "/bin/spark-submit", "--master", "yarn"));
    line.addAll(List.of(options));
    line.add(
        World.write(
            folder.resolve("job.py"),
            "import pyspark.sql\nsc = pyspark.sql.SparkSession.builder.getOrCreate().sparkContext\n"
                + TASK.formatted(expression)));
    return timeline(Run.builder(own, line.toArray())).stream()
        .filter(event -> event.getKey().startsWith("RESULT"))
        .findFirst()
        .orElseThrow()
        .getValue();
  }

  /** Notes when each stage was reached, and returns the times of the results. */
  private List<Double> stages(String name, String... paragraphs) throws Exception {
    List<Double> results = new ArrayList<>();
    for (Map.Entry<String, Double> event :
        timeline(World.command(variables, "run", World.note(folder, paragraphs)))) {
      String line = event.getKey();
      String stage =
          line.startsWith("RESULT")
              ? "result"
              : line.contains("| yarn |")
                  ? "application running"
                  : line.endsWith(" packages") ? "environment ready" : "";
      if (results.isEmpty() && !stage.isEmpty()) {
        samples.add(name + ": " + stage, event.getValue());
      }
      if (stage.equals("result")) {
        results.add(event.getValue());
      }
    }
    return results;
  }

  /** Each line of the program's output, with the seconds from its launch. */
  private static List<Map.Entry<String, Double>> timeline(ProcessBuilder program) throws Exception {
    Run.of(World.variables(), "sync");
    long start = System.nanoTime();
    Process process = program.redirectErrorStream(true).start();
    List<Map.Entry<String, Double>> lines =
        process
            .inputReader()
            .lines()
            .map(line -> Map.entry(line, (System.nanoTime() - start) / 1e9))
            .toList();
    assertThat(process.waitFor()).as("%s", lines).isZero();
    Awaitility.await().until(() -> Cluster.shared().live().isEmpty());
    return lines;
  }
}
