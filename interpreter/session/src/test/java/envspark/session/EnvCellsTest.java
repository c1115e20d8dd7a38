package envspark.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.session.api.Cell;
import envspark.session.api.Output;
import envspark.session.execution.CellContext;
import envspark.session.state.EnvironmentChanges;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvCellsTest {
  private final EnvironmentChanges changes = mock(EnvironmentChanges.class);
  private final Output output = new RecordedOutput();
  private final List<Cell> used = new ArrayList<>();
  private final EnvCells cells;

  EnvCellsTest() throws Exception {
    EnvironmentFollower follower = mock(EnvironmentFollower.class);
    doAnswer(call -> used.add(call.getArgument(0))).when(follower).useCell(any(), any());
    when(changes.cell()).thenAnswer(call -> used.stream().reduce((earlier, later) -> later));
    CellContext context = new CellContext();
    context.switchTo(output);
    cells = new EnvCells(follower, changes, context);
  }

  private static Cell env(String id, String lock) {
    return Cell.of(Cell.Kind.ENV, Map.of(), "spec").withId(id).withLock(lock);
  }

  /** Returns the lock that the cell's solve was given. */
  private String run(String id, String lock) throws Exception {
    when(changes.lockToCarry()).thenReturn(Optional.of(lock));
    cells.run(env(id, lock));
    return used.get(used.size() - 1).lock();
  }

  @Test
  void aSavedLockCountsUnlessItIsTheOneThatTheRunningVersionsBeganAs() throws Exception {
    assertThat(run("a", "1")).isEqualTo("1");
    assertThat(run("a", "1")).isEmpty();
    assertThat(run("b", "2")).isEqualTo("2");
    assertThat(run("a", "1")).as("after another cell").isEqualTo("1");
    assertThat(run("a", "0")).as("from an earlier revision").isEqualTo("0");
  }

  @ParameterizedTest
  @CsvSource({
    "'# spec 1;six-1', '# spec 2;six-1', restored from",
    "six-1, six-2, other packages than at its last run",
    "'', six-2, has saved nothing yet",
    "'', , restored from"
  })
  void onlyTheSameVersionsAreCalledRestored(String saved, String solved, String status)
      throws Exception {
    when(changes.lockToCarry())
        .thenReturn(Optional.ofNullable(solved).map(lock -> lock.replace(';', '\n')));
    cells.restore(env("a", saved.replace(';', '\n')));

    assertThat(output.toString()).contains(status).hasLineCount(1);
    assertThat(output.toString().contains("restored")).isEqualTo(status.contains("restored"));
  }
}
