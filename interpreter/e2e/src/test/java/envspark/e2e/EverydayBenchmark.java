package envspark.e2e;

import static java.util.Collections.nCopies;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;

/**
 * Everyday work through each of envspark's hosts, beside the same code in plain pyspark, SparkR and
 * sparklyr. The scripts in {@code resources/everyday} time themselves.
 */
final class EverydayBenchmark {
  private static final Path SCRIPTS = World.resource("everyday");
  private static final Pattern FIGURE = Pattern.compile("FIGURE (.*) = ([\\d.]+)");
  private static final String PLAIN = "plain";

  private final Map<String, String> variables = Cluster.shared().variables();
  private final Path jupyter =
      onNodesToo("python", "python=3.13", "pandas", "pyarrow", "ipykernel", "nbconvert");

  private EverydayBenchmark() throws Exception {
    // Spark's own defaults, which ask for two executors.
    variables.remove("SPARK_SUBMIT_OPTS");
    variables.put("EVERYDAY", SCRIPTS.toString());
    World.envspark(variables, "install", "jupyter", "--prefix", jupyter).succeeds();
  }

  /**
   * The variables LIBRARIES and HOSTS choose some, SCALE multiplies the rows, and SEED varies them.
   */
  static void run() throws Exception {
    EverydayBenchmark run = new EverydayBenchmark();
    List<String> hosts = chosen("HOSTS", "jupyter zeppelin run exec");
    for (String library : chosen("LIBRARIES", "pyspark sparkr sparklyr")) {
      run.compare(library, hosts);
    }
    if (hosts.contains("exec")) {
      run.timeCommands();
    }
    if (hosts.contains("run")) {
      run.timeReport();
      run.timeConvert();
    }
  }

  /** A prefix that the cluster's nodes can see, so that the plain libraries need no archive. */
  private static Path onNodesToo(String name, String... packages) throws Exception {
    Path prefix = World.ROOT.resolve("everyday-" + name);
    return Files.exists(prefix) ? prefix : World.newPrefix(prefix, packages);
  }

  private static List<String> chosen(String variable, String all) {
    return List.of(System.getenv().getOrDefault(variable, all).split(" ", -1));
  }

  private void compare(String library, List<String> hosts) throws Exception {
    Path prefix =
        library.equals("pyspark")
            ? jupyter
            : onNodesToo("r", "r-base=4.5", "r-sparkr", "r-sparklyr", "r-dbplyr=2.5.2", "r-broom");
    Work work = new Work(library, prefix);
    Benchmark.Samples samples = new Benchmark.Samples();
    Set<String> names = new LinkedHashSet<>();
    for (int round = 0; round < Benchmark.ROUNDS; round++) {
      for (int at = -1; at < hosts.size(); at++) {
        String host = at < 0 ? PLAIN : hosts.get(at);
        FIGURE
            .matcher(work.runIn(host))
            .results()
            .forEach(
                figure -> {
                  names.add(figure.group(1));
                  samples.add(host + figure.group(1), Double.parseDouble(figure.group(2)));
                });
        Awaitility.await().forever().until(() -> Cluster.shared().live().isEmpty());
        StartBenchmark.awaitSharedClasses();
      }
    }
    System.out.printf("| %s | plain | %s |%n", library, String.join(" | ", hosts));
    for (String name : names) {
      double plain = samples.median(PLAIN + name);
      System.out.printf("| %s | %.3f |", name, plain);
      for (String host : hosts) {
        if (samples.has(host + name)) {
          double ours = samples.median(host + name);
          System.out.printf(" %.3f (%.2f×)", ours, plain / ours);
        }
        System.out.print(" |");
      }
      System.out.println();
    }
    System.out.println();
  }

  /** What exec and link add to a Python that does nothing. */
  private void timeCommands() throws Exception {
    Path link = World.folder().resolve("link");
    World.envspark(variables, "link", "--env-prefix", jupyter, link).succeeds();
    Map<String, ProcessBuilder> ways =
        Map.of(
            "python, ms",
            Run.builder(variables, jupyter.resolve("bin/python"), "-c", ""),
            "under the conda tool's run, ms",
            Run.builder(variables, World.condaTool(), "run", "-p", jupyter, "python", "-c", ""),
            "under exec, ms",
            World.command(variables, "exec", "--env-prefix", jupyter, "--", "python", "-c", ""),
            "through link, ms",
            Run.builder(variables, link.resolve("bin/python"), "-c", ""));
    Benchmark.Samples samples = new Benchmark.Samples();
    for (int call = 0; call < 21; call++) {
      for (Map.Entry<String, ProcessBuilder> way : ways.entrySet()) {
        samples.add(
            way.getKey(), 1000 * Benchmark.seconds(() -> Run.of(way.getValue()).succeeds()));
      }
    }
    samples.print();
  }

  /** A notebook of Spark's tables, from its file to one page. */
  private void timeReport() throws Exception {
    Path folder = World.folder();
    Map<String, String> plain = plainPython();
    plain.remove("PYSPARK_SUBMIT_ARGS");
    Benchmark.Samples samples = new Benchmark.Samples();
    for (int tables : new int[] {1, 30}) {
      List<String> cells = new ArrayList<>(nCopies(tables, "spark.range(50).toPandas()"));
      cells.add(
          0,
          "import pyspark.sql\nspark = pyspark.sql.SparkSession.builder.master('local[2]').getOrCreate()");
      Path notebook = World.ipynb(folder.resolve("report.ipynb"), cells.toArray(String[]::new));
      Path python = jupyter.resolve("bin/python");
      Map<String, ProcessBuilder> ways =
          Map.of(
              "nbconvert",
              Run.builder(plain, python, "-m", "nbconvert", "--execute", "--to=html", notebook),
              "run -o",
              World.command(
                  variables,
                  "run",
                  notebook,
                  "--env-prefix",
                  jupyter,
                  "--conf=spark.master=local[2]",
                  "-o",
                  folder.resolve("a.html")));
      for (int round = 0; round < Benchmark.ROUNDS; round++) {
        for (Map.Entry<String, ProcessBuilder> way : ways.entrySet()) {
          samples.add(
              way.getKey() + " of " + tables + " tables, s",
              Benchmark.seconds(() -> Run.of(way.getValue()).succeeds()));
          StartBenchmark.awaitSharedClasses();
        }
      }
    }
    samples.print();
  }

  /** Rewriting sparkmagic's cells, beside only reading and writing the notebook. */
  private void timeConvert() throws Exception {
    Path folder = World.folder();
    Benchmark.Samples samples = new Benchmark.Samples();
    for (int cells : new int[] {1, 1000}) {
      Path notebook =
          World.ipynb(
              folder.resolve("in.ipynb"),
              nCopies(cells, "%%sql -o rows\nselect 1").toArray(String[]::new));
      Map<String, ProcessBuilder> ways =
          Map.of(
              "nbconvert",
              Run.builder(
                  variables,
                  jupyter.resolve("bin/python"),
                  "-m",
                  "nbconvert",
                  "--to=notebook",
                  notebook),
              "convert",
              World.command(variables, "convert", notebook, "-o", folder.resolve("out.ipynb")));
      for (int call = 0; call < 3; call++) {
        for (Map.Entry<String, ProcessBuilder> way : ways.entrySet()) {
          Files.deleteIfExists(folder.resolve("out.ipynb"));
          samples.add(
              way.getKey() + " of " + cells + " cells, s",
              Benchmark.seconds(() -> Run.of(way.getValue()).succeeds()));
        }
      }
    }
    samples.print();
  }

  private Map<String, String> withPathOf(Path prefix) {
    Map<String, String> own = new HashMap<>(variables);
    own.put("PATH", prefix.resolve("bin") + ":" + own.get("PATH"));
    return own;
  }

  /** The variables of somebody who uses pyspark on YARN without envspark. */
  private Map<String, String> plainPython() throws Exception {
    Map<String, String> own = withPathOf(jupyter);
    Path spark = Path.of(own.get("SPARK_HOME"));
    String py4j = Run.of(own, "find", spark + "/python/lib", "-name", "py4j*").out().strip();
    // Its folder, which has bytecode as an installed pyspark does.
    Path modules = World.folder();
    Run.of(own, "ln", "-s", spark, modules.resolve("pyspark")).succeeds();
    own.put("PYTHONPATH", modules + ":" + py4j);
    own.put("PYSPARK_PYTHON", jupyter.resolve("bin/python").toString());
    // Without this, tables would be saved on the local disk of whichever node runs a task.
    own.put(
        "PYSPARK_SUBMIT_ARGS",
        "--master yarn --conf spark.sql.warehouse.dir=hdfs:///tmp/plain pyspark-shell");
    return own;
  }

  /** One library's script, and the ways to run it. */
  private final class Work {
    private final String library;
    private final Path prefix;
    private final boolean python;
    private final Path script;

    Work(String library, Path prefix) {
      this.library = library;
      this.prefix = prefix;
      python = library.equals("pyspark");
      script = SCRIPTS.resolve(library + "_work." + (python ? "py" : "R"));
    }

    private List<String> cells(String host) throws IOException {
      String environment = "%envspark.env(prefix=" + prefix + ", slim=true)";
      if (!python) {
        String language = library.equals("sparkr") ? "r" : library;
        return List.of(environment, "%%envspark.%s\nsource('%s')".formatted(language, script));
      }
      boolean plain = host.equals(PLAIN);
      String head = plain ? "" : "%envspark.pyspark\n";
      List<String> cells = new ArrayList<>(plain ? List.of() : List.of(environment));
      // Unlike %run, this fails the cell when the script fails.
      cells.add(head + "exec(open('" + script + "').read())");
      cells.add(head + "time_notebook(" + (plain ? "False" : "True") + ")");
      cells.add(
          (plain
                  ? "spark.conf.set('spark.sql.pyspark.udf.profiler', 'perf')\n"
                  : "%envspark.pyspark(profile=true)\n")
              + "timed('a profiled UDF', lambda: udf_job(rows=100_000), 3)");
      // Zeppelin's REST API looks for a result only every 100 ms.
      if (!host.equals("zeppelin")) {
        cells.addAll(nCopies(100, head + "trivial()"));
        cells.add(head + "report_trivial()");
        Path code = World.write(World.folder().resolve("edited.py"), "").getParent();
        if (!plain) {
          cells.add(environment.replace("slim=true", "slim=true, code=" + code));
        }
        for (int edit = 0; edit < 5; edit++) {
          cells.add(head + "edit('" + code + "')");
          cells.add(head + "use_edit('" + code + "', " + (plain ? "False" : "True") + ")");
        }
        cells.add(head + "report('a task after an edit, s', statistics.median(edits))");
      }
      return cells;
    }

    /** Returns what the script has printed. */
    String runIn(String host) throws Exception {
      List<String> cells = cells(host);
      if (host.equals("zeppelin")) {
        try (Zeppelin zeppelin = new Zeppelin(variables, Map.of());
            Note note = new Note(zeppelin)) {
          StringBuilder printed = new StringBuilder();
          for (String cell : cells) {
            printed.append(note.ok(cell));
          }
          return printed.toString();
        }
      }
      ProcessBuilder command =
          switch (host) {
            case PLAIN -> plain();
            case "jupyter" -> kernel(variables, "envspark", cells);
            case "run" ->
                World.command(
                    variables, "run", World.note(World.folder(), cells.toArray(String[]::new)));
            case "exec" -> exec(python ? "python" : "Rscript", script);
            default -> throw new IllegalArgumentException("There is no host " + host);
          };
      return Run.of(command.directory(World.folder().toFile())).succeeds().out();
    }

    private ProcessBuilder exec(Object program, Object argument) {
      return World.command(
          variables, "exec", "--env-prefix", prefix, "--slim", "--", program, argument);
    }

    private ProcessBuilder plain() throws Exception {
      if (!python) {
        Map<String, String> own = withPathOf(prefix);
        // conda's Spark has no SparkR, and envspark's copy of it has.
        own.put("SPARK_HOME", Run.of(exec("printenv", "SPARK_HOME")).succeeds().out().strip());
        own.put("PLAIN_RSCRIPT", prefix.resolve("bin/Rscript").toString());
        return Run.builder(own, prefix.resolve("bin/Rscript"), script);
      }
      return kernel(plainPython(), "python3", cells(PLAIN));
    }

    private ProcessBuilder kernel(Map<String, String> own, String name, List<String> cells) {
      List<Object> command =
          new ArrayList<>(
              List.of(jupyter.resolve("bin/python"), SCRIPTS.resolve("kernel.py"), name));
      command.addAll(cells);
      return Run.builder(own, command.toArray());
    }
  }
}
