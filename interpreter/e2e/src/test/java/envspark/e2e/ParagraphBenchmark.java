package envspark.e2e;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a paragraph costs in a running note, through a real Zeppelin on YARN. */
final class ParagraphBenchmark {
  private static final int RUNS = 200;

  private ParagraphBenchmark() {}

  static void run() throws Exception {
    Benchmark.Samples samples = new Benchmark.Samples();
    try (Note note = new Note(Zeppelin.shared())) {
      note.ok("%envspark.env\n" + World.PYTHON_ONLY);
      long interpreter =
          Long.parseLong(
              World.find(
                  "(\\d+)\n$",
                  note.ok("%envspark\nimport os, time\nsc.range(1).count()\nos.getppid()")));
      // An empty session paragraph reaches no worker, so its time is Zeppelin's own.
      Map<String, String> paragraphs =
          Map.of(
              "Zeppelin's round trip, ms",
              note.add("%envspark.session\n#"),
              "a Python paragraph, ms",
              note.add("%envspark\n1 + 1"));
      for (int run = 0; run < RUNS; run++) {
        for (Map.Entry<String, String> paragraph : paragraphs.entrySet()) {
          long start = System.nanoTime();
          note.zeppelin.call(
              "POST", "/notebook/run/" + note.id + "/" + paragraph.getValue(), Map.of());
          samples.add(paragraph.getKey(), (System.nanoTime() - start) / 1e6);
        }
      }
      samples.add("the interpreter's memory, MB", residentMegabytes(interpreter));
      samples.add(
          "printing 1 GB, s",
          Benchmark.seconds(() -> note.ok("%envspark\nfor _ in range(10**6): print('x' * 999)")));
      samples.add("the interpreter's memory after that, MB", residentMegabytes(interpreter));

      Map<String, String> endless =
          Map.of(
              "a Python loop",
              "while True: pass",
              "a Spark job",
              "sc.range(1).map(lambda _: time.sleep(600)).count()");
      for (Map.Entry<String, String> code : endless.entrySet()) {
        String paragraph = note.start("%envspark\n" + code.getValue());
        Thread.sleep(3000);
        samples.add(
            "cancelling " + code.getKey() + ", s",
            Benchmark.seconds(
                () -> {
                  note.cancel(paragraph);
                  return note.result(paragraph);
                }));
      }
    }
    // Zeppelin polls for a result ten times a second, which hides so small a cost.
    for (int count : List.of(1, 2001)) {
      Path file =
          World.note(
              World.folder(),
              Stream.concat(
                      Stream.of(
                          "%envspark.session\nspark.master local[1]",
                          "%envspark.env\n" + World.PYTHON_ONLY, "%envspark\nsc.version"),
                      Collections.nCopies(count, "%envspark\n1 + 1").stream())
                  .toArray(String[]::new));
      samples.add(
          "envspark run, " + count + " paragraphs, s",
          Benchmark.seconds(
              () -> World.envspark(Cluster.shared().variables(), "run", file).succeeds()));
    }
    samples.add(
        "a paragraph without Zeppelin, ms",
        (samples.median("envspark run, 2001 paragraphs, s")
                - samples.median("envspark run, 1 paragraphs, s"))
            / 2);
    samples.print();
    samples.ratio(
        "a Python paragraph, of Zeppelin's round trip",
        "a Python paragraph, ms",
        "Zeppelin's round trip, ms");
  }

  private static double residentMegabytes(long process) throws IOException {
    return Long.parseLong(
            World.find(
                "VmRSS:\\s+(\\d+)", Files.readString(Path.of("/proc/" + process + "/status"))))
        * 1024
        / 1e6;
  }
}
