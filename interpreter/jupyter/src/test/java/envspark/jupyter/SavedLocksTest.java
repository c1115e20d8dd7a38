package envspark.jupyter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SavedLocksTest {
  @TempDir Path folder;

  private static JsonNode cell(String id, String text, String lock) {
    return Json.of(
        Map.of(
            "cell_type",
            "code",
            "id",
            id,
            "source",
            text,
            "outputs",
            List.of(Map.of("metadata", Map.of("envspark.lock", lock)))));
  }

  private Path save(String name, JsonNode... cells) throws IOException {
    return Files.writeString(folder.resolve(name), Json.of(Map.of("cells", cells)).toString());
  }

  private SavedLocks inLab() {
    return new SavedLocks(folder, Optional.of("work/a.ipynb"), List.of());
  }

  private SavedLocks under(Path... arguments) {
    return new SavedLocks(folder, Optional.empty(), List.of(arguments));
  }

  @Test
  void aCellIsFoundByItsIdAndElseByItsText() throws Exception {
    save("a.ipynb", cell("a", "env", "1"), cell("b", "env", "2"), cell("c", "other", "3"));
    save("a-Copy1.ipynb", cell("a", "env", "4"));

    assertThat(inLab().of("edited", "a")).isEqualTo("1");
    assertThat(inLab().of("other", "b")).isEqualTo("2");
    assertThat(inLab().of("other\n", "pasted")).isEqualTo("3");
    assertThat(inLab().of("edited", "pasted")).isEmpty();
  }

  @Test
  void aCellThatIsNotInTheFileYetGetsTheNotebooksOnlyLock() throws Exception {
    save("a.ipynb", cell("a", "env", "1"), cell("b", "cleared", ""));

    assertThat(inLab().of("edited", "pasted")).isEqualTo("1");
    assertThat(inLab().of("cleared", "b")).isEmpty();
  }

  @Test
  void aRenamedNotebookIsFoundInTheFolder() throws Exception {
    save("renamed.ipynb", cell("a", "env", "1"));
    save("other.ipynb", cell("b", "edited", "2"));
    Files.writeString(folder.resolve("cut.ipynb"), "{");

    assertThat(inLab().of("edited", "a")).isEqualTo("1");
  }

  @Test
  void anUnsavedUpdateGoesBeforeTheFileButNotBeforeALockFromElsewhere() throws Exception {
    save("a.ipynb", cell("a", "env", "1"));
    SavedLocks locks = inLab();
    assertThat(locks.of("update", "a")).isEqualTo("1");
    locks.remember("update", "a", "2");
    assertThat(locks.of("edited", "a")).isEqualTo("2");

    save("a.ipynb", cell("a", "env", "pulled"));
    assertThat(locks.of("env", "a")).isEqualTo("pulled");
  }

  @Test
  void copiesThatDisagreeAreToldApartByTheCommandLineOrElseRefused() throws Exception {
    Path first = save("a.ipynb", cell("a", "env", "1"));
    Files.writeString(
        folder.resolve("out.ipynb"),
        Json.of(
                Map.of(
                    "metadata", Map.of("papermill", Map.of()),
                    "cells", List.of(cell("a", "env", "0"))))
            .toString());
    assertThat(under().of("env", "")).isEqualTo("1");

    Path second = save("b.ipynb", cell("a", "env", "2"));
    assertThat(under(first, folder.resolve("new.ipynb")).of("env", "")).isEqualTo("1");
    assertThat(under(second).of("env", "")).isEqualTo("2");
    assertThatThrownBy(() -> under().of("env", ""))
        .hasMessageContainingAll("a.ipynb and b.ipynb", "update=true");
  }

  @Test
  void aNotebookThatIsRunKeepsItsOwnLockAndElseGetsTheCallers() throws Exception {
    save("setup.ipynb", cell("a", "%%envspark.env\na", "own"), cell("b", "%%envspark.env\nb", ""));

    assertThat(
            Ipynb.cellsOf(
                CellReader.of(PlainLanguage.PYTHON),
                "%run setup.ipynb",
                "",
                "caller's",
                folder,
                notice -> {}))
        .extracting(Cell::lock)
        .containsExactly("own", "caller's");
  }
}
