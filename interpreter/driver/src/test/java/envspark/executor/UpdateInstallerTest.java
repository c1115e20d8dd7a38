package envspark.executor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyBoolean;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpdateInstallerTest {
  private final List<String> events = new ArrayList<>();
  private final List<Runnable> afterOldWorkers = new ArrayList<>();
  private final NodeEnvironment environment = mock(NodeEnvironment.class);
  private final RunningTasks tasks = mock(RunningTasks.class);
  private final UpdateInstaller installer =
      new UpdateInstaller(environment, tasks, () -> events.add("reset JVM"));
  @TempDir Path folder;

  UpdateInstallerTest() throws IOException {
    doAnswer(call -> did("code " + number(call.getArgument(0))))
        .when(environment)
        .replaceCode(any());
    doAnswer(
            call -> {
              List<File> changes = call.getArgument(0);
              String idle = call.<Boolean>getArgument(1) ? " while idle" : "";
              return did("packages " + changes.stream().map(this::number).toList() + idle);
            })
        .when(environment)
        .changePackages(any(), anyBoolean());
    doAnswer(call -> events.add("new workers") && afterOldWorkers.add(call.getArgument(0)))
        .when(tasks)
        .retireWorkers(any());
    doAnswer(
            call ->
                events.add(
                    "same packages, other " + new TreeSet<>(call.<Set<String>>getArgument(0))))
        .when(tasks)
        .renewWorkers(any(), any());
  }

  private int number(File update) {
    return Integer.parseInt(update.getName().substring(9, 15));
  }

  private Runnable did(String change) {
    events.add(change);
    return () -> events.add("remove what came before " + change);
  }

  private Path arrive(int number, String kind) throws IOException {
    return Files.writeString(folder.resolve("envspark-%06d-4-%s".formatted(number, kind)), "data");
  }

  private List<String> startTask() throws IOException {
    events.clear();
    installer.installNew(folder.toFile());
    return events;
  }

  @Test
  void aNewExecutorAppliesEveryChangeOfPackagesInOrderAndOnlyTheLastCode() throws Exception {
    when(tasks.isIdle()).thenReturn(true);
    arrive(10, "packages");
    arrive(11, "code");
    arrive(1, "code");
    arrive(9, "packages");
    arrive(2, "packages");

    assertThat(startTask())
        .containsExactly("code 11", "packages [2, 9, 10] while idle", "new workers");
  }

  @Test
  void anUpdateIsAppliedOnceAndOtherFilesNever() throws Exception {
    Files.writeString(folder.resolve("a-users-code"), "");
    assertThat(startTask()).isEmpty();
    arrive(1, "packages");
    assertThat(startTask()).containsExactly("packages [1]", "new workers");
    assertThat(startTask()).isEmpty();
    arrive(2, "packages");
    assertThat(startTask()).containsExactly("packages [2]", "new workers");
  }

  @Test
  void aFileThatIsStillBeingCopiedHoldsBackTheLaterOnes() throws Exception {
    arrive(1, "packages");
    Files.writeString(arrive(2, "packages"), "da");
    arrive(3, "packages");
    assertThat(startTask()).containsExactly("packages [1]", "new workers");

    arrive(2, "packages");

    assertThat(startTask()).containsExactly("packages [2, 3]", "new workers");
  }

  @Test
  void onlyAResetResetsTheJvm() throws Exception {
    arrive(1, "restart");
    assertThat(startTask()).containsExactly("new workers");
    arrive(2, "reset");
    assertThat(startTask()).containsExactly("reset JVM", "same packages, other []");
  }

  @Test
  void anEditChangesTheModulesThatWereThereAndThoseThatAre() throws Exception {
    when(environment.modulesOfCode())
        .thenReturn(Set.of("gone", "lib"))
        .thenReturn(Set.of("lib", "new"));
    arrive(1, "code");
    assertThat(startTask()).containsExactly("code 1", "same packages, other [gone, lib, new]");
  }

  @Test
  void oldFoldersStayUntilTheOldWorkersHaveEnded() throws Exception {
    arrive(1, "packages");
    arrive(2, "code");
    assertThat(startTask()).noneMatch(event -> event.startsWith("remove"));

    afterOldWorkers.forEach(Runnable::run);

    assertThat(events)
        .contains("remove what came before code 2", "remove what came before packages [1]");
  }

  @Test
  void codeThatArrivesLateDoesNotReplaceNewerCode() throws Exception {
    arrive(3, "code");
    startTask();
    arrive(1, "packages");
    arrive(2, "code");

    assertThat(startTask()).containsExactly("packages [1]", "new workers");
  }

  @Test
  void packagesThatArriveLateAreNotAppliedOverNewerOnes() throws Exception {
    arrive(2, "packages");
    startTask();
    arrive(1, "packages");

    assertThatThrownBy(this::startTask).hasMessageContaining("arrived after a later one");
    assertThat(events).isEmpty();
  }

  @Test
  void aFailedUpdateFailsEveryLaterTaskToo() throws Exception {
    doThrow(new IOException("disk full")).when(environment).changePackages(any(), anyBoolean());
    arrive(1, "packages");

    assertThatThrownBy(this::startTask).hasMessage("disk full");
    assertThatThrownBy(this::startTask).hasMessage("disk full");
    assertThat(afterOldWorkers).isEmpty();
  }

  @Test
  void aFolderThatCannotBeReadIsNotTakenForEmpty() {
    assertThatThrownBy(() -> installer.installNew(folder.resolve("none").toFile()))
        .hasMessageEndingWith("none cannot be read");
  }
}
