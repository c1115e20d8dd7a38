package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** {@code envspark pack} beside conda-pack, as whole processes. Needs GNU time. */
final class PackBenchmark {
  static final List<String> PACKAGES =
      List.of("python=3.13", "numpy", "pandas", "scikit-learn", "pyarrow");

  private final Benchmark.Samples samples = new Benchmark.Samples();
  private final Path folder = World.folder();
  private final Path archive = folder.resolve("env.tar.gz");
  private final Map<String, String> variables = World.variables();

  private PackBenchmark() throws IOException {
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString());
  }

  static Path condaPack() throws Exception {
    return World.prefix("python=3.13", "conda-pack=0.9.2").resolve("bin/conda-pack");
  }

  static void speed() throws Exception {
    PackBenchmark run = new PackBenchmark();
    Path prefix = World.prefix(PACKAGES.toArray(String[]::new));
    Path larger =
        World.prefix(Stream.concat(PACKAGES.stream(), Stream.of("tqdm")).toArray(String[]::new));
    for (int round = 0; round < Benchmark.ROUNDS; round++) {
      run.measure("conda-pack", condaPack(), "-p", prefix);
      run.measure("conda-pack -j 2", condaPack(), "-p", prefix, "-j", "2");
      run.cold("empty cache", prefix);
      run.measure("one more package", "bash", World.ENVSPARK, "pack", "-p", larger);
    }
    run.activation(larger);
    run.samples.print();
    run.samples.ratio("empty cache, against conda-pack", "conda-pack, s", "empty cache, s");
    run.samples.ratio(
        "empty cache, against conda-pack -j 2", "conda-pack -j 2, s", "empty cache, s");
    run.samples.ratio(
        "one more package, against conda-pack", "conda-pack, s", "one more package, s");
    run.samples.ratio("size, of conda-pack's", "empty cache, MB written", "conda-pack, MB written");
  }

  static void scale() throws Exception {
    PackBenchmark run = new PackBenchmark();
    Path prefix = World.prefix(PACKAGES.toArray(String[]::new));
    run.cold("the environment", prefix);
    for (int copy = 1; copy < 10; copy++) {
      Path target = Files.createDirectories(prefix.resolve("copy" + copy));
      Run.of(
              run.variables,
              "cp",
              "-al",
              prefix.resolve("lib"),
              prefix.resolve("include"),
              prefix.resolve("share"),
              prefix.resolve("ssl"),
              target)
          .succeeds();
      Run.of(run.variables, "find", target, "-type", "l", "-delete").succeeds();
    }
    run.cold("ten times its files and bytes", prefix);
    Path huge = World.prefix("zlib");
    Run.of(
            run.variables,
            "sh",
            "-c",
            "while cat \"$0\"/lib/*.so; do :; done | head -c 9000000000 > \"$1/huge\"",
            prefix,
            huge)
        .succeeds();
    run.cold("one 9 GB file", huge);
    assertThat(Run.of(run.variables, "tar", "-tvzf", run.archive).succeeds().out())
        .contains(" 9000000000 ");
    run.samples.print();
    run.samples.ratio(
        "time for ten times the files and bytes",
        "ten times its files and bytes, s",
        "the environment, s");
  }

  private void cold(String name, Path prefix) throws Exception {
    Run.of(variables, "rm", "-rf", variables.get("ENVSPARK_CACHE_DIR"));
    measure(name, "bash", World.ENVSPARK, "pack", "-p", prefix);
  }

  private void measure(String name, Object... command) throws Exception {
    Files.deleteIfExists(archive);
    Path memory = folder.resolve("memory");
    Object[] line =
        Stream.of(
                List.of("/usr/bin/time", "-f", "%M", "-o", memory),
                List.of(command),
                List.of("-q", "-o", archive))
            .flatMap(List::stream)
            .toArray();
    samples.add(name + ", s", Benchmark.seconds(() -> Run.of(variables, line).succeeds()));
    samples.add(name + ", MB written", Files.size(archive) / 1e6);
    samples.add(
        name + ", peak MB of memory",
        Long.parseLong(Files.readString(memory).strip()) * 1024 / 1e6);
  }

  private void activation(Path prefix) throws Exception {
    Path unpacked = World.folder();
    Run.of(variables, "tar", "-xzf", archive, "-C", unpacked).succeeds();
    for (Path root : List.of(prefix, unpacked)) {
      double total =
          Benchmark.seconds(
              () ->
                  Run.of(
                          Map.of(),
                          "/bin/bash",
                          "-c",
                          "for i in {1..100}; do \"$0\" -B -c pass; done",
                          root.resolve("bin/python"))
                      .succeeds());
      samples.add(
          root.equals(prefix)
              ? "Python's start in the prefix, ms"
              : "Python's start from the archive, ms",
          total * 10);
    }
  }
}
