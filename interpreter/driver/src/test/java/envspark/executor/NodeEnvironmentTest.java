package envspark.executor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class NodeEnvironmentTest {
  /** Takes the same arguments as the real script, and appends each change to one file. */
  private static final String CHANGE_SH =
      """
      #!/bin/bash -e
      [ -d "$2" ] || cp -a "$1/" "$2"
      cat "${@:3}" >>"$2/changes"
      ln -sfn "$2" environment
      """;

  @TempDir Path folder;
  private Path shared;
  private NodeEnvironment environment;

  @BeforeEach
  void startExecutor() throws IOException {
    shared = folder.toRealPath().resolve("shared");
    Path script = Files.createDirectories(shared.resolve("etc/envspark")).resolve("change.sh");
    Files.writeString(script, CHANGE_SH).toFile().setExecutable(true);
    Files.createSymbolicLink(folder.resolve("environment"), shared);
    environment = new NodeEnvironment(folder.toFile());
  }

  private Runnable change(String text, boolean idle) throws IOException {
    File change = Files.writeString(folder.resolve("change"), text).toFile();
    return environment.changePackages(List.of(change), idle);
  }

  private File code(String text) throws Exception {
    Files.writeString(folder.resolve("module.py"), text);
    ProcessBuilder tar = new ProcessBuilder("tar", "-czf", "code", "module.py");
    assertThat(tar.directory(folder.toFile()).start().waitFor()).isZero();
    return folder.resolve("code").toFile();
  }

  private Path target(String link) throws IOException {
    return folder.resolve(link).toRealPath();
  }

  private static void awaitRemoval(Path path) throws InterruptedException {
    while (Files.exists(path)) {
      Thread.sleep(5);
    }
  }

  @Test
  void aFolderIsChangedInPlaceOnlyIfItIsTheExecutorsOwnAndUnused() throws Exception {
    change("a", true).run();
    Path first = target("environment");
    change("b", true).run();
    assertThat(target("environment")).isEqualTo(first);

    Runnable removeFirst = change("c", false);

    Path second = target("environment");
    assertThat(first.resolve("changes")).hasContent("ab");
    assertThat(second.resolve("changes")).hasContent("abc");
    removeFirst.run();
    awaitRemoval(first);
    environment.removeOwnFolder();
    awaitRemoval(second);
    assertThat(shared.toFile().list()).containsExactly("etc");
  }

  @Test
  void newCodeGoesIntoANewFolder() throws Exception {
    assertThat(environment.modulesOfCode()).isEmpty();
    environment.replaceCode(code("old")).run();
    assertThat(environment.modulesOfCode()).containsExactly("module");
    Path first = target("envspark-code");

    Runnable removeFirst = environment.replaceCode(code("new"));

    assertThat(first.resolve("module.py")).hasContent("old");
    removeFirst.run();
    awaitRemoval(first);
    assertThat(folder.resolve("envspark-code/module.py")).hasContent("new");
  }

  @Test
  void aDamagedArchiveFailsWithTarsWordsAndLeavesTheLink() throws Exception {
    environment.replaceCode(code("old")).run();
    File damaged = Files.writeString(folder.resolve("damaged"), "not gzip").toFile();

    assertThatThrownBy(() -> environment.replaceCode(damaged)).hasMessageContaining("tar: ");
    assertThat(folder.resolve("envspark-code/module.py")).hasContent("old");
  }

  @Test
  void aCancelledTaskFinishesTheChangeAndStaysInterrupted() throws Exception {
    Thread.currentThread().interrupt();
    File change = new File(shared.toFile(), "etc/envspark/change.sh");

    environment.changePackages(List.of(change), true).run();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(folder.resolve("environment/changes")).hasContent(CHANGE_SH);
  }
}
