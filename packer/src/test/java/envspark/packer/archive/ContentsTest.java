package envspark.packer.archive;

import static envspark.packer.archive.FakePrefix.SITE;
import static envspark.packer.archive.FakePrefix.read;
import static envspark.packer.archive.FakePrefix.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.contents.Filter;
import envspark.packer.contents.PackOptions;
import envspark.packer.prefix.NeutralPrefix;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive holds what is on disk, and nothing that it should not. */
class ContentsTest {
  @TempDir Path root;
  private FakePrefix prefix;

  @BeforeEach
  void create() throws IOException {
    prefix = new FakePrefix(root);
  }

  @Test
  void whatPipOverwroteOrRemovedIsPackedAsItIsOnDisk() throws Exception {
    prefix.record("replaced", SITE + "r.py", SITE + "r_old.py", SITE + "r-1.0.dist-info/METADATA");
    prefix.record("removed", SITE + "gone.py", SITE + "gone-1.0.dist-info/METADATA");
    prefix.file(SITE + "r.py", "pip's");
    prefix.file(SITE + "r-2.0.dist-info/INSTALLER", "pip\n");
    prefix.file(SITE + "r-2.0.dist-info/RECORD", "r.py,sha256=x,5\n../../../bin/r,,\n");

    Path unpacked = prefix.unpacked();

    assertThat(unpacked.resolve(SITE + "r.py")).hasContent("pip's");
    assertThat(unpacked.resolve(SITE + "gone.py")).doesNotExist();
  }

  @Test
  void filesLostOtherwiseAreNamedUnlessIgnored() throws Exception {
    prefix.record("broken", "lib/libx.so", "lib/x.pyc", "lib/kept");
    prefix.file("lib/kept", "");

    assertThatThrownBy(prefix::unpacked)
        .hasMessageContainingAll("broken: lib/libx.so\n", "--ignore-missing-files");
    assertThat(prefix.unpacked(PackOptions.builder().ignoreMissingFiles(true)).resolve("lib/kept"))
        .exists();
  }

  @Test
  void noPackageCacheOrHistoryIsNeededToRelocate() throws Exception {
    Map<String, Object> record =
        new HashMap<>(Map.of("files", List.of("etc/a.conf"), "extracted_package_dir", "/gone"));
    record.put("link", null);
    prefix.record("a", record);
    prefix.file("etc/a.conf", "home=@PREFIX@/share other=@PREFIX@2");

    assertThat(prefix.unpacked().resolve("etc/a.conf"))
        .hasContent("home=" + NeutralPrefix.PATH + "/share other=" + prefix.path + "2");
  }

  @Test
  void eachPathComesOnceAndLinksStayLinks() throws Exception {
    prefix.file("lib/python3.10/m.py", "m");
    prefix.link("lib/python3.1", "python3.10");
    prefix.link("bin/relative", "../lib/python3.1/m.py");
    prefix.link("bin/absolute", prefix.path.resolve("lib/python3.10/m.py"));
    prefix.link("bin/roundabout", "../../" + prefix.path.getFileName() + "/lib/python3.10/m.py");
    prefix.link("bin/dangling", "nothing");
    prefix.record("one", "lib/python3.10/m.py", "lib/python3.1");
    prefix.record("two", "lib/python3.10/m.py", "lib/python3.1/m.py", "bin/relative");

    assertThat(run("tar", "-tf", prefix.pack(PackOptions.builder())).lines())
        .doesNotHaveDuplicates()
        .doesNotContain("lib/python3.1/m.py", "bin/dangling");
    Path unpacked = prefix.unpacked();
    assertThat(Files.readSymbolicLink(unpacked.resolve("bin/relative")))
        .hasToString("../lib/python3.1/m.py");
    for (String link : List.of("relative", "absolute", "roundabout")) {
      assertThat(unpacked.resolve("bin/" + link).toRealPath())
          .isEqualTo(unpacked.resolve("lib/python3.10/m.py"));
    }
  }

  @Test
  void aLinkOutOfThePrefixIsResolvedOrRefused() throws Exception {
    prefix.link("ssl/roots", Files.writeString(root.resolve("roots"), "outside"));
    assertThat(prefix.unpacked().resolve("ssl/roots"))
        .hasContent("outside")
        .matches(file -> !Files.isSymbolicLink(file));

    prefix.link("data", Files.createDirectory(root.resolve("data")));
    assertThatThrownBy(prefix::unpacked)
        .hasMessageContainingAll("data is a link", "--exclude 'data'");
    prefix.link("lost", "/no/such/file");
    assertThatThrownBy(
            () -> prefix.unpacked(PackOptions.builder().filters(List.of(Filter.exclude("data")))))
        .hasMessageContainingAll("lost is a link", "does not exist");
  }

  @Test
  void aVenvIsRefused() throws Exception {
    Files.delete(prefix.path.resolve("conda-meta"));
    prefix.file("pyvenv.cfg", "home = /usr/bin");

    assertThatThrownBy(prefix::unpacked).hasMessageContainingAll("is a venv", "requirements.txt");
  }

  @Test
  void twoNamesForOneFileAreBothRightAndTheFileIsNotEdited() throws Exception {
    String text = "#!@PREFIX@/bin/python\nprint(1)\n";
    prefix.file("bin/python", "");
    prefix.script("bin/tool", text);
    Files.createDirectories(prefix.path.resolve("libexec/deep"));
    Files.createLink(prefix.path.resolve("libexec/deep/tool"), prefix.path.resolve("bin/tool"));
    Path inPackageCache = Files.createLink(root.resolve("cached"), prefix.path.resolve("bin/tool"));

    Path unpacked = prefix.unpacked();

    assertThat(read(unpacked.resolve("bin/tool"))).contains("}/../\"'bin/python'");
    assertThat(read(unpacked.resolve("libexec/deep/tool"))).contains("}/../../\"'bin/python'");
    assertThat(read(inPackageCache)).startsWith("#!" + prefix.path);
  }

  @Test
  void editableInstallsAreRefusedByNameAndHarmlessPthFilesPass() throws Exception {
    prefix.file(
        SITE + "harmless.pth",
        "# remark\nimport os; os.sep\ninside\n@PREFIX@/lib\n/no/such/folder\n");
    prefix.file(SITE + "inside/m.py", "");
    assertThat(prefix.unpacked().resolve(SITE + "harmless.pth")).exists();

    prefix.file(SITE + "__editable__.mylib-0.1.pth", "import finder");
    prefix.file(SITE + "old.egg-link", Files.createDirectory(root.resolve("src")) + "\n.");
    assertThatThrownBy(prefix::unpacked)
        .hasMessageContainingAll("mylib-0.1", "old.egg-link", "--ignore-editable-packages");
    assertThat(prefix.unpacked(PackOptions.builder().ignoreEditablePackages(true)))
        .isNotEmptyDirectory();
  }

  @Test
  void activationGoesIntoEachPythonAndNeedsNone() throws Exception {
    prefix.file("lib/R/COPYING", "");
    assertThat(prefix.unpacked().resolve("bin/activate")).exists();

    prefix.file("lib/python3.13t/site.py", "");
    assertThat(prefix.unpacked().resolve("lib/python3.13t/site-packages/00-envspark.pth")).exists();
  }

  @Test
  void noCredentialGetsIn() throws Exception {
    String channel = "https://me:s3cret@example.org/t/s3cret/main";
    prefix.record(
        "a",
        Map.of(
            "files",
            List.of(),
            "url",
            channel + "/noarch/a-1.0-0.conda",
            "channel",
            channel + "/noarch"));
    prefix.file("conda-meta/history", "# cmd: conda create -c " + channel);
    prefix.file(".condarc", "channels: [" + channel + "]");
    prefix.file("pip.conf", "index-url = " + channel);
    prefix.file(
        SITE + "b-1.dist-info/direct_url.json", "{\"url\": \"" + channel + "/b.whl?key=s3cret\"}");

    assertThat(read(prefix.pack(PackOptions.builder().format(PackOptions.Format.TAR))))
        .contains("\"channel\":\"main\"", "https://example.org/main/b.whl\"")
        .doesNotContain("s3cret");
  }

  @Test
  void longAndForeignNamesEmptyFoldersAndModesSurvive() throws Exception {
    String deep = "d/".repeat(70) + "x".repeat(120);
    prefix.script(deep, "deep");
    prefix.link("far", deep);
    run(
        "/bin/sh",
        "-c",
        "cd \"$0\" && mkdir empty && echo text > \"$(printf 'caf\\303\\251 #1')\"",
        prefix.path);

    Path unpacked = prefix.unpacked(PackOptions.builder().arcroot("opt/env")).resolve("opt/env");

    assertThat(unpacked.resolve("far")).hasContent("deep").isExecutable();
    assertThat(unpacked.resolve("empty")).isEmptyDirectory();
    assertThat(run("/bin/sh", "-c", "cat \"$0/$(printf 'caf\\303\\251 #1')\"", unpacked))
        .isEqualTo("text\n");
  }

  @Test
  void theLastFilterThatMatchesDecides() throws Exception {
    for (String name : List.of("lib/a.a", "lib/deep/b.a", "lib/keep1.a", "lib/keepx.a")) {
      prefix.file(name, "");
    }
    prefix.link("lib/alias", "a.a");
    List<Filter> filters =
        List.of(
            Filter.include("lib/a.a"), Filter.exclude("*.a"), Filter.include("lib/keep[!a-z].?"));

    assertThat(
            run("tar", "-tf", prefix.pack(PackOptions.builder().filters(filters)))
                .lines()
                .filter(name -> name.startsWith("lib/")))
        .containsExactly("lib/keep1.a");
  }

  @Test
  void aZipHoldsCopiesInPlaceOfLinks() throws Exception {
    prefix.file("share/terminfo/x", "entry");
    prefix.link("lib/terminfo", "../share/terminfo");
    prefix.link("share/terminfo/loop", "..");

    try (ZipFile zip =
        ZipFile.builder()
            .setPath(prefix.pack(PackOptions.builder().format(PackOptions.Format.ZIP)))
            .get()) {
      assertThat(Collections.list(zip.getEntries())).noneMatch(ZipArchiveEntry::isUnixSymlink);
      assertThat(zip.getInputStream(zip.getEntry("lib/terminfo/x"))).hasContent("entry");
    }
  }

  @Test
  void aFailureKeepsTheExistingArchiveAndLeavesNoOther() throws Exception {
    prefix.file("a", "a");
    Path archive =
        Files.writeString(Files.createDirectory(root.resolve("out")).resolve("env.tar.gz"), "old");
    Progress growFile =
        (stage, fraction) -> {
          try {
            prefix.file("a", "longer".repeat(1 + (int) (100 * fraction)));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };

    assertThatThrownBy(
            () ->
                new Packer(prefix.cache, PackOptions.builder().build())
                    .pack(prefix.path, archive, growFile))
        .hasMessageContaining("changed while it was being packed");
    assertThat(Folders.list(archive.getParent())).containsExactly(archive);
    assertThat(archive).hasContent("old");
  }

  @Test
  void whatWasInstalledUnderAPrivateUmaskIsReadableToAll() throws Exception {
    FakePrefix own = new FakePrefix(root, "private");
    Files.setPosixFilePermissions(
        own.file("data", ""), PosixFilePermissions.fromString("rw-------"));
    Files.setPosixFilePermissions(
        own.file("tool", ""), PosixFilePermissions.fromString("rwx------"));
    assertThat(FakePrefix.run("tar", "-tvf", own.pack(PackOptions.builder())))
        .containsPattern("-rw-r--r-- .* data\n")
        .containsPattern("-rwxr-xr-x .* tool\n");
  }

  @Test
  void anArchiveWithExcludedFilesCanBePackedAgain() throws Exception {
    FakePrefix own = new FakePrefix(root, "whole");
    own.file("include/a.h", "");
    own.file("lib/a.so", "");
    own.record("a", "include/a.h", "lib/a.so");
    Path unpacked =
        own.unpacked(PackOptions.builder().filters(List.of(Filter.exclude("include/*"))));
    assertThat(
            new FakePrefix(root, unpacked.getFileName().toString()).unpacked().resolve("lib/a.so"))
        .exists();
  }
}
