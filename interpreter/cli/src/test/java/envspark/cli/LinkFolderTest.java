package envspark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinkFolderTest {
  @TempDir Path folder;
  @TempDir Path installed;

  private Path write(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  /** Links with a line of bash in place of 'envspark exec'. */
  private List<String> link(String bash, String defaults) throws IOException {
    LinkFolder link = new LinkFolder(folder);
    link.check();
    return link.write(Files.writeString(installed.resolve("envspark"), bash), List.of(), defaults);
  }

  private String python(Map<String, String> variables) throws Exception {
    return new Command(List.of(folder.resolve("bin/python").toString()), variables).run().out;
  }

  @ParameterizedTest
  @ValueSource(strings = {"bin", "bin/python", "bin/Rscript", "pyvenv.cfg", ".link/start"})
  void aUsersFileInTheWayIsRefused(String name) throws IOException {
    Path file = write(name, "mine");

    assertThatThrownBy(() -> link(":", ""))
        .isInstanceOf(EnvsparkException.class)
        .hasMessageContaining("Name another");
    assertThat(file).hasContent("mine");
  }

  @Test
  void aVenvsBrokenLinkIsRefused() throws IOException {
    Files.createSymbolicLink(
        Files.createDirectory(folder.resolve("bin")).resolve("python"), Path.of("gone"));

    assertThatThrownBy(() -> link(":", "")).hasMessageContaining("bin/python is there already");
  }

  @Test
  void aFolderWithOtherFilesKeepsThemAndBecomesNoVenv() throws IOException {
    Path ignore = write(".gitignore", "mine");
    Path tool = write("bin/tool", "mine");

    assertThat(link(":", "")).hasSize(2);

    assertThat(List.of(ignore, tool)).allSatisfy(file -> assertThat(file).hasContent("mine"));
    assertThat(folder.resolve("pyvenv.cfg")).doesNotExist();
  }

  @Test
  void linkingAgainUpdates() throws Exception {
    link("echo first", "");

    assertThat(link("echo second", "")).isEmpty();

    assertThat(python(Map.of())).isEqualTo("second\n");
  }

  @Test
  void envsparkDoesNotFindTheScriptsOnItsPath() throws Exception {
    link("echo $PATH", "");
    String bin = folder.toRealPath() + "/bin";

    assertThat(python(Map.of("PATH", bin + ":" + bin + ":/usr/bin:" + bin + ":/bin")))
        .isEqualTo("/usr/bin:/bin\n");
  }

  @Test
  void savedVariablesGiveWayToTheCallersAndToPruning() throws Exception {
    Path cache = Path.of("/nowhere/cache");
    Map<String, String> shell =
        Map.of(
            "HADOOP_CONF_DIR", "/it's $here",
            "SPARK_HOME", cache + "/envs/pruned",
            "JAVA_HOME", "/saved",
            "TOKEN", "secret");
    link(
        "echo \"$ENVSPARK_CACHE_DIR,$HADOOP_CONF_DIR,$SPARK_HOME,$JAVA_HOME,$TOKEN\"",
        SavedVariables.script(shell, cache));

    assertThat(python(Map.of("JAVA_HOME", "/callers")))
        .isEqualTo("/nowhere/cache,/it's $here,,/callers,\n");
  }
}
