package envspark.packer.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class CacheTest {
  @TempDir Path root;

  private Cache open(Path folder) throws IOException {
    return Cache.open(Map.of("ENVSPARK_CACHE_DIR", folder.toString()));
  }

  private Path ofLength(int bytes) throws IOException {
    return root.toRealPath().resolve("x".repeat(bytes - root.toRealPath().toString().length() - 1));
  }

  @Test
  void aPathTooLongForCondasBinariesIsRefused() throws IOException {
    assertThat(open(ofLength(206)).root()).isEqualTo(ofLength(206));
    assertThatThrownBy(() -> open(ofLength(207)))
        .hasMessageContainingAll("207 bytes", "ENVSPARK_CACHE_DIR");
  }

  @Test
  @Timeout(20)
  void aWaiterWhoseHostIsSlowHoldsUpNoOtherLock() throws Exception {
    Cache cache = open(root);
    Semaphore reporting = new Semaphore(0);
    CompletableFuture<Void> host = new CompletableFuture<>();
    Progress slow =
        (stage, fraction) -> {
          reporting.release();
          host.join();
        };
    Closeable first = cache.build(root.resolve("a"), Progress.NONE);
    Future<Closeable> waiter = Tasks.start("waiter", () -> cache.build(root.resolve("a"), slow));
    reporting.acquire();
    try (Closeable other = Tasks.start("other", () -> cache.use(root.resolve("b"))).get()) {
      assertThat(cache.isUsed(root.resolve("b"))).isTrue();
    } finally {
      host.complete(null);
    }
    first.close();
    waiter.get().close();
  }

  @Test
  void theFoldersOfExistingCachesKeepTheirNames() {
    assertThat(CacheLayout.values())
        .extracting(part -> part.fileName)
        .doesNotHaveDuplicates()
        .contains(
            "specs",
            "envs",
            "downloads",
            "layers",
            "code",
            "classes",
            "repodata",
            "logs",
            "tmp",
            "envspark-sandbox",
            "locks",
            "packages",
            "first-host",
            "secrets-removed");
  }
}
