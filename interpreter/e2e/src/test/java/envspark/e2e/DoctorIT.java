package envspark.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the doctor finds wrong. {@link SiteIT} has it pass a healthy cluster. */
class DoctorIT {
  @Test
  void eachFindingHasItsRemedy() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("ENVSPARK_CONDA", "/no/such/tool");

    Run run =
        World.envspark(
                variables,
                "doctor",
                "--conf",
                "spark.yarn.queue=nope",
                "--conf",
                "spark.envspark.store=/tmp")
            .failsWith("3 problems");

    assertThat(run.out())
        .contains(
            "Install micromamba",
            "There is no queue nope",
            "spark.yarn.queue",
            "can be written by other users")
        .containsPattern("ok +internals +(\\d\\d) of \\1 capabilities")
        .containsPattern("ok +credentials")
        .containsPattern("ok +Java +17");
  }

  @Test
  void anEnvironmentThatCannotRunOnTheNodesSaysSoAtItsFirstJob() throws Exception {
    Path prefix = World.newPrefix(World.folder().resolve("prefix"), "python=" + World.PYTHON);
    // On the nodes it starts a binary that was built for a glibc that they lack.
    Path newer = prefix.resolve("bin/newer");
    Files.writeString(
        newer,
        Files.readString(prefix.resolve("bin/python" + World.PYTHON), ISO_8859_1)
            .replace("GLIBC_2.17", "GLIBC_9.17"),
        ISO_8859_1);
    Files.delete(prefix.resolve("bin/python"));
    Path python =
        World.write(
            prefix.resolve("bin/python"),
            "#!/bin/sh\n[ -z \"$CONTAINER_ID\" ] || exec \"${0%/*}/newer\" \"$@\"\nexec \"${0%/*}/python"
                + World.PYTHON
                + "\" \"$@\"\n");
    assertThat(List.of(newer, python)).allMatch(file -> file.toFile().setExecutable(true));
    try (Note note = new Note(Zeppelin.shared())) {
      note.ok("%envspark.env(prefix=" + prefix + ")");

      assertThat(note.fails("%envspark\nsc.range(1).count()"))
          .contains("Python does not run on the nodes", "GLIBC_9.17", "glibc=2.");
      assertThat(note.fails("%envspark.session\ndoctor"))
          .containsPattern("ok +pyspark +(\\d\\d) of \\1 capabilities")
          .containsPattern("PROBLEM +executors +The environment's Python does not run");
    }
  }

  @Test
  void aSpecIsSolvedForTheNodesGlibc() throws Exception {
    Path spec =
        World.write(
            World.folder().resolve("environment.yml"),
            "channels: [conda-forge]\ndependencies: [zstd, '__glibc>=2.20']");

    World.envspark(World.variables(), "lock", spec, "--glibc", "2.17").failsWith("__glibc");
    World.envspark(World.variables(), "lock", spec, "--glibc", "2.28").succeeds();
  }
}
