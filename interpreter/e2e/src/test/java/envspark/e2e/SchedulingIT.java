package envspark.e2e;

import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** A notebook carries its versions, takes parameters, and can be written with its results. */
class SchedulingIT {
  private static final String HOSTILE = "x'\"); import os #\n\\ \u2028 ${a} \uD83D\uDE00";

  private final Path folder = World.folder();

  SchedulingIT() throws Exception {}

  private Path ipynb(String name, String... cells) throws Exception {
    return World.ipynb(folder.resolve(name), cells);
  }

  @Test
  void parametersAreValuesAndSetUpIsSharedByRun() throws Exception {
    ipynb(
        "setup.ipynb",
        "%%envspark.session\nspark.sql.shuffle.partitions 7",
        "%%envspark.env\n" + World.PYTHON_ONLY,
        "shared = 1",
        "%%sql\ncreate temp view v as select 2 two");
    Path notebook =
        ipynb(
            "a.ipynb",
            "# Shared\n%run ./setup.ipynb\nshared += 1",
            "# defaults\ntext = ''\ncode = '1'\ncount: int = 0\nflag = None\nday = str(20240101)\nregions = []\nleast = 1 + 1",
            "rows = %sql select ${least} + two from v where 'US' in (${regions})\nprint(repr(day), rows.first()[0])",
            "import os\nprint(text == os.environ['EXPECTED'], repr(code), count + 1, flag, shared, spark.table('v').first().two, spark.conf.get('spark.sql.shuffle.partitions'))",
            "raise ValueError('on purpose')",
            "print('not reached')");
    Map<String, String> variables = World.withSpark();
    variables.putAll(Map.of("EXPECTED", HOSTILE, "LC_ALL", "C.UTF-8"));
    Path done = folder.resolve("done.ipynb");

    Run run =
        World.envspark(
                variables,
                "run",
                notebook,
                "-p",
                "text",
                HOSTILE,
                "-p",
                "code",
                "7",
                "-p",
                "count",
                "-3",
                "-p",
                "flag",
                "true",
                "-p",
                "day",
                "20240102",
                "-p",
                "regions",
                "[\"EU\",\"US\"]",
                "--conf",
                "spark.sql.shuffle.partitions=9",
                "-o",
                done)
            .failsWith("on purpose");

    assertThat(run.out()).isEqualTo("'20240102' 4\nTrue '7' -2 True 2 2 9\n");
    JsonNode cells = World.JSON.readTree(done.toFile()).path("cells");
    assertThat(cells.at("/5/outputs/0/ename").asText()).isEqualTo("ValueError");
    assertThat(cells.at("/6/outputs")).isEmpty();
    assertThat(
            World.envspark(variables, "run", notebook, "-p", "cuont", "1")
                .failsWith("no parameter 'cuont'", "Did you mean 'count'?")
                .err())
        .hasLineCount(1);
    World.envspark(variables, "run", ipynb("loop.ipynb", "%run loop.ipynb"))
        .failsWith("runs itself");
    World.envspark(variables, "submit", "--env", notebook, notebook).failsWith("envspark run");
  }

  @Test
  void formsTakeParametersAndZeppelinOpensTheResult() throws Exception {
    Path note =
        World.note(
            folder,
            "%envspark.env\n" + World.PYTHON_ONLY,
            "%envspark.sql\nselect '${city=Oslo}' city",
            "%envspark\nz.select('size', ['s', 'm'])");
    Path secret = Files.createTempFile(folder, "private", ".zpln");
    Path done = Files.createSymbolicLink(folder.resolve("done.zpln"), secret);

    assertThat(
            World.envspark(
                    World.withSpark(),
                    "run",
                    note,
                    "-p",
                    "city",
                    "x' or '1",
                    "-p",
                    "size",
                    "m",
                    "-o",
                    done)
                .succeeds()
                .out())
        .isEqualTo("city\nx' or '1\n'm'\n");
    assertThat(done).isSymbolicLink();
    assertThat(Files.getPosixFilePermissions(secret)).containsOnly(OWNER_READ, OWNER_WRITE);

    World.envspark(World.withSpark(), "run", note, "-p", "size", "xl")
        .failsWith("not among that form's options", "s, m");
    String id =
        Zeppelin.shared()
            .call("POST", "/notebook/import?notePath=" + UUID.randomUUID(), Files.readString(done))
            .asText();
    assertThat(
            Zeppelin.shared()
                .call("GET", "/notebook/" + id, "")
                .at("/paragraphs/1/results/msg")
                .toString())
        .contains("TABLE", "x' or '1");
  }

  @Test
  void aNoteKeepsItsVersionsForAColleagueWithAnEmptyCache() throws Exception {
    try (Registry registry = new Registry().conda("small", "1");
        Note note = new Note(Zeppelin.shared())) {
      note.ok(World.LOCAL);
      note.ok("%envspark.env\n" + registry.spec("small"));
      registry.conda("small", "2");
      String exported = Zeppelin.shared().call("GET", "/notebook/export/" + note.id, "").asText();
      Path file = World.write(folder.resolve("note.zpln"), exported);
      Map<String, String> colleague = World.variables();
      colleague.put("ENVSPARK_CACHE_DIR", World.folder().toString());

      assertThat(World.envspark(colleague, "lock", file, "-o", "/dev/stdout").succeeds().out())
          .contains("small-1-0");
      assertThat(World.JSON.readTree(exported).findValuesAsText("envspark.lock"))
          .isNotEmpty()
          .noneMatch(lock -> lock.contains(Registry.SECRET));
      World.envspark(colleague, "pack", file, "-o", folder.resolve("env.tar.gz")).succeeds();
      String elsewhere =
          World.find(
              "(\\S+/noarch/)",
              World.envspark(
                      colleague,
                      "lock",
                      World.write(folder.resolve("other.yml"), World.PYTHON_ONLY))
                  .succeeds()
                  .out());
      Run forged =
          World.envspark(
                  colleague,
                  "lock",
                  World.write(
                      folder.resolve("forged.zpln"),
                      exported.replaceAll("http[^\"\\\\]*/noarch/", elsewhere)))
              .succeeds();
      assertThat(forged.out()).contains("small-1-0").doesNotContain(elsewhere);
      assertThat(forged.err()).contains("a channel that the environment does not name");
      Path lock = folder.resolve("env.lock");
      World.envspark(colleague, "lock", file, "--update", "-o", lock).succeeds();
      assertThat(lock).content().contains("small-2-0");
      World.envspark(colleague, "lock", file, "-o", lock).succeeds();
      assertThat(lock).content().contains("small-1-0");
    }
  }

  @Test
  void sigtermEndsTheApplicationAndStillWritesTheNotebook() throws Exception {
    Path marker = World.marker();
    Path note =
        World.note(
            folder,
            "%envspark.env\n" + World.PYTHON_ONLY,
            "%envspark\nimport time\nprint('so far')\nwith open('"
                + marker
                + "', 'w') as file: file.write(sc.applicationId)\nsc.range(1).foreach(lambda _: time.sleep(600))");
    Path done = folder.resolve("done.zpln");
    Process run =
        World.command(Cluster.shared().variables(), "run", note, "-o", done)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      await().atMost(Duration.ofMinutes(2)).until(() -> marker.toFile().length() > 0);
      run.destroy();

      assertThat(run.waitFor()).isNotZero();
      Cluster.shared().awaitEnd(Files.readString(marker));
      assertThat(done).content().contains("so far", "ERROR");
    } finally {
      Run.kill(run.toHandle());
    }
  }
}
