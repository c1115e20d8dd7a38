package envspark.driver.catalog;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableWritesTest {
  @TempDir java.nio.file.Path warehouse;

  private Records records;
  private TableWrites writes;

  @BeforeEach
  void open() throws IOException {
    records = new Records(new SharedFiles(new Configuration()), new Path(warehouse.toUri()), "ann");
    writes = new TableWrites(records);
  }

  @Test
  void sharedWritesRunBesideEachOtherAndKeepOthersOut() throws Exception {
    AtomicBoolean underWay = new AtomicBoolean(true);
    hold(true, underWay).get(30, SECONDS);
    hold(true, underWay).get(30, SECONDS);

    FutureTask<Boolean> drop = hold(false, new AtomicBoolean());
    assertThatThrownBy(() -> drop.get(300, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    underWay.set(false);

    assertThat(drop.get(30, SECONDS)).isTrue();
    writes.await("db", "t");
    assertThat(records.files.names(records.catalogLock().getParent())).isEmpty();
  }

  @Test
  void aCancelledWaiterHoldsNothing() throws Exception {
    AtomicBoolean underWay = new AtomicBoolean(true);
    hold(true, underWay).get(30, SECONDS);

    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> writes.hold("db", "t", false, () -> true))
        .isInstanceOf(InterruptedException.class);

    assertThat(records.files.exists(records.writeLock("db", "t"))).isFalse();
    underWay.set(false);
    writes.await("db", "t");
  }

  private FutureTask<Boolean> hold(boolean shared, AtomicBoolean underWay) {
    FutureTask<Boolean> write =
        new FutureTask<>(
            () -> {
              writes.hold("db", "t", shared, underWay::get);
              return true;
            });
    new Thread(write).start();
    return write;
  }
}
