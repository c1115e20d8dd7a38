package envspark.e2e;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Runs one benchmark by name, and prints its figures. See docs/performance.md. */
final class Benchmark {
  static final int ROUNDS = Integer.getInteger("rounds", 3);

  private Benchmark() {}

  public static void main(String[] arguments) throws Exception {
    switch (arguments.length == 1 ? arguments[0] : "") {
      case "everyday" -> EverydayBenchmark.run();
      case "pack" -> PackBenchmark.speed();
      case "scale" -> PackBenchmark.scale();
      case "paragraph" -> ParagraphBenchmark.run();
      case "start" -> StartBenchmark.run();
      case "changes" -> StartBenchmark.changes();
      case "printing" -> StartBenchmark.printing();
      case "scala" -> ScalaBenchmark.run();
      case "values" -> ValuesBenchmark.run();
      default ->
          throw new IllegalArgumentException(
              "Name a benchmark: everyday, pack, scale, paragraph, start, changes, printing, values or scala.");
    }
    System.exit(0);
  }

  /** The wall-clock seconds that the work takes. */
  static double seconds(Callable<?> work) throws Exception {
    // So that no run pays for writing out what the one before it wrote.
    Run.of(World.variables(), "sync");
    long start = System.nanoTime();
    work.call();
    return (System.nanoTime() - start) / 1e9;
  }

  /** Figures by name, of which the median counts. */
  static final class Samples {
    private final Map<String, List<Double>> values = new LinkedHashMap<>();

    void add(String name, double value) {
      values.computeIfAbsent(name, unused -> new ArrayList<>()).add(value);
    }

    boolean has(String name) {
      return values.containsKey(name);
    }

    double median(String name) {
      return values.get(name).stream().sorted().toList().get(values.get(name).size() / 2);
    }

    void print() {
      values.keySet().forEach(name -> System.out.printf("%-64s %8.2f%n", name, median(name)));
      System.out.println();
    }

    void ratio(String what, String slow, String fast) {
      System.out.printf("%-64s %8.2fx%n", what, median(slow) / median(fast));
    }
  }
}
