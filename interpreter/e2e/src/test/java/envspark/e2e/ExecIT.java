package envspark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How {@code envspark exec} starts a command. No test here starts Spark. */
class ExecIT {
  private static final Once<Path> SHARED = new Once<>();

  /** Asks for Spark as the hooks do, and prints the answer. */
  private static final String ASK_FOR_SPARK =
      """
      { echo '{"client": "PYSPARK", "pid": '$$', "folder": "/", "answer": "'$0'"}'
        until [ -e "$0" ]; do sleep 0.1; done; } | "$ENVSPARK_PROGRAM/attach"; cat "$0"
      """;

  /** With these variables a call succeeds only if it needs no JVM. */
  private static Map<String, String> withoutJava(Map<String, String> variables) {
    Map<String, String> broken = new HashMap<>(variables);
    broken.put("ENVSPARK_JAVA_HOME", "/none");
    return broken;
  }

  private static ProcessBuilder exec(
      Map<String, String> variables, List<?> flags, Object... command) {
    return World.command(
        variables,
        Stream.of(List.of("exec"), flags, List.of("--"), List.of(command))
            .flatMap(List::stream)
            .toArray());
  }

  /** The flags of an environment that has been called once. */
  private static List<?> shared() throws Exception {
    return List.of(
        "--env",
        SHARED.get(
            "file",
            () -> {
              Path file = World.write(World.folder().resolve("environment.yml"), World.PYTHON_ONLY);
              Run.of(exec(World.withSpark(), List.of("--env", file), "true")).succeeds();
              return file;
            }));
  }

  private static ProcessBuilder cached(Object... command) throws Exception {
    return exec(withoutJava(World.withSpark()), shared(), command);
  }

  /** A shell script in which {@code envspark} is the command. */
  private static Run shell(Map<String, String> variables, String script, Object argument)
      throws Exception {
    String whole = "envspark() { bash \"$0\" \"$@\"; }\n" + script;
    return Run.of(
        Run.builder(variables, "bash", "-c", whole, World.ENVSPARK, argument)
            .directory(World.folder().toFile()));
  }

  @Test
  void theCommandGetsTheProcessItsStreamsAndItsStatus() throws Exception {
    Process process =
        cached("python", "-c", "import os, pyspark; print(os.getpid(), input()); exit(42)").start();
    process.getOutputStream().write("typed\n".getBytes(UTF_8));
    process.getOutputStream().close();

    assertThat(process.getInputStream()).hasContent(process.pid() + " typed");
    assertThat(process.getErrorStream()).isEmpty();
    assertThat(process.waitFor()).isEqualTo(42);
  }

  @Test
  void aSignalReachesTheCommand() throws Exception {
    Process process =
        cached("sh", "-c", "trap 'exit 7' TERM; echo; while :; do sleep 0.1; done").start();
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    process.toHandle().destroy();

    assertThat(process.waitFor()).isEqualTo(7);
  }

  @Test
  void theCommandInheritsWhatItWouldWithoutEnvspark() throws Exception {
    String script =
        """
        trap '' INT HUP; exec 7</dev/null; export home=a java=b name=c SHELLOPTS
        look='grep -E "^Sig(Ign|Blk)" /proc/self/status; ls /proc/self/fd
          env | grep -E "^(home|java|name|SHELLOPTS|_envspark.*)=" | sort'
        sh -c "$look" > plain; envspark exec --env "$1" -- sh -c "$look" | diff plain -
        """;

    shell(withoutJava(World.withSpark()), script, shared().get(1)).succeeds();
  }

  @Test
  void otherFoldersOtherPathsAndNestedCallsNeedNoJvm() throws Exception {
    String script =
        """
        export PATH=/editor:$PATH PYTHONPATH=/helpers
        envspark exec --env "$1" -- env | sort > once
        envspark exec --env "$1" -- bash "$0" exec --env "$1" -- env | sort | diff once - && cat once
        """;

    assertThat(shell(withoutJava(World.withSpark()), script, shared().get(1)).succeeds().out())
        .containsPattern("(?m)^PATH=[^:]*/prefix/bin:/editor:")
        .containsPattern("(?m)^PYTHONPATH=.*:/helpers$");
  }

  @Test
  void aCommandThatCannotRunHasTheShellsStatus() throws Exception {
    assertThat(Run.of(cached("pyhton")).failsWith("'pyhton' is not in the environment").exit())
        .isEqualTo(127);
    assertThat(Run.of(cached(shared().get(1))).failsWith("is not executable").exit())
        .isEqualTo(126);
  }

  @Test
  void badInputIsRefusedAsBySubmit() throws Exception {
    Map<String, String> variables = World.withSpark();
    Object file = shared().get(1);

    Run.of(exec(variables, List.of(), "true")).failsWith("Name one environment");
    Run.of(exec(variables, List.of("--env", file, "--conf", "a"), "true"))
        .failsWith("--conf a has no value");
    Run.of(exec(variables, List.of("--env", file, "-c", "spark.master=k8s://example.org"), "true"))
        .failsWith("only to YARN");
    World.envspark(variables, "exec", "--env", file, "python", "-c", "1").failsWith("then --");
  }

  @Test
  void editsAreFollowedInAFolderWithAnOddName() throws Exception {
    // The shell spells the folder's name, so that this JVM's own locale does not matter.
    String script =
        """
        set -e
        folder=$(printf 'caf\\303\\251 "it%ss" $HOME *' "'"); mkdir "$folder"; cd "$folder"
        cp "$1" e.yml; mkdir pkg; echo 'print("first")' > pkg/__init__.py
        run() {
          envspark exec --env e.yml --lock e.lock --code pkg --conf spark.executor.memroy=1g -- \\
            python -IBc 'import os, sys; sys.path += os.environ["PYTHONPATH"].split(":"); import pkg; print(input())'
        }
        quick() { ENVSPARK_JAVA_HOME=/none run <<< quick || echo stale; }
        run <<< typed
        echo 'print("second")' > pkg/__init__.py; touch e.yml; quick
        cp e.lock kept; echo '# edited' >> e.lock; quick
        cp kept e.lock; quick
        echo 'dependencies: [' > e.yml; run
        """;
    Run run = shell(World.withSpark(), script, shared().get(1));

    assertThat(run.out().lines())
        .containsExactly("first", "typed", "second", "quick", "stale", "second", "quick");
    run.failsWith("Did you mean 'spark.executor.memory'?", "e.yml, line");
  }

  /** Makes the archive of an environment that has one program, which prints the {@code word}. */
  private static void writeArchive(Path archive, String word) throws Exception {
    Path prefix = World.folder();
    World.write(prefix.resolve("conda-meta/history"), "");
    World.write(prefix.resolve("bin/hello"), "#!/bin/sh\necho " + word)
        .toFile()
        .setExecutable(true);
    Run.of(World.variables(), "tar", "-czf", archive, "-C", prefix, ".").succeeds();
  }

  @Test
  void pruningSparesARunningCommandAndIsMadeGoodAfterwards() throws Exception {
    Path cache = World.folder();
    Path archive = World.folder().resolve("environment.tar.gz");
    writeArchive(archive, "one");
    Map<String, String> variables = World.withSpark();
    variables.put("ENVSPARK_CACHE_DIR", cache.toString());
    List<?> flags = List.of("--env-archive", archive);
    Object[] prune = {"cache", "prune", "--max-size", "1"};

    List<Process> together = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      together.add(exec(variables, flags, "hello").start());
    }
    for (Process process : together) {
      assertThat(process.getInputStream()).hasContent("one");
      assertThat(process.waitFor()).isZero();
    }
    try (Stream<Path> files = Files.walk(cache)) {
      assertThat(files).as("nothing is packed").noneMatch(file -> file.toString().endsWith(".gz"));
    }

    String script = "echo; read go; hello; " + ASK_FOR_SPARK;
    Process running =
        exec(
                withoutJava(variables),
                flags,
                "sh",
                "-c",
                "unset ENVSPARK_JAVA_HOME; " + script,
                World.marker())
            .start();
    assertThat(running.getInputStream().read()).isEqualTo('\n');
    World.envspark(variables, prune).succeeds();
    writeArchive(archive, "two");
    running.getOutputStream().close();
    assertThat(new String(running.getInputStream().readAllBytes(), UTF_8))
        .startsWith("one\n")
        .contains(archive + " has changed since this program started", "Restart the program");
    assertThat(running.waitFor()).isZero();

    assertThat(Run.of(exec(variables, flags, "hello")).succeeds().out()).isEqualTo("two\n");
    World.envspark(variables, prune).succeeds();
    assertThat(cache.resolve("envs")).isEmptyDirectory();
    assertThat(cache.resolve("programs")).isEmptyDirectory();
    assertThat(Run.of(exec(variables, flags, "hello")).succeeds().out()).isEqualTo("two\n");
  }
}
