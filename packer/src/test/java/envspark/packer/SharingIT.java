package envspark.packer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.cache.Pruning;
import envspark.packer.support.Command;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One cache under many threads and processes, and after damage. Uses the machine's conda tool. */
class SharingIT {
  @TempDir Path root;

  /** What the other processes run. */
  public static void main(String[] arguments) throws Exception {
    System.out.println(
        open(
            System.getenv(),
            Path.of(arguments[0]),
            (stage, fraction) -> System.out.println(stage)));
  }

  private static String open(Map<String, String> variables, Path lock, Progress progress)
      throws Exception {
    try (Environment environment =
        new Environments(variables).open(Source.file(lock).build(), progress)) {
      environment.archive(progress);
      return Files.readString(environment.prefix().resolve("share/data"));
    }
  }

  private Map<String, String> variables() {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.putAll(
        Map.of(
            "ENVSPARK_CACHE_DIR",
            root.resolve("cache").toString(),
            "CONDA_PKGS_DIRS",
            root.resolve("pkgs").toString()));
    return variables;
  }

  /** A lock of one package, whose installation notes itself and then waits for {@code until}. */
  private Path lock(String name, Path until) throws IOException {
    Path file = Files.createDirectories(root.resolve("noarch")).resolve(name + "-1-0.tar.bz2");
    String script = "bin/." + name + "-post-link.sh";
    Map<String, String> files =
        Map.of(
            "info/index.json",
            "{\"name\": \""
                + name
                + "\", \"version\": \"1\", \"build\": \"0\", \"build_number\": 0, \"subdir\": \"noarch\"}",
            "info/files",
            "share/data\n" + script + "\n",
            "share/data",
            name,
            script,
            "echo "
                + name
                + " >> '"
                + root.resolve("installs")
                + "'\nuntil [ -e '"
                + until
                + "' ]; do sleep 0.1; done\n");
    try (TarArchiveOutputStream tar =
        new TarArchiveOutputStream(new BZip2CompressorOutputStream(Files.newOutputStream(file)))) {
      for (Map.Entry<String, String> entry : files.entrySet()) {
        TarArchiveEntry record = new TarArchiveEntry(entry.getKey());
        record.setSize(entry.getValue().length());
        tar.putArchiveEntry(record);
        tar.write(entry.getValue().getBytes(UTF_8));
        tar.closeArchiveEntry();
      }
    }
    return Files.writeString(root.resolve(name + ".lock"), "@EXPLICIT\n" + file);
  }

  @Test
  @Timeout(120)
  void sixteenAskersBuildOnceWhileAnotherLockAndPruningGoOn() throws Exception {
    Path go = root.resolve("go");
    Path slow = lock("slow", go);
    CountDownLatch waiting = new CountDownLatch(15);
    List<String> java =
        List.of(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            getClass().getName(),
            slow.toString());
    List<Future<String>> askers = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      ProcessBuilder process = new ProcessBuilder(java).redirectErrorStream(true);
      process.environment().putAll(variables());
      Progress ofProcess = once(waiting);
      askers.add(
          Tasks.start(
              "process",
              () ->
                  process
                      .start()
                      .inputReader()
                      .lines()
                      .peek(line -> ofProcess.report(line, 0))
                      .reduce("", (earlier, last) -> last)));
      askers.add(Tasks.start("thread", () -> open(variables(), slow, once(waiting))));
    }
    waiting.await();
    while (!Files.exists(root.resolve("installs"))) {
      Thread.sleep(50);
    }

    assertThat(open(variables(), lock("other", root), Progress.NONE)).isEqualTo("other");
    assertThat(Pruning.prune(Cache.open(variables()), 0, Instant.now()))
        .filteredOn(item -> item.kind.equals("envs"))
        .hasSize(1);
    Files.createFile(go);

    for (Future<String> asker : askers) {
      assertThat(asker.get()).isEqualTo("slow");
    }
    assertThat(Files.readAllLines(root.resolve("installs")))
        .containsExactlyInAnyOrder("slow", "other");
  }

  private static Progress once(CountDownLatch waiting) {
    AtomicBoolean counted = new AtomicBoolean();
    return (stage, fraction) -> {
      if (stage.startsWith("Waiting for another build") && !counted.getAndSet(true)) {
        waiting.countDown();
      }
    };
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rm prefix/share/data",
        "rm -r prefix",
        "echo x > prefix/share/stray",
        "truncate -s 9 manifest",
        "truncate -s 50 *.tar.gz",
        "printf xx | dd of=$(ls *.tar.gz) bs=1 seek=40 conv=notrunc",
        "rm -r ../../*"
      })
  void damageIsFoundAndNeverShipped(String damage) throws Exception {
    Source source = Source.file(lock("a", root)).build();
    byte[] good;
    Path slot;
    try (Environment environment = new Environments(variables()).open(source, Progress.NONE)) {
      good = Files.readAllBytes(environment.archive(Progress.NONE));
      slot = environment.prefix().getParent();
    }
    assertThat(new Command(List.of("sh", "-c", damage), System.getenv()).in(slot).run().exit)
        .isZero();

    try (Environment environment = new Environments(variables()).open(source, Progress.NONE)) {
      assertThat(environment.archive(Progress.NONE)).hasBinaryContent(good);
      assertThat(Folders.list(environment.prefix().resolve("share")))
          .singleElement()
          .satisfies(file -> assertThat(file).hasContent("a"));
    }
  }

  @Test
  void otherFilesInTheCachesFolderAreNeverRemoved() throws Exception {
    List<Path> theirs = new ArrayList<>();
    for (String folder : List.of("tmp", "envs", "code")) {
      theirs.add(Files.createDirectories(root.resolve("cache").resolve(folder).resolve("mine")));
    }

    open(variables(), lock("a", root), Progress.NONE);
    Pruning.prune(Cache.open(variables()), 0, Instant.now());

    assertThat(theirs).allMatch(Files::exists);
  }

  @Test
  void aCacheThatOthersCouldReplaceIsRefused() throws IOException {
    Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwxrwxrwx"));

    assertThatThrownBy(() -> Cache.open(variables()))
        .hasMessageContainingAll("every user can write", "ENVSPARK_CACHE_DIR");
  }

  @Test
  void damageWhileItIsOpenIsNotShippedEither() throws Exception {
    try (Environment environment =
        new Environments(variables()).open(Source.file(lock("a", root)).build(), Progress.NONE)) {
      Path archive = environment.archive(Progress.NONE);
      byte[] good = Files.readAllBytes(archive);
      Files.delete(environment.prefix().resolve("share/data"));
      Files.write(archive, Arrays.copyOf(good, 50));

      assertThat(environment.archive(Progress.NONE)).hasBinaryContent(good);
    }
  }

  @ParameterizedTest
  @CsvSource({"share/mine, new", "share/data, b"})
  void whatANotebookWroteStaysWithItAndIsNeverShipped(String name, String text) throws Exception {
    Source source = Source.file(lock("a", root)).build();
    Environments environments = new Environments(variables());
    try (Environment first = environments.open(source, Progress.NONE)) {
      byte[] good = Files.readAllBytes(first.archive(Progress.NONE));
      Files.delete(first.archive(Progress.NONE));
      // In place, and so through the hard link into the package cache.
      Path written = Files.writeString(first.prefix().resolve(name), text);
      Files.setLastModifiedTime(written, FileTime.from(Instant.now().plusSeconds(2)));
      try (Environment second = environments.open(source, Progress.NONE)) {
        assertThat(written).hasContent(text);
        assertThat(second.prefix().resolve("share/data")).hasContent("a");
        assertThat(second.writtenFiles()).isEmpty();
        assertThat(second.listing()).as("what a later change is made from").isNotNull();
        assertThat(second.archive(Progress.NONE)).hasBinaryContent(good);
      }
      assertThat(first.archive(Progress.NONE)).hasBinaryContent(good);
      assertThat(first.writtenFiles()).containsExactly(Path.of(name));
    }
  }

  @Test
  void aDeadProcesssTemporaryFoldersGoWithTheNextScratch() throws Exception {
    Cache cache = Cache.open(variables());
    Path local = Files.createDirectories(root.resolve("elsewhere/spill")).getParent();
    try (Cache.Scratch living = cache.scratch()) {
      Path kept = living.local();
      Path dead =
          Files.createDirectory(
              cache.folder(CacheLayout.TMP).resolve(UUID.randomUUID().toString()));
      Files.createSymbolicLink(dead.resolve("envspark-local"), local);

      cache.scratch().close();

      assertThat(local).doesNotExist();
      assertThat(kept).exists();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'chown 4321 .', belongs to another user",
    "'chgrp 4321 . && chmod 770 .', its group can write",
    "'mkdir -p -m 777 cache cache/envs && chown 4321 cache/envs', another user put it there"
  })
  void aCacheThatAnotherUserCanReachIsRefused(String change, String cause) throws Exception {
    assumeTrue(
        System.getenv("CI") != null || System.getProperty("user.name").equals("root"),
        "Only root can give files away");
    assertThat(new Command(List.of("sh", "-c", change), System.getenv()).in(root).run().exit)
        .isZero();

    assertThatThrownBy(() -> Cache.open(variables()))
        .hasMessageContainingAll(cause, "ENVSPARK_CACHE_DIR");
  }
}
