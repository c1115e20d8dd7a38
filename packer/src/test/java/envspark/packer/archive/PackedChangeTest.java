package envspark.packer.archive;

import static envspark.packer.archive.FakePrefix.read;
import static envspark.packer.archive.FakePrefix.run;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.contents.PackOptions;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A node that applies a change has what it would have from the whole archive. */
class PackedChangeTest {
  private static final List<String> NAMES =
      List.of("a", "a/b", "a/b/c.py", "a/d.py", "e/f.py", "e/g", "odd \nname", "-rf");

  private static Set<String> content(Path folder) throws IOException {
    Set<String> rows = new TreeSet<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(file -> !file.endsWith("etc/envspark/removed")).toList()) {
        rows.add(
            folder.relativize(file)
                + " "
                + (Files.isSymbolicLink(file)
                    ? "-> " + Files.readSymbolicLink(file)
                    : Files.isDirectory(file) ? "/" : read(file)));
      }
    }
    return rows;
  }

  /** Files, links and folders take each other's names, and edits keep a file's size. */
  private static FakePrefix random(Path root, String name, Random random) throws IOException {
    FakePrefix prefix = new FakePrefix(root, name);
    prefix.file("kept/target", "@PREFIX@");
    List<String> taken = new ArrayList<>();
    for (String file : NAMES) {
      int kind = random.nextInt(5);
      if (kind < 2 || taken.stream().anyMatch(other -> file.startsWith(other + "/"))) {
        continue;
      }
      taken.add(file);
      if (kind == 2) {
        prefix.link(file, prefix.path.resolve("kept"));
      } else {
        prefix.file(file, "version " + kind);
        if (file.endsWith(".py")) {
          prefix.file(
              file.replaceFirst("(\\w)\\.py", "__pycache__/$1.cpython-313.pyc"), "of " + kind);
        }
      }
    }
    return prefix;
  }

  @Property(seed = "17", tries = 25)
  void changesAppliedInTurnGiveTheLastEnvironmentAndLeaveTheFirst(@ForAll Random random)
      throws Exception {
    Path root = Files.createTempDirectory("changes");
    try {
      FakePrefix first = random(root, "first-prefix", random);
      Path base = first.unpacked();
      Set<String> asUnpacked = content(base);
      Path container = Files.createDirectory(root.resolve("container"));
      Files.createSymbolicLink(container.resolve("environment"), base);
      Listing listing = first.result.listing;
      // A new folder, the same one again, and then another.
      List<String> folders = List.of("one", "one", "two");
      for (int step = 0; step < folders.size(); step++) {
        FakePrefix next = random(root, "prefix-" + step, random);
        Path change = root.resolve("change");
        listing =
            new Packer(next.cache, PackOptions.builder().build())
                .packChange(next.path, listing, 1, change, Progress.NONE)
                .orElseThrow();

        run(
            "/bin/sh",
            "-c",
            "cd \"$0\" && environment/etc/envspark/change.sh environment \"$@\"",
            container,
            folders.get(step),
            change);

        assertThat(content(container.resolve("environment").toRealPath()))
            .isEqualTo(content(next.unpacked()));
      }
      assertThat(content(base)).isEqualTo(asUnpacked);
    } finally {
      Folders.delete(root);
    }
  }

  @Test
  void aChangeHoldsOnlyWhatDiffersAndALargeOneIsDeclined(@TempDir Path root) throws Exception {
    FakePrefix prefix = new FakePrefix(root);
    prefix.file("large", "x".repeat(100_000));
    prefix.pack(PackOptions.builder());
    prefix.file("small", "x");
    Packer packer = new Packer(prefix.cache, PackOptions.builder().build());
    Path change = root.resolve("change");

    assertThat(packer.packChange(prefix.path, prefix.result.listing, 0.25, change, Progress.NONE))
        .isPresent();
    assertThat(run("tar", "-tf", change)).isEqualTo("etc/envspark/removed\nsmall\n");

    prefix.file("large", "y".repeat(100_000));
    assertThat(packer.packChange(prefix.path, prefix.result.listing, 0.25, change, Progress.NONE))
        .isEmpty();
  }
}
