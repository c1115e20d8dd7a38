package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A note for Zeppelin's own interpreters gives the same headless as converted and in Zeppelin. */
class SparkNoteIT {
  private static final List<Map<String, String>> PARAGRAPHS =
      Stream.of(
              "%md # Squares",
              "%spark.conf\nmaster: local[1]\nzeppelin.spark.maxResult 50\nspark.mine = set",
              "%sh\ntest \"$(command -v python)\" = \"$CONDA_PREFIX/bin/python\" && echo activated",
              """
              %pyspark
              sqlc.range(3).createOrReplaceTempView('numbers')
              z.z.angularBind('sparkNote', os.path.basename('/a/b'))
              print(spark.conf.get('spark.mine'), z.angular('sparkNote'))
              """,
              "%sql select sum(id) * ${times=2} as total from numbers")
          .map(text -> Map.of("id", "p" + text.length(), "text", text, "status", "READY"))
          .toList();

  private static final List<String> RESULTS = List.of("activated\n", "set b\n", "total\n6\n");

  @Test
  void headlessAndConverted() throws Exception {
    Path folder = World.folder();
    Path environment = World.write(folder.resolve("packages/python.yml"), World.PYTHON_ONLY);
    Path old =
        World.write(
            folder.resolve("note.json"),
            "\uFEFF"
                + World.JSON.writeValueAsString(Map.of("name", "Old", "paragraphs", PARAGRAPHS)));
    assertThat(World.envspark(World.withSpark(), "run", old, "--env", environment).succeeds().out())
        .isEqualTo(String.join("", RESULTS));

    Path converted = folder.resolve("new.zpln");
    World.envspark(World.variables(), "convert", old, "-o", converted, "--env", environment)
        .succeeds();
    // A browser drops the byte-order mark when it reads the file for an import.
    try (Note note = new Note(Zeppelin.shared(), Files.readString(converted).substring(1))) {
      List<String> shown = new ArrayList<>();
      for (JsonNode paragraph :
          note.zeppelin.call("GET", "/notebook/" + note.id, "").path("paragraphs")) {
        if (paragraph.path("text").asText().startsWith("%envspark")) {
          shown.add(note.rerun(paragraph.path("id").asText(), Map.of()).succeeds().text());
        }
      }
      assertThat(shown).hasSize(5);
      for (int i = 0; i < RESULTS.size(); i++) {
        assertThat(shown.get(i + 2)).endsWith(RESULTS.get(i));
      }
      assertThat(note.ok("%envspark print(z.getInterpreterContext().getNoteId())"))
          .isEqualTo(note.id + "\n");
      Path marker = folder.resolve("started");
      assertThat(note.cancelAt(marker, "%envspark.sh echo 1 >" + marker + "; sleep 600").text())
          .contains("Cancelled");
    }
  }
}
