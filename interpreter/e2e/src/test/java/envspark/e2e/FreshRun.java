package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.e2e.History.Kind;
import envspark.e2e.History.Step;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gets the right answers from one {@code envspark run}, in which nothing is ever edited, installed,
 * cancelled or restarted.
 *
 * <p>Each state of a history's files is written out beforehand, under module names of its own.
 * Where the history edits or installs, this run makes all its definitions again from the next
 * state's modules, which the process has never imported. Tables keep their names, so each holds
 * what fresh code gave at the time of each write.
 */
final class FreshRun {
  private record Observation(long seed, int step) {}

  private final Path folder = World.folder();
  private final List<String> paragraphs = new ArrayList<>();
  private final Map<Observation, Integer> positions = new HashMap<>();
  private final JsonNode results;

  FreshRun(List<History> histories) throws Exception {
    paragraphs.add(
        "%envspark.session\nspark.master local[1]\nspark.sql.shuffle.partitions 1\n"
            + "spark.sql.warehouse.dir "
            + folder.resolve("warehouse"));
    paragraphs.add("%envspark.env(code=" + folder.resolve("code") + ")\n" + World.PYTHON_ONLY);
    for (History history : histories) {
      add(history);
    }
    Path done = folder.resolve("done.zpln");
    Path note = World.note(folder, paragraphs.toArray(String[]::new));
    Run run = World.envspark(World.withSpark(), "run", note, "-o", done);
    assertThat(run.exit()).as("exit status of the fresh run, after:%n%s", run.err()).isZero();
    results = World.JSON.readTree(done.toFile()).path("paragraphs");
  }

  Note.Result result(History history, int step) {
    return new Note.Result(results.get(positions.get(new Observation(history.seed(), step))));
  }

  private void add(History history) throws IOException {
    Map<String, String> files = new HashMap<>(history.files());
    List<String> definitions = new ArrayList<>();
    String suffix = "";
    boolean changed = true;
    for (int i = 0; i < history.steps().size(); i++) {
      Step step = history.steps().get(i);
      switch (step.kind()) {
        case LIVE_ONLY, CANCEL -> {}
        case RESTART -> definitions.clear();
        case EDIT, INSTALL, INSTALL_LOADED -> {
          files.putAll(step.files());
          changed = true;
        }
        case DEFINE, WRITE, FRESH_ONLY, OBSERVE -> {
          if (changed) {
            suffix = history.seed() + "_" + i;
            begin(files, definitions, suffix);
            changed = false;
          }
          if (step.kind() == Kind.DEFINE) {
            definitions.add(step.text());
          }
          positions.put(new Observation(history.seed(), i), paragraphs.size());
          paragraphs.add(step.text().replace("$", suffix));
        }
      }
    }
  }

  private void begin(Map<String, String> files, List<String> definitions, String suffix)
      throws IOException {
    for (Map.Entry<String, String> file : files.entrySet()) {
      World.write(
          folder.resolve("code").resolve(file.getKey().replace("$", suffix)),
          file.getValue().replace("$", suffix));
    }
    // A plan that an earlier state has cached must not answer for this one.
    paragraphs.add(History.python("spark.catalog.clearCache()"));
    definitions.forEach(text -> paragraphs.add(text.replace("$", suffix)));
  }
}
