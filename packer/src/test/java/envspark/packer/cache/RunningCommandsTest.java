package envspark.packer.cache;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunningCommandsTest {
  private Cache cache;
  private Path entry;
  private Path markers;

  @BeforeEach
  void open(@TempDir Path root) throws Exception {
    cache = Cache.open(Map.of(EnvsparkVariables.CACHE_DIR, root.toString()));
    entry = Files.createDirectory(cache.folder(CacheLayout.ENVS).resolve("a".repeat(32)));
    markers = cache.folder(CacheLayout.RUNNING);
  }

  @Test
  void anEntryStaysForAsLongAsItsCommandLives() throws Exception {
    Process command = new ProcessBuilder("cat").start();
    RunningCommands.mark(cache, command.pid(), List.of(entry));
    assertThat(cache.isUsed(entry)).isTrue();
    assertThat(cache.isUsed(entry.resolveSibling("other"))).isFalse();
    assertThat(cache.removeIfUnused(entry)).isFalse();

    command.destroyForcibly().waitFor();
    assertThat(cache.removeIfUnused(entry)).isTrue();
    assertThat(entry).doesNotExist();
    assertThat(markers).isEmptyDirectory();
  }

  @Test
  void aLaterProcessWithTheSameIdKeepsNothing() throws Exception {
    RunningCommands.mark(cache, ProcessHandle.current().pid(), List.of(entry));
    Path marker = Folders.list(markers).get(0);
    Files.move(
        marker, markers.resolve(marker.getFileName().toString().replaceFirst("-\\d+@", "-0@")));

    assertThat(cache.isUsed(entry)).isFalse();
  }

  @Test
  void anotherMachinesMarkerCountsForADay() throws Exception {
    Path marker =
        Files.writeString(
            markers.resolve("1-1@other.example.org"), RunningCommands.text(cache, List.of(entry)));
    assertThat(cache.isUsed(entry)).isTrue();

    Files.setLastModifiedTime(marker, FileTime.from(Instant.now().minus(Duration.ofHours(25))));
    assertThat(cache.isUsed(entry)).isFalse();
  }
}
