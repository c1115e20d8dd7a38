package envspark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.format.Definition;
import envspark.packer.format.Requirements;
import envspark.packer.format.Text;
import envspark.packer.support.Command;
import envspark.packer.support.Inputs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.function.IOConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** After each kind of change, bash and Java must both notice it, or both pass over it. */
class InputChecksTest {
  @TempDir Path root;

  private boolean isUnchangedAfter(IOConsumer<Path> change) throws Exception {
    Path folder = Files.createTempDirectory(root, "it's a \"$x\" \\ *\n");
    Files.writeString(folder.resolve("small"), "one");
    Files.write(folder.resolve("large"), new byte[2 << 20]);
    Files.createDirectories(folder.resolve("empty"));
    Files.createFile(Files.createDirectories(folder.resolve("listed")).resolve("a b"));
    try (Inputs inputs = Inputs.watch()) {
      List.of("small", "large", "absent").forEach(name -> Inputs.content(folder.resolve(name)));
      List.of("empty", "listed").forEach(name -> Inputs.names(folder.resolve(name)));
      Path script =
          Files.writeString(
              folder.resolve("check.sh"), InputChecks.write(inputs, folder.resolve("digests")));
      change.accept(folder);
      Command.Result bash =
          new Command(List.of("/bin/bash", "-c", ". \"$0\"", script.toString()), Map.of()).run();
      assertThat(bash.exit == 0).as(bash.tail()).isEqualTo(inputs.areUnchanged());
      return inputs.areUnchanged();
    }
  }

  @Test
  void changesAreNoticed() throws Exception {
    List<IOConsumer<Path>> changes =
        List.of(
            at -> {
              FileTime before = Files.getLastModifiedTime(at.resolve("small"));
              Files.setLastModifiedTime(Files.writeString(at.resolve("small"), "two"), before);
            },
            at -> Files.delete(at.resolve("small")),
            at -> Files.setLastModifiedTime(at.resolve("large"), FileTime.fromMillis(1001)),
            at -> Files.createFile(at.resolve("absent")),
            at -> Files.createFile(at.resolve("empty/new")),
            at -> Files.createFile(at.resolve("listed/new")),
            at -> Files.delete(at.resolve("listed/a b")),
            at -> Files.move(at.resolve("listed/a b"), at.resolve("listed/c")));
    for (int i = 0; i < changes.size(); i++) {
      assertThat(isUnchangedAfter(changes.get(i))).as("change %d", i).isFalse();
    }
  }

  @Test
  void savingTheSameTextAndToolsLitterAreNoChange() throws Exception {
    assertThat(
            isUnchangedAfter(
                at -> {
                  Files.writeString(at.resolve("small"), "one");
                  Files.createDirectory(at.resolve("empty/__pycache__"));
                  Files.createFile(at.resolve("listed/.a.swp"));
                }))
        .isTrue();
  }

  @Test
  void includedFilesAndThoseBesideTheEnvironmentFileAreInputs() throws Exception {
    Path file = Files.writeString(root.resolve("requirements.txt"), "-r more.txt\n");
    Path more = Files.writeString(root.resolve("more.txt"), "six\n");
    Path pin = Files.writeString(root.resolve(".python-version"), "3.13\n");
    try (Inputs inputs = Inputs.watch()) {
      Requirements.of(Definition.read(Text.of(file), "linux-64", "", "").spec.orElseThrow());

      assertThat(inputs.noted(Inputs.Aspect.CONTENT)).containsOnlyKeys(file, more, pin);
    }
  }
}
