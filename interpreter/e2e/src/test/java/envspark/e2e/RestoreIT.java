package envspark.e2e;

import static envspark.e2e.World.ENV;
import static envspark.e2e.World.LOCAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A note after Zeppelin has restarted its interpreter, imported it, or moved it to the trash. */
class RestoreIT {
  private static final String TOKYO = "%envspark.session\nspark.sql.session.timeZone Asia/Tokyo";
  private static final String DAY = "%envspark.sql\nselect date(timestamp_seconds(72000)) day";

  @Test
  void theParagraphsAboveAreRestored() throws Exception {
    try (Note note = new Note(Zeppelin.shared())) {
      note.ok(LOCAL);
      String env = note.add(ENV);
      note.rerun(env, Map.of()).succeeds();
      note.ok(TOKYO);
      String day = note.add(DAY);
      note.add("%envspark.session\nspark.sql.session.timeZone UTC");
      note.restartInterpreter();
      Note.Result result = note.rerun(day, Map.of()).succeeds();
      assertThat(result.of("TABLE")).containsExactly("day\n1970-01-02\n");
      assertThat(result.text())
          .contains(
              "restored from a session paragraph above: spark.sql.session.timeZone", "local[1]");
    }
  }

  @Test
  void anImportedNoteGetsItsSavedVersionsAndRunsNothingInTheTrash() throws Exception {
    try (Registry registry = new Registry().conda("small", "1").conda("more", "1");
        Note original = new Note(Zeppelin.shared())) {
      String spec =
          registry.spec("python=" + World.PYTHON + ", small").replace("nodefaults", "conda-forge");
      original.add(LOCAL);
      String env = original.add("%envspark.env\n" + spec);
      String version =
          original.add(
              "%envspark\nimport sys\nprint('small', open(sys.prefix + '/share/small').read())");
      original.add(TOKYO);
      String day = original.add(DAY);
      String hash =
          World.find("environment \\w{12}", original.rerun(env, Map.of()).succeeds().text());
      String exported =
          Zeppelin.shared().call("GET", "/notebook/export/" + original.id, "").asText();
      original.restartInterpreter();
      // From here on the cache has another answer for this spec, as a colleague's would.
      registry.conda("small", "2");
      Path file = World.write(World.folder().resolve("environment.yml"), spec);
      assertThat(
              World.envspark(World.variables(), "lock", file, "--update", "-o", file + ".lock")
                  .succeeds()
                  .err())
          .contains("small 1 -> 2");

      try (Note note = new Note(Zeppelin.shared(), exported);
          Page page = new Page(note)) {
        assertThat(note.rerun(version, Map.of()).succeeds().text())
            .contains("small 1", "restored from the env paragraph above");

        Path marker = World.marker();
        note.start("%envspark\nopen('" + marker + "', 'w').close()\nimport time\ntime.sleep(600)");
        await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(marker));
        List<String> queued = List.of(note.start(DAY), note.start(ENV));
        page.send("MOVE_NOTE_TO_TRASH", Map.of("id", note.id));
        assertThat(queued)
            .allSatisfy(
                paragraph ->
                    assertThat(note.result(paragraph).text())
                        .contains("in the trash")
                        .doesNotContain("environment"));

        page.send("RESTORE_NOTE", Map.of("id", note.id));
        await()
            .until(
                () ->
                    !note.zeppelin
                        .call("GET", "/notebook/" + note.id, "")
                        .path("path")
                        .asText()
                        .contains("~Trash"));
        note.edit(env, "%envspark.env\n" + spec.replace("small", "small, more"));
        assertThat(note.rerun(version, Map.of()).succeeds().text())
            .contains("small 1", "the environment has been edited")
            .doesNotContain("restored from the env paragraph");

        note.edit(env, "%envspark.env\n" + spec);
        note.restartInterpreter();
        assertThat(note.rerun(env, Map.of()).succeeds().text())
            .contains(hash, "restored from a session paragraph above: spark.master")
            .doesNotContain("solved again");
        assertThat(note.rerun(day, Map.of()).succeeds().text())
            .contains(
                "restored from a session paragraph above: spark.sql.session.timeZone",
                "local[1]",
                "1970-01-02");
      }
    }
  }

  @Test
  void aDeletedParagraphsSettingsEndAtARestart() throws Exception {
    try (Note note = new Note(Zeppelin.shared())) {
      note.ok(LOCAL + "\nspark.sql.session.timeZone UTC");
      String tokyo = note.add(TOKYO);
      note.rerun(tokyo, Map.of()).succeeds();
      note.ok(ENV);
      note.delete(tokyo);
      assertThat(note.ok("%envspark.session\nrestart"))
          .contains("deleted cells: spark.sql.session.timeZone");
      assertThat(note.run(DAY).of("TABLE")).containsExactly("day\n1970-01-01\n");
    }
  }
}
