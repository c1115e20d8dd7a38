package envspark.driver.store;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class ClaimsTest {
  private static final StoredName NAME = StoredName.ofJars("a".repeat(32));
  private static final String CLAIM = ".claim-app~" + NAME.stem;

  private final Store store = MemoryFileSystem.newStore("hdfs", "/store");
  private final MemoryFileSystem files = (MemoryFileSystem) store.files;
  private final Claims claims = new Claims(store);
  private final FakeYarn yarn = new FakeYarn();

  ClaimsTest() throws IOException {
    store.checkUsable();
  }

  @ParameterizedTest
  @CsvSource({
    // owner, age in minutes, what YARN shows, whether it holds, whether its file stays
    "ada, 59, , true, true",
    "ada, 61, , false, false",
    "bob, 9999, , true, true",
    "ada, 9999, ACCEPTED, true, true",
    "ada, 9999, RUNNING, true, true",
    "ada, 0, FINISHED, false, false",
    "ada, 0, FAILED, false, false",
    "bob, 0, KILLED, false, true"
  })
  void aClaimHoldsUntilItsApplicationIsKnownToBeOver(
      String owner, long minutes, YarnApplicationState state, boolean holds, boolean stays)
      throws Exception {
    claims.add(NAME, "app");
    files.at(new Path(store.root, CLAIM)).owner(owner).age(MINUTES.toMillis(minutes));
    yarn.add(YarnApplicationState.RUNNING, "another-app");
    if (state != null) {
      yarn.add(state, "app");
    }

    assertThat(claims.claimedStems(yarn).contains(NAME.stem)).isEqualTo(holds);
    assertThat(files.names(store.root).contains(CLAIM)).isEqualTo(stays);
  }

  @Test
  void aPublisherClaimsFirstAndThenWaitsForThePruner() throws Exception {
    Claims.PruningMarker marker = claims.startPruning();
    files.calls.clear();
    files.before("list", () -> files.before("list", marker::close));

    claims.add(NAME, "app");

    assertThat(files.calls).startsWith("create " + CLAIM, "list store", "list store");
    assertThat(files.names(store.root)).containsExactly(CLAIM);
  }

  @Test
  void aKilledPrunerIsIgnoredAfterAMinute() throws Exception {
    files.put(new Path(store.root, ".pruning-own"), 0);
    files.put(new Path(store.root, ".pruning-bobs"), 0).owner("bob");
    files.now += MINUTES.toMillis(1);

    claims.add(NAME, "app");

    assertThat(files.names(store.root)).containsExactlyInAnyOrder(CLAIM, ".pruning-bobs");
  }

  @Test
  void aMemberWhoMayOnlyReadGoesOnWithoutAClaim() throws Exception {
    files.before(
        "create",
        () -> {
          throw new AccessControlException();
        });

    claims.add(NAME, "app");

    assertThat(files.calls).as("it still looks for a pruner").endsWith("list store");
    assertThat(files.names(store.root)).isEmpty();
  }
}
