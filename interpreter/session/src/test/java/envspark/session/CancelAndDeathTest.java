package envspark.session;

import static envspark.session.FakeNotebook.env;
import static envspark.session.FakeNotebook.python;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.application.State;
import envspark.launch.driver.DriverClient;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.packer.support.Json;
import envspark.packer.support.Tasks;
import envspark.session.api.Cell;
import envspark.session.api.Output;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(30)
class CancelAndDeathTest {
  private static final Cell SQL = Cell.of(Cell.Kind.SQL, Map.of(), "select 1; select 2");

  private final FakeNotebook notebook = new FakeNotebook();
  private final Output output = notebook.output();
  private final BlockingQueue<Class<?>> blockedAt = new LinkedBlockingQueue<>();
  private final Semaphore goOn = new Semaphore(0);

  CancelAndDeathTest() throws Exception {
    notebook.ok(env("a=1"), python("spark"));
    notebook.application().messages.clear();
  }

  @AfterEach
  void close() throws IOException {
    notebook.close();
  }

  /**
   * Starts SQL on a driver that ends no statement, and no cancelled work, until it may {@link
   * #goOn}.
   */
  private Future<Boolean> startSql() throws InterruptedException {
    notebook.application().hook =
        request -> {
          if (request instanceof ToDriver.Sql || request instanceof ToDriver.AwaitCancelled) {
            blockedAt.add(request.getClass());
            goOn.acquire();
          }
        };
    Future<Boolean> cell = Tasks.start("cell", () -> notebook.session.run(SQL, output));
    assertThat(blockedAt.take()).isEqualTo(ToDriver.Sql.class);
    return cell;
  }

  @Test
  void aCancelledCellEndsOnlyOnceSparkHasStoppedAndRunsNoMoreStatements() throws Exception {
    Future<Boolean> cell = startSql();
    notebook.session.cancel(output);
    assertThat(blockedAt.take()).isEqualTo(ToDriver.AwaitCancelled.class);
    assertThat(output.toString()).isEmpty();
    goOn.release();
    assertThat(cell.get()).isFalse();
    assertThat(output).hasToString("Cancelled.");
    assertThat(notebook.application().messages)
        .containsSubsequence("BeginCell", "Sql", "CancelCell", "AwaitCancelled", "EndCell")
        .containsOnlyOnce("Sql");
  }

  @Test
  void aSecondCancelStopsTheWaitAndSaysSo() throws Exception {
    Future<Boolean> cell = startSql();
    notebook.session.cancel(output);
    blockedAt.take();
    notebook.session.cancel(output);
    assertThat(cell.get()).isFalse();
    assertThat(output.toString()).contains("still stopping");
  }

  @Test
  void aQueuedCellThatIsCancelledNeverRunsAndCompletionDoesNotWait() throws Exception {
    Future<Boolean> first = startSql();
    assertThat(Json.strings(notebook.session.complete(Cell.Kind.SQL, "sel", 3).path("matches")))
        .containsExactly("select");
    Output queued = notebook.output();
    Future<Boolean> second =
        Tasks.start("queued", () -> notebook.session.run(env("a=1 b=1"), queued));
    while (!second.isDone()) {
      notebook.session.cancel(queued);
    }
    goOn.release(2);
    assertThat(first.get()).isTrue();
    assertThat(queued.toString()).contains("Cancelled before it ran");
    assertThat(notebook.recorded).containsOnly("a=1");
  }

  @Test
  void closingEndsTheRunningCellAndAdmitsNoMore() throws Exception {
    Future<Boolean> cell = startSql();
    notebook.session.close();
    assertThat(cell.get()).isFalse();
    assertThat(notebook.fails(python("x"))).contains("before it ran");
  }

  @Test
  void aDeadWorkersJobsAreCancelledAndTheApplicationStays() {
    assertThat(notebook.fails(python("die"))).contains("was killed");
    assertThat(notebook.application().messages).contains("CancelCell", "AwaitCancelled");
    notebook.ok(python("spark"));
    assertThat(notebook.workersStarted).isEqualTo(2);
    assertThat(notebook.applications).hasSize(1);
  }

  @Test
  void aCancelNamesTheCellThatItIsFor() {
    List<String> seen = new CopyOnWriteArrayList<>();
    notebook.application().hook =
        message -> {
          if (message instanceof ToDriver.BeginCell begin) {
            seen.add("begin " + begin.number);
          } else if (message instanceof ToDriver.PrepareCancel prepare) {
            seen.add("prepare " + prepare.cell);
          } else if (message instanceof ToDriver.CancelCell cancel) {
            seen.add("cancel " + cancel.cell);
          }
        };
    notebook.fails(python("die"));
    notebook.fails(python("die"));
    assertThat(seen.stream().distinct())
        .containsExactly("begin 2", "prepare 2", "cancel 2", "begin 3", "prepare 3", "cancel 3");
  }

  @Test
  void expiredTokensAreNamedBeforeEachCellAndTheApplicationWaitsForKinit() {
    notebook.application().tokens = Optional.of(new Replies.Tokens("Run kinit.", true));
    assertThat(List.of(notebook.ok(python("x")), notebook.ok(SQL)))
        .allMatch(shown -> shown.contains("Run kinit."));
    notebook.application().tokens = Optional.empty();
    assertThat(notebook.ok(python("spark"))).isEmpty();
    assertThat(notebook.applications).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestartReplacesTheApplicationOnlyOnceItsTokensHaveExpired(boolean expired) {
    notebook.application().tokens = Optional.of(new Replies.Tokens("Run kinit.", expired));
    assertThat(notebook.ok(FakeNotebook.settings("command", "restart")))
        .contains(expired ? "its Kerberos tokens have expired" : "The application stays");
    assertThat(notebook.applications).hasSize(expired ? 2 : 1);
  }

  @Test
  void anEndedApplicationIsNamedOnceAndReplacedAndVariablesStay() {
    notebook.application().state = State.ENDED;
    assertThat(notebook.ok(python("spark"))).containsOnlyOnce("has ended. A new one starts");
    assertThat(notebook.applications).hasSize(2);
    assertThat(notebook.workersStarted).isOne();
  }

  @Test
  void aStatementThatFailsAsTheApplicationEndsGivesThatCause() {
    notebook.application().hook =
        request -> {
          if (request instanceof ToDriver.Sql) {
            notebook.application().state = State.ENDED;
            throw new DriverClient.Failure("SparkContext was shut down", "");
          }
        };
    assertThat(notebook.fails(SQL)).isEqualTo("The application has ended.");
  }
}
