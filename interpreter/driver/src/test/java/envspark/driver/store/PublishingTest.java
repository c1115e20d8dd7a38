package envspark.driver.store;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PublishingTest {
  private static final String KEY = "a".repeat(32);
  private static final String BASE = "b".repeat(32);

  @TempDir Path folder;
  private Store store;
  private MemoryFileSystem files;
  private Path jars;
  private Path archive;

  @BeforeEach
  void makeFiles() throws IOException {
    store = MemoryFileSystem.newStore("hdfs", "/store");
    files = (MemoryFileSystem) store.files;
    jars = Files.createDirectory(folder.resolve("jars"));
    archive = Files.writeString(folder.resolve(KEY + ".tar.gz"), "whole");
  }

  private Replies.Published publish(Object jars, Object archive, String tag) throws Exception {
    return Publishing.publish(
        store, new ToDriver.Publish("", jars.toString(), archive.toString(), tag));
  }

  @Test
  void filesAreClaimedBeforeTheyArePublished() throws Exception {
    StoredName tar = new JarsTar(jars.toFile()).name();

    Replies.Published published = publish(jars, archive, "app");

    assertThat(published.obstacle).isEmpty();
    assertThat(published.jars).isEqualTo(store.root + "/" + tar.copy(0));
    assertThat(published.archive).isEqualTo(store.root + "/" + KEY + "-5.tar.gz");
    assertThat(published.tags)
        .containsExactly("envspark-file-" + tar.copy(0), "envspark-file-" + KEY + "-5.tar.gz");
    assertThat(files.calls)
        .containsSubsequence(
            "create .claim-app~" + tar.stem,
            "rename " + tar.copy(0),
            "create .claim-app~" + KEY + "-5",
            "rename " + KEY + "-5.tar.gz");
  }

  @Test
  void theEarlyUploadOfTheJarsClaimsNothing() throws Exception {
    assertThat(publish(jars, "", "").archive).isEmpty();
    assertThat(files.names(store.root)).singleElement().matches(StoredName::isPublished);
  }

  @Test
  void aChangeKeepsTheKeyOfItsBaseInItsName() throws Exception {
    Path change = Files.writeString(folder.resolve(KEY + ".on-" + BASE + ".tar.gz"), "new");

    assertThat(publish("", change, "app").archive).endsWith(KEY + "-3.on-" + BASE + ".tar.gz");
  }

  @Test
  void theTagsOfALargeChangesCopiesFitYarnsLimitAndDiffer() {
    String first = StoredName.yarnTag(KEY + "-1234567890-1.on-" + BASE + ".tar.gz");
    String second = StoredName.yarnTag(KEY + "-1234567890-2.on-" + BASE + ".tar.gz");

    assertThat(first).hasSizeLessThanOrEqualTo(100).contains(BASE).isNotEqualTo(second);
  }

  @Test
  void theJarsAreStillUsedIfOnlyTheArchiveFails() throws Exception {
    files.before(
        "rename " + KEY,
        () -> {
          throw new IOException("over quota\nand many details");
        });

    Replies.Published published = publish(jars, archive, "app");

    assertThat(published.obstacle).isEqualTo("over quota");
    assertThat(published.archive).isEmpty();
    assertThat(published.jars).endsWith(".tar");
    assertThat(published.tags).hasSize(1);
  }

  @Test
  void nothingIsWrittenToAStoreThatAllCanWrite() throws Exception {
    files.at(store.root).mode("777");

    assertThat(publish(jars, archive, "app").obstacle).contains("can be written by other users");
    assertThat(files.names(store.root)).isEmpty();
  }

  @Test
  void aMissingFolderOfJarsIsNamed() throws Exception {
    assertThat(publish(folder.resolve("none"), "", "").obstacle).endsWith(folder + "/none");
  }

  @Test
  void onlyPublishedArchivesAreFound() throws Exception {
    Path other = Files.writeString(folder.resolve(BASE + ".tar.gz"), "other");
    List<String> both = List.of(archive.toString(), other.toString());
    assertThat(Publishing.find(store, both)).isEmpty();

    publish("", archive, "app");

    assertThat(Publishing.find(store, both)).containsExactly(archive.toString());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 40})
  void theTarHasTheComputedSizeAndEveryJar(int count) throws Exception {
    Random random = new Random(count);
    Map<String, byte[]> expected = new HashMap<>();
    for (int i = 0; i < count; i++) {
      byte[] content = new byte[i * random.nextInt(500)];
      random.nextBytes(content);
      String name = "x".repeat(random.nextInt(120)) + i + ".jar";
      expected.put(name, content);
      Files.write(jars.resolve(name), content);
    }
    Files.writeString(jars.resolve("README"), "not a jar");
    Files.createDirectory(jars.resolve("folder.jar"));
    JarsTar tar = new JarsTar(jars.toFile());
    ByteArrayOutputStream out = new ByteArrayOutputStream();

    tar.writeTo(out);

    assertThat(tar.size()).isEqualTo(out.size());
    TarArchiveInputStream in =
        new TarArchiveInputStream(new ByteArrayInputStream(out.toByteArray()));
    for (TarArchiveEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
      assertThat(in.readAllBytes()).isEqualTo(expected.remove(entry.getName()));
    }
    assertThat(expected).isEmpty();
  }

  @Test
  void theTarsNameStaysUntilAJarChanges() throws Exception {
    Path jar = Files.writeString(jars.resolve("a.jar"), "1");
    Files.setLastModifiedTime(jar, FileTime.fromMillis(1000));
    // Stores hold this name already. Another would make everyone upload their jars again.
    assertThat(new JarsTar(jars.toFile()).name().copy(0))
        .isEqualTo("spark-5e78ab1d8b7a317494b0874af59b6ea3.tar");

    Files.setLastModifiedTime(jar, FileTime.fromMillis(2000));

    assertThat(new JarsTar(jars.toFile()).name().copy(0))
        .isNotEqualTo("spark-5e78ab1d8b7a317494b0874af59b6ea3.tar");
  }
}
