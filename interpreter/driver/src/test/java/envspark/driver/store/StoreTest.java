package envspark.driver.store;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.driver.support.OwnFiles;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StoreTest {
  private static final StoredName NAME = StoredName.ofJars("a".repeat(32));
  private static final byte[] CONTENT = {1, 2, 3};
  private static final String TEAM = "/teams/data/store";

  private Store store;
  private MemoryFileSystem files;

  private void open(String scheme, String teamPath) throws IOException {
    store = MemoryFileSystem.newStore(scheme, teamPath);
    files = (MemoryFileSystem) store.files;
    store.checkUsable();
  }

  private Path publish() throws IOException {
    return store.publish(NAME, CONTENT.length, out -> out.write(CONTENT));
  }

  private Path copy(int number) {
    return new Path(store.root, NAME.copy(number));
  }

  @ParameterizedTest
  @CsvSource({
    "'', /user/ada/.envspark, rwx------, r--------",
    TEAM + ", " + TEAM + ", rwxrwx---, r--r-----"
  })
  void aNewStoreAndItsFilesAreClosedToOthers(
      String teamPath, String root, String folderMode, String fileMode) throws Exception {
    open("hdfs", teamPath);

    Path file = publish();

    assertThat(file.toUri().getPath()).isEqualTo(root + "/" + NAME.copy(0));
    assertThat(files.at(store.root).mode).hasToString(folderMode);
    assertThat(files.at(file).mode).hasToString(fileMode);
    assertThat(files.at(file).content.toByteArray()).isEqualTo(CONTENT);
  }

  @Test
  void aFileIsUploadedOnce() throws Exception {
    open("hdfs", "");
    assertThat(store.has(NAME, CONTENT.length)).isFalse();
    Path first = publish();
    files.calls.clear();

    assertThat(store.has(NAME, CONTENT.length)).isTrue();
    assertThat(publish()).isEqualTo(first);
    assertThat(files.calls).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"hdfs", "s3a"})
  void theLoserOfARaceUsesTheWinnersFile(String scheme) throws Exception {
    open(scheme, TEAM);
    files.before("rename", () -> files.put(copy(0), CONTENT.length).owner("bob"));

    assertThat(publish()).isEqualTo(copy(0));
    assertThat(files.at(copy(0)).owner).isEqualTo("bob");
    assertThat(files.names(store.root)).containsExactly(NAME.copy(0));
  }

  @ParameterizedTest
  @CsvSource({
    // In a user's own store:
    "'', ada, team, 644, true",
    "'', bob, team, 444, false",
    "'', ada, team, 660, false",
    "'', ada, team, 602, false",
    // In a team's store, whose folder has the group "team":
    TEAM + ", bob, team, 660, true",
    TEAM + ", bob, guests, 640, true",
    TEAM + ", ada, guests, 660, false",
    TEAM + ", ada, team, 666, false"
  })
  void aFileIsUsedOnlyIfNoUntrustedUserCanWriteIt(
      String teamPath, String owner, String group, String mode, boolean used) throws Exception {
    open("hdfs", teamPath);
    files.put(copy(0), CONTENT.length).owner(owner).group(group).mode(mode);

    assertThat(store.has(NAME, CONTENT.length)).isEqualTo(used);
    assertThat(publish()).isEqualTo(copy(used ? 0 : 1));
  }

  @Test
  void aPartialFileOrAFolderIsSkippedAndLeftAlone() throws Exception {
    open("hdfs", "");
    MemoryFileSystem.Entry partial = files.put(copy(0), CONTENT.length - 1);
    files.at(copy(1)).content.writeBytes(CONTENT);
    assertThat(store.has(NAME, CONTENT.length)).isFalse();

    assertThat(publish()).isEqualTo(copy(2));
    assertThat(store.has(NAME, CONTENT.length)).isTrue();
    assertThat(files.at(copy(0))).isSameAs(partial);
  }

  @Test
  void theUserIsToldWhatToDoWhenEveryCopyIsBad() throws Exception {
    open("hdfs", "");
    for (int number = 0; number < 5; number++) {
      files.put(copy(number), 0);
    }

    assertThatThrownBy(this::publish).hasMessageContainingAll(NAME.stem, "envspark cache prune");
  }

  @ParameterizedTest
  @CsvSource({
    "'', /user/ada/.envspark, bob, 700",
    "'', /user/ada/.envspark, ada, 770",
    TEAM + ", " + TEAM + ", ada, 777",
    TEAM + ", " + TEAM + ", ada, 1777",
    TEAM + ", /teams/data, ada, 777",
    TEAM + ", /, hdfs, 777"
  })
  void aFolderThatOthersCanWriteIsRefused(String teamPath, String path, String owner, String mode)
      throws Exception {
    open("hdfs", teamPath);
    files.at(new Path(path)).owner(owner).mode(mode);

    assertThatThrownBy(store::checkUsable)
        .hasMessageContaining(".example.org" + path + " can be written by other users (" + owner);
  }

  @ParameterizedTest
  @CsvSource({
    "hdfs, '', /user, 777",
    "hdfs, " + TEAM + ", /teams, 1777",
    "hdfs, " + TEAM + ", " + TEAM + ", 775",
    "s3a, " + TEAM + ", " + TEAM + ", 777"
  })
  void otherOpenFoldersAreAccepted(String scheme, String teamPath, String path, String mode)
      throws Exception {
    open(scheme, teamPath);
    files.at(new Path(path)).owner("bob").mode(mode);

    store.checkUsable();

    assertThat(publish()).isEqualTo(copy(0));
  }

  @Test
  void theModeOfAFileInAnObjectStoreDoesNotCount() throws Exception {
    open("s3a", "");
    files.put(copy(0), CONTENT.length).owner("bob").mode("666");

    assertThat(publish()).isEqualTo(copy(0));
  }

  @Test
  void theLocalDiskIsRefusedBeforeAnythingIsMadeThere(@TempDir java.nio.file.Path folder)
      throws Exception {
    Store local = new Store(folder + "/store", new Configuration(false), "ada", () -> 0);

    assertThatThrownBy(local::checkUsable).hasMessageContaining("not one that nodes share");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aFailedUploadLeavesNothing() throws Exception {
    open("hdfs", "");
    OwnFiles.Content failing =
        out -> {
          out.write(CONTENT);
          throw new IOException("over quota");
        };

    assertThatThrownBy(() -> store.publish(NAME, CONTENT.length, failing)).hasMessage("over quota");
    assertThat(files.names(store.root)).isEmpty();
  }

  @Test
  void aJvmThatExitsDuringAnUploadRemovesItsDraft() throws Exception {
    open("hdfs", "");
    OwnFiles.Content interrupted =
        out -> {
          assertThat(files.names(store.root)).singleElement().asString().startsWith(".draft-");
          // Hadoop's shutdown hook does this.
          files.close();
          throw new IOException("left: " + files.names(store.root));
        };

    assertThatThrownBy(() -> store.publish(NAME, 1, interrupted)).hasMessage("left: []");
  }

  @Test
  void anUploadRemovesOnlyTheUsersAbandonedDrafts() throws Exception {
    open("hdfs", TEAM);
    String alive = ManagementFactory.getRuntimeMXBean().getName();
    // Linux has no process id as high as this.
    String dead = alive.replaceFirst("\\d+", "99999999");
    files.put(new Path(store.root, ".draft-alive~" + alive), 1);
    files.put(new Path(store.root, ".draft-dead~" + dead), 1);
    files
        .put(new Path(store.root, ".draft-recent~99999999@example.org"), 1)
        .age(HOURS.toMillis(23));
    files.put(new Path(store.root, ".draft-old~1@example.org"), 1).age(HOURS.toMillis(25));
    files.put(new Path(store.root, ".draft-bobs~" + dead), 1).age(HOURS.toMillis(25)).owner("bob");

    publish();

    assertThat(files.names(store.root))
        .map(name -> name.replaceFirst("~.*", ""))
        .containsExactlyInAnyOrder(".draft-alive", ".draft-recent", ".draft-bobs", NAME.copy(0));
  }
}
