package envspark.packer.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TarGzTest {
  @TempDir Path folder;

  @Test
  void filesComeBackUnderTheirNames() throws Exception {
    Map<String, String> texts =
        Map.of("lib/café.py", "x = 1", "lib/empty", "", "deep/".repeat(40) + "a", "b".repeat(513));
    SortedMap<String, Path> files = new TreeMap<>();
    for (Map.Entry<String, String> text : texts.entrySet()) {
      files.put(
          text.getKey(), Files.writeString(folder.resolve("f" + files.size()), text.getValue()));
    }
    Path archive = folder.resolve("code.tar.gz");

    TarGz.write(files, archive);

    Map<String, String> read = new HashMap<>();
    try (TarArchiveInputStream tar =
        new TarArchiveInputStream(new GZIPInputStream(Files.newInputStream(archive)), "UTF-8")) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        assertThat(entry.getMode()).isEqualTo(0644);
        read.put(entry.getName(), new String(tar.readAllBytes(), UTF_8));
      }
    }
    assertThat(read).isEqualTo(texts);
  }
}
