package envspark.driver.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordsTest {
  @TempDir java.nio.file.Path warehouse;
  private Records records;
  private Path table;

  @BeforeEach
  void open() throws IOException {
    SharedFiles files = new SharedFiles(new Configuration(false));
    records = new Records(files, new Path(warehouse.toUri()), "ada");
    table = Records.file(records.tables("db"), "sales");
  }

  private static JsonNode line(String name) {
    return new ObjectMapper().createObjectNode().put("name", name);
  }

  private static java.nio.file.Path local(Path path) {
    return java.nio.file.Path.of(path.toUri());
  }

  @Test
  void whatIsWrittenIsReadBackWithANewRevisionEachTime() throws Exception {
    assertThat(records.read(table, true)).isEmpty();
    List<JsonNode> lines = List.of(line("sales"), line("two\nlines, caf\u00e9"));

    records.write(table, lines);
    List<JsonNode> first = records.read(table, true);
    records.write(table, lines);

    assertThat(first)
        .map(read -> read.get("name").asText())
        .containsExactly("sales", "two\nlines, caf\u00e9");
    assertThat(records.read(table, false))
        .singleElement()
        .extracting(read -> read.get("revision"))
        .isNotNull()
        .isNotEqualTo(first.get(0).get("revision"));
    assertThat(records.files.names(table.getParent())).containsExactly("sales.json");
  }

  @Test
  void anyTextIsANameThatStaysInItsFolder() throws Exception {
    List<String> names = List.of("%2E", "*", "../up", ".hidden", "a b+c", "hdfs://example.org/x");
    for (String name : names) {
      records.write(Records.file(records.tables(".."), name), List.of(line(name)));
    }
    records.files.createEmpty(new Path(records.tables(".."), ".draft.json"));

    assertThat(records.names(records.tables(".."))).isEqualTo(names);
    assertThat(records.files.names(records.folder)).containsExactly("tables");
  }

  @Test
  void noTwoTablesShareALock() throws Exception {
    assertThat(
            List.of(
                records.writeLock("a.b", "c"),
                records.writeLock("a", "b.c"),
                records.writeLock("a", "b.new"),
                records.unfinishedMark("a", "b")))
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @CsvSource({
    "'', is damaged. Delete it",
    "'{\"format\": 1', is damaged. Delete it",
    "'{\"name\": \"sales\"}', is damaged. Delete it",
    "'{\"format\": 2}', was written by a newer envspark"
  })
  void anUnreadableFileIsNamed(String content, String message) throws Exception {
    records.files.createEmpty(table);
    Files.writeString(local(table), content);

    assertThatThrownBy(() -> records.read(table, true))
        .hasMessageContaining("sales.json " + message);
  }

  @Test
  void theFirstLockMakesAFolderThatOnlyTheUserCanEnter() throws Exception {
    records.lock(records.catalogLock()).close();

    assertThat(Files.getPosixFilePermissions(warehouse.resolve("_catalog-ada")))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void onlyAnEmptyFolderIsDeletedAsEmpty() throws Exception {
    records.write(table, List.of(line("sales")));
    records.files.deleteIfEmpty(table.getParent());
    assertThat(local(table)).exists();

    records.files.delete(table);
    records.files.deleteIfEmpty(table.getParent());

    assertThat(local(table.getParent())).doesNotExist();
  }
}
