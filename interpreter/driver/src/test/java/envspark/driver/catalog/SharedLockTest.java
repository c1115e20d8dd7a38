package envspark.driver.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.timeout;
import static org.mockito.Mockito.verify;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class SharedLockTest {
  private static final Duration SHORT = Duration.ofMillis(50);
  private static final Duration ENDLESS = Duration.ofDays(1);

  private final SharedFiles files = spy(new SharedFiles(new Configuration(false)));
  @TempDir File folder;
  private File file;
  private Path path;

  @BeforeEach
  void nameTheLock() {
    file = new File(folder, "lock");
    path = new Path(file.toURI());
  }

  private void leaveLockFile(long modified) throws IOException {
    assertThat(file.createNewFile() && file.setLastModified(modified)).isTrue();
  }

  @Test
  void aHolderRenewsItsFileAndDeletesItAtTheEnd() throws Exception {
    try (SharedLock unused = SharedLock.acquire(files, path, SHORT)) {
      assertThat(file).exists();
      verify(files, timeout(30_000).atLeast(2)).touch(path);
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aWaiterLeavesARenewedFileAloneThoughItsClockIsAhead() throws Exception {
    long holdersTime = System.currentTimeMillis() - Duration.ofHours(2).toMillis();
    leaveLockFile(holdersTime);
    AtomicInteger looks = new AtomicInteger();
    doAnswer(
            call -> {
              if (looks.incrementAndGet() == 3) {
                throw new IOException("still waiting");
              }
              return holdersTime + looks.get();
            })
        .when(files)
        .modified(path);

    assertThatThrownBy(() -> SharedLock.acquire(files, path, SHORT)).hasMessage("still waiting");
    assertThat(file.lastModified()).isEqualTo(holdersTime);
  }

  @Test
  void aFileThatIsNotRenewedIsTakenOverThoughItsTimeIsInTheFuture() throws Exception {
    leaveLockFile(System.currentTimeMillis() + Duration.ofDays(1).toMillis());

    SharedLock.acquire(files, path, SHORT).close();

    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aVeryOldFileIsTakenOverWithoutWaitingForItsLease() throws Exception {
    leaveLockFile(1000);

    SharedLock.acquire(files, path, ENDLESS).close();

    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void theSlowerOfTwoWaitersDoesNotDeleteTheQuickerOnesFile() throws Exception {
    leaveLockFile(1000);
    AtomicInteger looks = new AtomicInteger();
    doAnswer(
            call -> {
              Object modified = call.callRealMethod();
              if (looks.incrementAndGet() == 2) {
                // The quicker waiter takes over, just after this one has found the file abandoned.
                assertThat(file.delete() && file.createNewFile()).isTrue();
              } else if (looks.get() == 4) {
                throw new IOException("still waiting");
              }
              return modified;
            })
        .when(files)
        .modified(path);

    assertThatThrownBy(() -> SharedLock.acquire(files, path, ENDLESS)).hasMessage("still waiting");
    assertThat(folder.list()).containsExactly("lock");
  }
}
