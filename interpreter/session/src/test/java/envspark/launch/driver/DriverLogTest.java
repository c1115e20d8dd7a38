package envspark.launch.driver;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DriverLogTest {
  @Test
  void rotationSparesTheLogOfALiveDriver(@TempDir Path root) throws Exception {
    Cache cache = Cache.open(Map.of(EnvsparkVariables.CACHE_DIR, root.toString()));
    try (DriverLog live = new DriverLog(cache)) {
      for (int i = 0; i < 30; i++) {
        Files.createFile(cache.folder(CacheLayout.LOGS).resolve("driver-9999999999-" + i + ".log"));
      }
      new DriverLog(cache).close();
      assertThat(live.file).exists();
      assertThat(Folders.list(cache.folder(CacheLayout.LOGS))).hasSize(22);
    }
  }
}
