package envspark.packer.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourceTreeTest {
  @TempDir Path folder;

  private void write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), text);
  }

  @Test
  void aPackageWithAModuleNamedSetupIsNoProject() throws IOException {
    write("setup.py", "def connect(): pass");
    write("build/steps.py", "");
    assertThat(SourceTree.isProject(folder)).isTrue();

    write("__init__.py", "");
    assertThat(SourceTree.isProject(folder)).isFalse();
    assertThat(SourceTree.files(folder)).containsKey("build/steps.py");

    write("setup.py", "import os\nfrom setuptools import setup\nsetup()");
    assertThat(SourceTree.isProject(folder)).isTrue();
    assertThat(SourceTree.files(folder)).doesNotContainKey("build/steps.py");
  }
}
