package envspark.launch.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LiveCodeTest {
  @TempDir Path root;

  private void write(String... names) throws IOException {
    for (String name : names) {
      Files.createDirectories(Folders.parent(root.resolve(name)));
      Files.writeString(root.resolve(name), "# as written\n");
    }
  }

  private List<Path> path(String source) throws IOException {
    return LiveCode.write(
        List.of(root.resolve(source)), root.resolve("built"), root.resolve("code"));
  }

  @Test
  void aFolderOfModulesIsOnThePathItself() throws Exception {
    write("lib/a.py", "built/a.py");

    assertThat(path("lib")).containsExactly(root.resolve("lib"));
  }

  @Test
  void aPackageIsLinkedWithoutWhatLiesBesideIt() throws Exception {
    write("work/pkg/__init__.py", "work/other.py", "built/pkg/__init__.py");

    assertThat(path("work/pkg")).containsExactly(root.resolve("code"));
    assertThat(Folders.list(root.resolve("code"))).hasSize(1);
    assertThat(Files.readSymbolicLink(root.resolve("code/pkg")))
        .isEqualTo(root.resolve("work/pkg"));
  }

  @Test
  void aProjectsPlainModulesComeFromTheirSourceAndAreNoInput() throws Exception {
    write(
        "p/setup.py", "p/src/pkg/__init__.py", "built/pkg/__init__.py", "built/p.dist-info/RECORD");
    try (Inputs inputs = Inputs.watch()) {
      assertThat(path("p")).containsExactly(root.resolve("p/src"), root.resolve("code"));
      assertThat(root.resolve("code/p.dist-info/RECORD")).isRegularFile();

      Files.writeString(root.resolve("p/src/pkg/__init__.py"), "edited = True");
      assertThat(inputs.areUnchanged()).isTrue();
    }
  }

  @Test
  void aPackageThatTheBuildAddsToIsACopyAndItsSourcesAreInputs() throws Exception {
    write("p/setup.py", "p/src/pkg/__init__.py", "built/pkg/__init__.py", "built/pkg/fast.so");
    try (Inputs inputs = Inputs.watch()) {
      assertThat(path("p")).containsExactly(root.resolve("code"));
      assertThat(root.resolve("code/pkg/fast.so")).isRegularFile();

      write("p/src/pkg/new.c");
      assertThat(inputs.areUnchanged()).isFalse();
    }
  }

  @Test
  void aZipIsACopyAndAnInput() throws Exception {
    write("a.zip", "built/a.py");
    try (Inputs inputs = Inputs.watch()) {
      assertThat(path("a.zip")).containsExactly(root.resolve("code"));
      assertThat(root.resolve("code/a.py")).isRegularFile();
      assertThat(inputs.noted(Inputs.Aspect.CONTENT)).containsOnlyKeys(root.resolve("a.zip"));
    }
  }
}
