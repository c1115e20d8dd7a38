package envspark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JupyterNotebookTest {
  @Test
  void aCellThatStopsARunIsOnlyListedByAConversion(@TempDir Path folder) throws IOException {
    String json = "{\"cells\": [{\"cell_type\": \"code\", \"source\": \"%fs ls\"}]}";
    Notebook notebook = Notebook.read(Files.writeString(folder.resolve("a.ipynb"), json));

    assertThatThrownBy(notebook::steps).hasMessageStartingWith("Cell 1: %fs is not supported");
    assertThat(notebook.hasEnvCell()).isFalse();
    Conversion conversion = notebook.convert(Optional.empty());
    assertThat(conversion.remarks).singleElement().asString().startsWith("Cell 1: %fs");
    assertThat(conversion.text).contains("\n   \"source\": \"%fs ls\"\n");
  }
}
