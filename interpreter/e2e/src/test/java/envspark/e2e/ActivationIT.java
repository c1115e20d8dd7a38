package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The same commands give the same results in an activated prefix and in its unpacked archive, where
 * nothing has activated it, the prefix is hidden, and the user is not the one who packed.
 */
// The last class starts at once too, and this one has work while the others wait for the cluster.
@Order(Integer.MAX_VALUE)
class ActivationIT {
  /**
   * Those that would wait, draw, or start a server whatever their arguments, and two that fail even
   * in the prefix.
   */
  private static final String NOT_HARMLESS =
      "idle.*|wish.*|(sim_|uu|gss-|s)(server|client)|kadmind|kpropd|krb5kdc|nghttp[dx]|.*-c[89]9";

  private static final String LIBRARY = "int answer(void) { return 42; }";
  private static final String PROGRAM =
      "#include <stdio.h>\nint answer(void);\nint main(void) { printf(\"%d\\n\", answer()); }";

  private static Path root;
  private static Pair tools;

  /** An environment as conda has it, and as a node has it. */
  private record Pair(Path prefix, Path unpacked, Map<String, String> activated, Run pack) {
    static Pair of(Path prefix) throws Exception {
      Path archive = World.folder().resolve("env.tar.gz");
      Run pack =
          World.envspark(
                  World.variables(), "pack", "-p", prefix, "-o", archive, "-d", "./environment")
              .succeeds();
      Path unpacked = Files.createDirectory(root.resolve(prefix.getFileName() + "-unpacked"));
      Run.of(Map.of(), "tar", "-xzf", archive, "-C", unpacked).succeeds();
      Map<String, String> activated = new HashMap<>();
      Map<String, String> plain =
          Map.of("PATH", "/usr/bin:/bin", "HOME", World.folder().toString());
      for (String pair :
          Run.of(plain, World.condaTool(), "run", "-p", prefix, "/usr/bin/env", "-0")
              .succeeds()
              .out()
              .split("\0", -1)) {
        if (pair.indexOf('=') > 0 && !pair.startsWith("HOME=")) {
          activated.put(
              pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
        }
      }
      return new Pair(prefix, unpacked, activated, pack);
    }

    /** Runs a script, which gets the environment's folder as $1, as nobody and with no network. */
    String run(boolean packed, String script) throws Exception {
      Path work = Files.createTempDirectory(root, "work");
      Files.setPosixFilePermissions(work, PosixFilePermissions.fromString("rwxrwxrwx"));
      Map<String, String> variables =
          new HashMap<>(packed ? Map.of("PATH", "/usr/bin:/bin") : activated);
      variables.put("HOME", work.toString());
      Path folder = packed ? unpacked : prefix;
      ProcessBuilder command =
          Run.builder(
              variables,
              "/bin/bash",
              World.resource("hide.sh"),
              packed ? prefix : unpacked,
              "/etc/ssl",
              "/usr/share/zoneinfo",
              "/usr/lib/R",
              "--",
              "/usr/bin/unshare",
              "--net",
              "/usr/bin/setpriv",
              "--reuid=65534",
              "--regid=65534",
              "--clear-groups",
              "/bin/bash",
              "-c",
              "exec 2>&1 </dev/null\n" + script,
              "bash",
              folder);
      return Run.of(command.directory(work.toFile()))
          .out()
          .replace(folder.toString(), "PREFIX")
          .replace(work.toString(), "WORK");
    }

    AbstractStringAssert<?> assertSame(String script) throws Exception {
      return assertThat(run(true, script)).isEqualTo(run(false, script));
    }

    void assertEveryProgramIsTheSame() throws Exception {
      List<String> names;
      try (Stream<Path> files = Files.list(prefix.resolve("bin"))) {
        names =
            files
                .filter(Files::isExecutable)
                .map(file -> file.getFileName().toString())
                .filter(name -> !name.matches(NOT_HARMLESS))
                .sorted()
                .toList();
      }
      assertThat(names).hasSizeGreaterThan(50);
      String script =
          "for name in '"
              + String.join("' '", names)
              + "'; do echo \"== $name\"; /usr/bin/timeout 20 \"$1/bin/$name\" --version; echo \"exit $?\"; done";
      // A compiled program that prints a built-in path prints the one that leads to the archive.
      // A shell script is run by eval, so its trace is one level deeper.
      assertThat(
              run(true, script)
                  .replace("/proc/self/fd/871", "PREFIX")
                  .replace("\n++ ", "\n+ ")
                  .split("(?m)^== ", -1))
          .containsExactly(run(false, script).split("(?m)^== ", -1));
    }
  }

  @BeforeAll
  static void build() throws Exception {
    World.systemPart("[ $(id -u) = 0 ] && command -v setpriv && command -v cc");
    root = Files.createTempDirectory("envspark-open");
    World.closeAtEnd(() -> Run.of(Map.of(), "rm", "-rf", root));
    Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwxr-xr-x"));
    Path prefix =
        World.newPrefix(root.resolve("tools"), "python=3.13", "pip", "gawk", "curl", "make");
    compile(prefix, "bin/compiled");
    World.write(
        prefix.resolve("share/kernel.json"),
        "[\"" + prefix + "/bin/python\", \"-c\", \"import sys; print(sys.prefix)\"]");
    World.write(
        prefix.resolve("lib/python3.13/site-packages/model.py"), "DATA = '" + prefix + "/share'");
    World.write(prefix.resolve("lib/python3.13/site-packages/sitecustomize.py"), "WHOSE = 'mine'");
    tools = Pair.of(prefix);
  }

  private static void compile(Path prefix, String program) throws Exception {
    Path folder = World.folder();
    Files.createDirectories(prefix.resolve(program).getParent());
    Run.of(
            World.variables(),
            "cc",
            "-shared",
            "-fPIC",
            "-o",
            prefix.resolve("lib/libanswer.so"),
            World.write(folder.resolve("a.c"), LIBRARY))
        .succeeds();
    Run.of(
            World.variables(),
            "cc",
            "-o",
            prefix.resolve(program),
            World.write(folder.resolve("b.c"), PROGRAM),
            "-L" + prefix + "/lib",
            "-lanswer",
            "-Wl,-rpath,/nowhere:" + prefix + "/lib")
        .succeeds();
  }

  @Test
  void everyProgramOfAPythonEnvironmentWithTools() throws Exception {
    tools.assertEveryProgramIsTheSame();
  }

  @Test
  void everyProgramOfAnREnvironment() throws Exception {
    Pair r = Pair.of(World.newPrefix(root.resolve("r"), "r-base=4.5", "gawk"));
    r.assertEveryProgramIsTheSame();
    r.assertSame(
            """
        "$1/bin/Rscript" -e 'system("sh -c \\"gawk -l ordchr \\x27BEGIN { print chr(65) }\\x27\\"")'
        """)
        .isEqualTo("A\n");
  }

  @Test
  void childrenFindTheirFilesAtAnyDepth() throws Exception {
    tools
        .assertSame(
            """
        "$1/bin/gawk" -l ordchr 'BEGIN { print ord("A") }'
        "$1/bin/compiled"
        "$1/bin/python" - <<'END'
        import json, os, subprocess, sys
        inner = "gawk -l ordchr 'BEGIN { system(\\"compiled\\"); print ord(\\"B\\") }'"
        subprocess.run(["sh", "-c", inner])
        subprocess.run([sys.prefix + "/bin/gawk", "-l", "ordchr", "BEGIN { print chr(67) }"], env={})
        subprocess.run(json.load(open(sys.prefix + "/share/kernel.json")))
        END
        """)
        .isEqualTo("65\n42\n42\n66\nC\nPREFIX\n");
  }

  @Test
  void aVenvHasTlsRootsAndTheEnvironmentsOwnCustomizationRuns() throws Exception {
    tools
        .assertSame(
            """
        "$1/bin/python" -c 'import sitecustomize; print(sitecustomize.WHOSE)'
        for how in --symlinks --copies; do
          "$1/bin/python" -m venv --without-pip $how venv$how
          venv$how/bin/python -c 'import ssl, sys; print(len(ssl.create_default_context().get_ca_certs()) > 50, sys.prefix)'
        done
        """)
        .isEqualTo("mine\nTrue WORK/venv--symlinks\nTrue WORK/venv--copies\n");
  }

  @Test
  void whatPythonSavesNamesARealFolder() throws Exception {
    tools
        .assertSame(
            """
        "$1/bin/python" -c 'import model, os, pickle, sysconfig, zoneinfo
        print(pickle.loads(pickle.dumps(model.DATA)), sysconfig.get_config_var("LIBDIR"), zoneinfo.TZPATH[0])
        print([name for name, value in os.environ.items() if "/proc/self" in value])'
        """)
        .isEqualTo("PREFIX/share PREFIX/lib PREFIX/share/zoneinfo\n[]\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.10", "3.11", "3.13", "3.14"})
  void aNodesPythonHomeIsIgnored(String version) throws Exception {
    Path archive = World.folder().resolve("env.tar");
    World.envspark(
            World.variables(), "pack", "-p", World.prefix("python=" + version), "-o", archive)
        .succeeds();
    Path unpacked = World.folder();
    Run.of(Map.of(), "tar", "-xf", archive, "-C", unpacked).succeeds();
    assertThat(
            Run.of(
                    Map.of("PYTHONHOME", "/usr"),
                    unpacked.resolve("bin/python"),
                    "-c",
                    "import sys; print(sys.prefix)")
                .succeeds()
                .out())
        .isEqualTo(unpacked + "\n");
  }

  @Test
  void underAShortPrefixAnRpathIsRelocatedAndWhatCannotBeIsNamed() throws Exception {
    Path prefix = Path.of("/tmp/" + UUID.randomUUID().toString().substring(0, 5));
    World.closeAtEnd(() -> Run.of(Map.of(), "rm", "-rf", prefix));
    World.newPrefix(prefix, "zlib");
    compile(prefix, "lib/python3.13/site-packages/built/extension");
    Run.of(
            World.variables(),
            "cc",
            "-o",
            prefix.resolve("lib/fixed"),
            World.write(
                World.folder().resolve("c.c"),
                "#include <stdio.h>\nint main(void) { puts(\"" + prefix + "/share\"); }"))
        .succeeds();
    World.write(prefix.resolve("share/index.db"), "\0" + prefix + "/share\0");

    Pair pair = Pair.of(prefix);

    pair.assertSame("\"$1/lib/python3.13/site-packages/built/extension\"").isEqualTo("42\n");
    assertThat(pair.pack.err()).contains("cannot be rewritten", ": lib/fixed, share/index.db. ");
    assertThat(tools.pack.err()).doesNotContain("cannot be rewritten");
  }
}
