package envspark.e2e;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Scala's first result, and a trivial cell, beside spark-shell. */
final class ScalaBenchmark {
  private static final int CELLS = 30;
  private static final Pattern TIME = Pattern.compile("at=(\\d+)");

  private ScalaBenchmark() {}

  static void run() throws Exception {
    String stamp = "println(\"at=\" + System.currentTimeMillis)";
    List<String> lines = new ArrayList<>(List.of("spark.range(100).count(); " + stamp));
    while (lines.size() <= CELLS) {
      lines.add("val x" + lines.size() + " = 1 + 1; " + stamp);
    }
    Path folder = World.folder();
    Path typed = World.write(folder.resolve("typed.scala"), String.join("\n", lines) + "\n");
    List<String> paragraphs = new ArrayList<>(List.of(World.ENV));
    lines.forEach(line -> paragraphs.add("%envspark.scala\n" + line));
    Path note = World.note(folder, paragraphs.toArray(String[]::new));
    Map<String, String> variables = Cluster.shared().variables();
    variables.remove("SPARK_SUBMIT_OPTS");
    Object[] ours = {"bash", World.ENVSPARK, "run", note};
    Object[] theirs = {
      "bash", "-c", "\"$SPARK_HOME\"/bin/spark-shell --master yarn < \"$0\"", typed
    };
    // This builds the environment, and the archive of classes.
    Run.of(variables, ours).succeeds();
    StartBenchmark.awaitSharedClasses();
    Benchmark.Samples samples = new Benchmark.Samples();
    for (int round = 0; round < Benchmark.ROUNDS; round++) {
      time("envspark", variables, ours, samples);
      time("spark-shell", variables, theirs, samples);
    }
    samples.print();
    samples.ratio("the first result", "spark-shell: first result, s", "envspark: first result, s");
    samples.ratio("a trivial cell", "spark-shell: trivial cell, ms", "envspark: trivial cell, ms");
  }

  private static void time(
      String who, Map<String, String> variables, Object[] command, Benchmark.Samples samples)
      throws Exception {
    long start = System.currentTimeMillis();
    List<Long> times =
        TIME.matcher(Run.of(variables, command).succeeds().out())
            .results()
            .map(time -> Long.parseLong(time.group(1)))
            .toList();
    samples.add(who + ": first result, s", (times.get(0) - start) / 1000.0);
    samples.add(who + ": trivial cell, ms", (times.get(CELLS) - times.get(0)) / (double) CELLS);
  }
}
