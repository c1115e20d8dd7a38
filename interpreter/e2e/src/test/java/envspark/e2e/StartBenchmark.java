package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.awaitility.Awaitility;

/** The time to the first result from an executor, beside conda-pack and spark-submit by hand. */
final class StartBenchmark {
  private static final String TASK =
      "print('RESULT', sc.parallelize([0], 1).map(lambda _: %s).first(), flush=True)";

  private final Benchmark.Samples samples = new Benchmark.Samples();
  private final Map<String, String> variables = Cluster.shared().variables();
  private final Path folder = World.folder();
  private final Path archive = folder.resolve("env.tar.gz");
  private final FileSystem hdfs = FileSystem.get(Cluster.shared().hadoop);

  private StartBenchmark() throws Exception {
    // Spark's own defaults, which ask for two executors.
    variables.remove("SPARK_SUBMIT_OPTS");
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
        "the second start, against the same", "by hand: submit", "the second start: result");
    samples.ratio(
        "cached, of the time of Spark with no environment", "cached: result", "no environment");
    samples.ratio(
        "nothing cached, against create, pack and submit",
        "by hand: create, pack and submit",
        "nothing cached: result");
    samples.ratio(
        "a new environment, against create, pack and submit",
        "by hand: create, pack and submit",
        "a new environment: result");
    samples.ratio("restart, against a new application", "cached: result", "restart");
    samples.ratio(
        "one package added, against a new application", "cached: result", "one package added");
    samples.ratio(
        "one package moved, against a new application", "cached: result", "one package moved");
    samples.ratio(
        "one package added, against install, pack and submit",
        "by hand: install, pack and submit",
        "one package added");
  }

  /**
   * What HDFS and a node hold as one small package moves twenty times, each in a new application.
   */
  static void changes() throws Exception {
    StartBenchmark run = new StartBenchmark();
    try (Registry registry = new Registry()) {
      for (int change = 0; change <= 20; change++) {
        registry.conda("small", Integer.toString(change));
      }
      for (int change = 0; change <= 20; change++) {
        run.stages(
            "change",
            "%envspark.env\n"
                + registry
                    .spec(String.join(", ", PackBenchmark.PACKAGES) + ", small=" + change)
                    .replace("nodefaults", "conda-forge"),
            "%envspark\n" + TASK.formatted("0"));
        String unpacked =
            Run.of(
                    run.variables,
                    "sh",
                    "-c",
                    "du -sbc $(find \"$0\"/cluster* -name filecache -prune) | tail -1",
                    World.ROOT)
                .succeeds()
                .out();
        if (change % 5 == 0 || change == 1) {
          System.out.printf(
              "after %2d changes: %8.2f MB on HDFS, %8.2f MB in the node's cache%n",
              change, run.storedBytes() / 1e6, Long.parseLong(World.find("\\d+", unpacked)) / 1e6);
        }
      }
    }
  }

  /**
   * A job whose every row prints, in a notebook and under spark-submit, where only the log gets it.
   */
  static void printing() throws Exception {
    StartBenchmark run = new StartBenchmark();
    String job =
        """
      import time
      for name, each in [('warm', id), ('silent', id), ('printing', lambda n: print('row', n))]:
          start = time.time()
          sc.range(1_000_000, numSlices=4).foreach(each)
          print('SECONDS', name, time.time() - start, flush=True)
      """;
    Path python =
        Path.of(run.variables.get("SPARK_HOME")).resolve("../../../../bin/python").normalize();
    Map<String, String> byHand = new HashMap<>(run.variables);
    byHand.put("PYSPARK_PYTHON", python.toString());
    Map<String, ProcessBuilder> ways =
        new TreeMap<>(
            Map.of(
                "envspark",
                    World.command(
                        run.variables,
                        "run",
                        World.note(
                            run.folder,
                            "%envspark.env\n" + World.PYTHON_ONLY,
                            "%envspark\n" + job)),
                "spark-submit",
                    Run.builder(
                        byHand,
                        run.variables.get("SPARK_HOME") + "/bin/spark-submit",
                        "--master",
                        "yarn",
                        World.write(
                            run.folder.resolve("job.py"),
                            "import pyspark\nsc = pyspark.SparkContext()\n" + job))));
    for (int round = 0; round < Benchmark.ROUNDS; round++) {
      for (Map.Entry<String, ProcessBuilder> way : ways.entrySet()) {
        timeline(way.getValue()).stream()
            .map(line -> line.getKey().split(" ", -1))
            .filter(words -> words[0].equals("SECONDS"))
            .forEach(
                words ->
                    run.samples.add(way.getKey() + ": " + words[1], Double.parseDouble(words[2])));
        awaitSharedClasses();
      }
    }
    run.samples.print();
    run.samples.ratio(
        "printing, of spark-submit's time", "envspark: printing", "spark-submit: printing");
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

    // Two builds of a small package that no worker imports by itself.
    try (Registry registry = new Registry().conda("small", "1").conda("small", "2")) {
      String first =
          "%envspark.env\n"
              + registry
                  .spec(String.join(", ", PackBenchmark.PACKAGES) + ", small=1")
                  .replace("nodefaults", "conda-forge");
      String added = first.replace("small=1", "tqdm, small=1");
      stages("nothing cached", first, task);
      awaitSharedClasses();
      // This one start also uploads the nodes' classes, and the node unpacks them.
      stages("the second start", first, task);
      String small =
          "%envspark\n" + TASK.formatted("open(__import__('sys').prefix + '/share/small').read()");
      List<Double> results =
          stages(
              "cached",
              first,
              task,
              added,
              "%envspark\n" + TASK.formatted("__import__('tqdm').__version__"),
              added.replace("small=1", "small=2"),
              small,
              "%envspark.session\nrestart",
              task);
      samples.add("one package added", results.get(1) - results.get(0));
      samples.add("one package moved", results.get(2) - results.get(1));
      samples.add("restart", results.get(3) - results.get(2));
      long before = storedBytes();
      stages("one package moved, in a new application", first.replace("small=1", "small=2"), small);
      samples.add("MB published for that change", (storedBytes() - before) / 1e6);
      forgetEnvironments();
      // Another text, so that it is solved again.
      stages("a new environment", first.replace("small=1", "small<2"), task);
    }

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

  /** Leaves what all of a user's environments share: IPython, and Spark's jars and classes. */
  private void forgetEnvironments() throws Exception {
    Path cache = folder.resolve("cache");
    for (File environment : cache.resolve("envs").toFile().listFiles()) {
      if (!Files.readString(environment.toPath().resolve("source")).contains("for envspark")) {
        Run.of(variables, "rm", "-rf", environment, cache.resolve("layers")).succeeds();
      }
    }
    for (FileStatus archive :
        hdfs.globStatus(
            new org.apache.hadoop.fs.Path(hdfs.getHomeDirectory(), ".envspark/*.tar.gz"))) {
      if (Files.notExists(
          cache.resolve("classes/" + archive.getPath().getName().substring(0, 32)))) {
        hdfs.delete(archive.getPath(), false);
      }
    }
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

  private long storedBytes() throws IOException {
    return hdfs.getContentSummary(
            new org.apache.hadoop.fs.Path(hdfs.getHomeDirectory(), ".envspark"))
        .getLength();
  }

  /** The first start has them prepared in the background, once for each Spark. */
  static void awaitSharedClasses() {
    Awaitility.await()
        .atMost(Duration.ofMinutes(3))
        .until(
            () ->
                ProcessHandle.allProcesses()
                    .noneMatch(
                        process ->
                            process.info().commandLine().orElse("").contains("-Xshare:dump")));
  }
}
