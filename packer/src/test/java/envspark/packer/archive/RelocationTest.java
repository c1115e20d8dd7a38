package envspark.packer.archive;

import static envspark.packer.archive.FakePrefix.read;
import static envspark.packer.archive.FakePrefix.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.contents.PackOptions;
import envspark.packer.contents.PrefixText;
import envspark.packer.prefix.Activation;
import envspark.packer.prefix.DeclaredVariables;
import envspark.packer.prefix.NeutralPrefix;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RelocationTest {
  private static final String NEUTRAL = NeutralPrefix.PATH;

  @TempDir Path root;

  /** A C string as conda leaves it after writing the prefix over each placeholder. */
  private static String installed(String template, Object prefix, int placeholder) {
    String text = template.replace("@", prefix.toString());
    return text
        + "\0".repeat(template.replace("@", "p".repeat(placeholder)).length() - text.length() + 1);
  }

  private static void binary(FakePrefix prefix, String content, int placeholder)
      throws IOException {
    prefix.file("lib/libx.so", content);
    Map<String, Object> path =
        Map.of("_path", "lib/libx.so", "prefix_placeholder", "p".repeat(placeholder));
    prefix.record(
        "x", Map.of("files", List.of("lib/libx.so"), "paths_data", Map.of("paths", List.of(path))));
  }

  @Property(seed = "6", tries = 25)
  void aBinaryEqualsOneInstalledAtTheDestination(@ForAll Random random) throws Exception {
    Path folder = Files.createTempDirectory("relocation");
    try {
      FakePrefix prefix = new FakePrefix(folder);
      String destination = "/" + "d".repeat(1 + random.nextInt(199));
      StringBuilder here = new StringBuilder();
      StringBuilder there = new StringBuilder();
      // Sizes around the reading buffer's, so that strings fall on its edges.
      for (int size = random.nextInt(3 << 20); here.length() <= size; ) {
        String filler = "\0" + "\u00ff".repeat(random.nextInt(700));
        String template = List.of("@/lib", "-I@/a:@/b\nmore", "@").get(random.nextInt(3));
        here.append(filler).append(installed(template, prefix.path, 200));
        there.append(filler).append(installed(template, destination, 200));
      }
      binary(prefix, here.toString(), 200);

      String packed =
          read(
              prefix
                  .unpacked(PackOptions.builder().destPrefix(destination))
                  .resolve("lib/libx.so"));

      assertThat(Arrays.mismatch(packed.toCharArray(), there.toString().toCharArray()))
          .isEqualTo(-1);
    } finally {
      Folders.delete(folder);
    }
  }

  @Property(seed = "7", tries = 15)
  void textOfAnySizeIsReplacedWhole(@ForAll Random random) throws Exception {
    Path folder = Files.createTempDirectory("relocation");
    try {
      FakePrefix prefix = new FakePrefix(folder);
      StringBuilder text = new StringBuilder();
      for (int size = random.nextInt(3 << 20); text.length() <= size; ) {
        text.append(" ".repeat(1 + random.nextInt(60))).append("@PREFIX@");
      }
      prefix.file("a.txt", text.toString());

      String packed = read(prefix.unpacked().resolve("a.txt"));

      assertThat(
              Arrays.mismatch(
                  packed.toCharArray(), text.toString().replace("@PREFIX@", NEUTRAL).toCharArray()))
          .isEqualTo(-1);
    } finally {
      Folders.delete(folder);
    }
  }

  @Test
  void onlyWholePathsAreReplaced() throws IOException {
    PrefixText text = new PrefixText(List.of("/env"), "/new");

    assertThat(text.replaceText("/env -L/env/lib file:///env /usr/bin/env /env2 /env.d my/env"))
        .isEqualTo("/new -L/new/lib file:///new /usr/bin/env /env2 /env.d my/env");
  }

  @Test
  void aDestinationLongerThanThePlaceholderIsRefused() throws Exception {
    FakePrefix prefix = new FakePrefix(root);
    binary(prefix, installed("@/lib", prefix.path, 120) + "\0".repeat(500), 120);

    assertThatThrownBy(() -> prefix.pack(PackOptions.builder().destPrefix("/" + "d".repeat(120))))
        .hasMessageContainingAll("lib/libx.so", "120 bytes");
  }

  @Test
  void binariesThatCondaDidNotRewriteKeepTheirLayout() throws Exception {
    FakePrefix prefix = new FakePrefix(root);
    Path data = prefix.file("data.zip", "PK\0@PREFIX@/lib\0tail");
    prefix.file("built.so", "\u007fELF\0@PREFIX@/lib\0tail");

    Path unpacked = prefix.unpacked();

    assertThat(unpacked.resolve("data.zip")).hasSameBinaryContentAs(data);
    assertThat(read(unpacked.resolve("built.so")))
        .isEqualTo(
            "\u007fELF\0"
                + NEUTRAL
                + "/".repeat(prefix.path.toString().length() - NEUTRAL.length())
                + "/lib\0tail");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "#!@PREFIX@/bin/python\n",
        "#! /an/older/prefix/bin/python\r\n",
        "#!/usr/bin/env python\n",
        "#!/bin/sh\n'''exec' @PREFIX@/bin/python \"$0\" \"$@\"\n' '''\n",
        "#!/bin/sh\n'''exec' \"/older prefix/bin/python\" \"$0\" \"$@\" #'''\n"
      })
  void aScriptStartsTheEnvironmentsInterpreter(String header) throws Exception {
    FakePrefix prefix = new FakePrefix(root);
    prefix.script("bin/python", "#!/bin/sh\necho \"own $# $2\"\n");
    prefix.script("bin/tool", header + "print()\n");
    Path link =
        Files.createSymbolicLink(root.resolve("link"), prefix.unpacked().resolve("bin/tool"));

    assertThat(run(link, "a b")).isEqualTo("own 2 a b\n");
  }

  @Test
  void aShellScriptSeesTheRealPrefixAndTheDeclaredVariables() throws Exception {
    FakePrefix prefix = new FakePrefix(root);
    String value = "a 'b' \"c\" $d `e`\nf\\";
    DeclaredVariables.write(prefix.path, Map.of("ODD", value, "DATA", prefix.path + "/share"));
    prefix.script(
        "bin/x-config", "#!/bin/sh -eu\necho '@PREFIX@' \"$1\" \"$DATA\"\nprintf %s \"$ODD\"\n");

    Path unpacked = prefix.unpacked();

    assertThat(run(unpacked.resolve("bin/x-config"), "--libs"))
        .isEqualTo(unpacked + " --libs " + unpacked + "/share\n" + value);
  }

  @Test
  void aSitesLibhdfsIsFoundWithTheClassPathThatItNeeds() throws Exception {
    FakePrefix prefix = new FakePrefix(root);
    Path library = new FakePrefix(root, "hadoop").file("lib/native/libhdfs.so", "");
    assertThat(
            Activation.variables(
                prefix.path,
                Map.of(
                    "HADOOP_HOME",
                    root.toRealPath() + "/hadoop",
                    "HADOOP_CONF_DIR",
                    "/conf",
                    "SPARK_HOME",
                    "/spark")))
        .containsEntry("ARROW_LIBHDFS_DIR", library.getParent().toString())
        .containsEntry("CLASSPATH", "/conf:/spark/jars/*");
  }
}
