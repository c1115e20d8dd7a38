package envspark.driver.store;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FINISHED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.launch.protocol.Replies;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StorePruningTest {
  private Store store;
  private MemoryFileSystem files;
  private FakeYarn yarn;
  private StorePruning pruning;

  @BeforeEach
  void openEmptyStore() throws IOException {
    store = MemoryFileSystem.newStore("hdfs", "/store");
    store.checkUsable();
    files = (MemoryFileSystem) store.files;
    yarn = new FakeYarn();
    pruning = new StorePruning(store, yarn);
  }

  private static String stem(int key) {
    return "%032x-10".formatted(key);
  }

  private static String whole(int key) {
    return stem(key) + ".tar.gz";
  }

  private static String change(int key, int base) {
    return stem(key) + ".on-%032x.tar.gz".formatted(base);
  }

  /** Adds a file of ten bytes. */
  private MemoryFileSystem.Entry put(String name, long ageMillis) {
    return files.put(new Path(store.root, name), 10).age(ageMillis);
  }

  private List<String> left() {
    return files.names(store.root).stream().filter(name -> !name.startsWith(".claim-")).toList();
  }

  @Test
  void theLeastRecentlyUsedFilesGoUntilTheUsersOwnFit() throws Exception {
    put(whole(1), 100);
    put(whole(2), 200);
    put(whole(3), 300).accessed = files.now;
    put(whole(4), 400).owner("bob");

    pruning.shrinkTo(20);

    assertThat(left()).containsExactly(whole(1), whole(3), whole(4));
  }

  @Test
  void filesInUseStayEvenOverTheLimit() throws Exception {
    put(whole(1), 0);
    put(stem(2) + "-1.tar.gz", 0);
    put(whole(3), 0);
    yarn.add(RUNNING, StoredName.yarnTag(whole(1)));
    put(".claim-hidden~" + stem(2), HOURS.toMillis(99)).owner("bob");
    yarn.add(FINISHED, StoredName.yarnTag(whole(3)));

    pruning.shrinkTo(0);

    assertThat(left()).containsExactly(whole(1), stem(2) + "-1.tar.gz");
  }

  @Test
  void onlyNamesOfOurMakingAreRemoved() throws Exception {
    List<String> foreign = List.of("notes.tar.gz", "spark-3.5.zip", whole(1) + ".bak");
    foreign.forEach(name -> put(name, 100));
    put(StoredName.ofJars("a".repeat(32)).copy(1), 100);
    put("spark-" + "b".repeat(32) + ".zip", 100);
    put(".draft-1~1@example.org", HOURS.toMillis(25));

    assertThat(pruning.removeUnusedSince(files.now)).hasSize(2).allMatch(file -> file.removed);
    assertThat(left()).containsExactlyInAnyOrderElementsOf(foreign);
  }

  @Test
  void aRecentChangeKeepsTheWholeChainBelowIt() throws Exception {
    put(whole(1), 900);
    put(change(2, 1), 900);
    put(change(3, 2), 900);
    put(change(4, 3), 0).owner("bob");
    put(change(5, 1), 900);
    put(whole(6), 900);

    pruning.removeUnusedSince(files.now - 500);

    assertThat(left()).containsExactly(whole(1), change(2, 1), change(3, 2), change(4, 3));
  }

  @Test
  void wholeArchivesOutlastChangesThatApplyToEachOther() throws Exception {
    List.of(whole(1), whole(2), change(1, 2), change(2, 1)).forEach(name -> put(name, 0));

    pruning.shrinkTo(20);

    assertThat(left()).containsExactly(whole(1), whole(2));
  }

  @Test
  void listingCreatesAndRemovesNoFile() throws Exception {
    put(whole(1), 100);
    put(whole(2), 200);
    yarn.add(RUNNING, StoredName.yarnTag(whole(1)));

    assertThat(pruning.listOnly())
        .usingRecursiveFieldByFieldElementComparator()
        .containsExactly(
            new Replies.StoredFile(whole(2), 10, files.now - 200, false, false),
            new Replies.StoredFile(whole(1), 10, files.now - 100, true, false));
    assertThat(files.calls).containsOnly("list store");
  }

  @Test
  void aClaimMadeJustBeforeTheMarkerIsSeen() throws Exception {
    put(whole(1), 100);
    files.before("create .pruning-", () -> put(".claim-app~" + stem(1), 0));

    pruning.shrinkTo(0);

    assertThat(left()).containsExactly(whole(1));
  }

  @Test
  void aSlowPrunerStopsOncePublishersNoLongerWaitForIt() throws Exception {
    put(whole(1), 200);
    put(whole(2), 100);
    files.before(
        "delete " + whole(1),
        () -> {
          files.now += MINUTES.toMillis(1);
          put(".claim-app~" + stem(2), 0);
        });

    assertThatThrownBy(() -> pruning.shrinkTo(0)).hasMessageContaining("Run the command again");
    assertThat(left()).containsExactly(whole(2));
  }

  @Test
  void twoPrunersAtOnceRemoveNoMoreThanOne() throws Exception {
    put(whole(1), 200);
    put(whole(2), 100);
    files.before("delete " + whole(1), () -> files.delete(new Path(store.root, whole(1)), false));

    assertThat(pruning.shrinkTo(10)).noneMatch(file -> file.removed);
    assertThat(left()).containsExactly(whole(2));
  }

  @Test
  void aStartPrunesOnlyOverTheLimitOrForItsOwnOldClaims() throws Exception {
    put(whole(1), 0);
    put(whole(2), 0).owner("bob");
    put(".claim-new~" + stem(1), MINUTES.toMillis(59));
    put(".claim-bobs~" + stem(1), HOURS.toMillis(99)).owner("bob");

    assertThat(StorePruning.isNeeded(store, 10)).isFalse();
    assertThat(StorePruning.isNeeded(store, 9)).isTrue();
    files.now += MINUTES.toMillis(2);
    assertThat(StorePruning.isNeeded(store, 10)).isTrue();
  }

  /** A generated file. It has no base if it is a whole archive. */
  private record Stored(String name, Stored base, int size, long used, boolean own, boolean inUse) {
    boolean removable() {
      return own && !inUse;
    }

    boolean needs(Stored other) {
      return equals(other) || (base != null && base.needs(other));
    }

    long lastNeeded(List<Stored> all) {
      return all.stream().filter(f -> f.needs(this)).mapToLong(Stored::used).max().orElseThrow();
    }
  }

  private List<Stored> generate(Random random) throws IOException {
    openEmptyStore();
    List<Stored> all = new ArrayList<>();
    for (int key = 0, count = 1 + random.nextInt(12); key < count; key++) {
      int base = key > 0 && random.nextInt(3) > 0 ? key - 1 - random.nextInt(Math.min(key, 2)) : -1;
      // A listing is sorted by name, so a base must come now before its change, now after it.
      int order = random.nextBoolean() ? 100 + key : 100 - key;
      String name =
          base < 0
              ? whole(order)
              : stem(order) + ".on-" + all.get(base).name.substring(0, 32) + ".tar.gz";
      Stored file =
          new Stored(
              name,
              base < 0 ? null : all.get(base),
              1 + random.nextInt(20),
              files.now - random.nextInt(8),
              random.nextInt(5) > 0,
              random.nextInt(5) == 0);
      files
          .put(new Path(store.root, name), file.size)
          .age(files.now - file.used)
          .owner(file.own ? MemoryFileSystem.USER : "bob");
      if (file.inUse && random.nextBoolean()) {
        put(".claim-app" + key + "~" + stem(order), 0);
      } else {
        yarn.add(file.inUse ? RUNNING : FINISHED, StoredName.yarnTag(name));
      }
      all.add(file);
    }
    return all;
  }

  @Test
  void pruningByAgeRemovesExactlyTheOldRemovableFiles() throws Exception {
    for (int seed = 0; seed < 100; seed++) {
      Random random = new Random(seed);
      List<Stored> all = generate(random);
      long since = files.now - random.nextInt(8);

      pruning.removeUnusedSince(since);

      assertThat(left())
          .as("seed %d", seed)
          .containsExactlyInAnyOrderElementsOf(
              all.stream()
                  .filter(file -> !file.removable() || file.lastNeeded(all) >= since)
                  .map(Stored::name)
                  .toList());
    }
  }

  @Test
  void pruningBySizeRemovesTheOldestAndNoMoreThanItMust() throws Exception {
    for (int seed = 0; seed < 100; seed++) {
      Random random = new Random(seed);
      List<Stored> all = generate(random);
      int limit = random.nextInt(80);

      List<Replies.StoredFile> reported =
          pruning.shrinkTo(limit).stream().filter(file -> file.removed).toList();

      String as = "seed " + seed;
      List<String> left = left();
      List<Stored> gone = all.stream().filter(file -> !left.contains(file.name)).toList();
      List<Stored> kept = all.stream().filter(file -> left.contains(file.name)).toList();
      long ownBytes = kept.stream().filter(Stored::own).mapToLong(Stored::size).sum();
      assertThat(gone).as(as).allMatch(Stored::removable);
      assertThat(reported)
          .as(as)
          .map(file -> file.name)
          .containsExactlyInAnyOrderElementsOf(gone.stream().map(Stored::name).toList());
      if (!reported.isEmpty()) {
        assertThat(ownBytes + reported.get(reported.size() - 1).bytes).as(as).isGreaterThan(limit);
      }
      for (Stored spared : kept.stream().filter(Stored::removable).toList()) {
        assertThat(ownBytes).as(as).isLessThanOrEqualTo(limit);
        assertThat(gone)
            .as(as)
            .noneMatch(spared::needs)
            .allMatch(file -> file.lastNeeded(all) <= spared.lastNeeded(all));
      }
    }
  }
}
