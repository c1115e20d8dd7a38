package envspark.session.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.isA;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.launch.process.Child;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.FromWorker;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.ToWorker;
import envspark.packer.support.Json;
import envspark.packer.support.Tasks;
import envspark.session.execution.CellContext;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A worker's cell from the session's side, with a mock for the process. */
@Timeout(30)
class WorkerTest {
  private final Child child = mock(Child.class);
  private final Worker.Requests requests = mock(Worker.Requests.class);
  private final Runnable unattended = mock(Runnable.class);
  private final CellContext context = new CellContext();
  private final Inbox inbox = new Inbox(context, unattended);
  private final Worker worker = new Worker(new PythonLanguage(), child, inbox, context, () -> {});
  private final CompletableFuture<Object> reply = new CompletableFuture<>();
  private final BlockingQueue<Message> sent = new LinkedBlockingQueue<>();
  private final CountDownLatch installing = new CountDownLatch(1);
  private final FutureTask<JsonNode> cell =
      new FutureTask<>(() -> worker.execute(new ToWorker.Comm(7, Json.object()), requests));
  private final Thread thread = Tasks.daemon("cell", cell);

  WorkerTest() throws Exception {
    when(child.isAlive()).thenReturn(true);
    when(child.fate()).thenReturn("was killed");
    doAnswer(
            call -> {
              sent.add(call.getArgument(0));
              return reply;
            })
        .when(child)
        .request(any());
    doAnswer(call -> sent.add(call.getArgument(0))).when(child).send(any());
    doAnswer(
            call -> {
              call.<Worker.Interruption>getArgument(0).interrupt();
              return null;
            })
        .when(requests)
        .cancelSpark(any());
    when(requests.answer(isA(FromWorker.Install.class)))
        .thenAnswer(
            call -> {
              installing.countDown();
              return new LinkedBlockingQueue<>().take();
            });
    when(requests.answer(isA(FromWorker.Input.class))).thenAnswer(call -> Thread.currentThread());
  }

  private void start() throws InterruptedException {
    thread.start();
    sent.take();
  }

  private void startInstalling() throws InterruptedException {
    start();
    inbox.event(Codec.encode(new FromWorker.Install("pip", false, List.of("a"), "/")));
    installing.await();
  }

  private void finish() throws Exception {
    inbox.event(Codec.encode(new FromWorker.Flushed()));
    reply.complete(Json.object());
    cell.get();
  }

  @Test
  void aQuestionIsAnsweredOnTheCellsOwnThread() throws Exception {
    start();
    inbox.event(Codec.encode(new FromWorker.Input("", false)));
    assertThat(((ToWorker.Answer) sent.take()).value).isSameAs(thread);
    finish();
    verifyNoInteractions(unattended);
  }

  @Test
  void aQuestionBetweenCellsWaitsForATurn() throws Exception {
    inbox.event(Codec.encode(new FromWorker.Input("", false)));
    verify(unattended).run();
    assertThat(sent).isEmpty();
    worker.answerWaiting(requests);
    assertThat(sent).singleElement().isInstanceOf(ToWorker.Answer.class);
  }

  @Test
  void aCancelStopsAnInstallAndRefusesTheNext() throws Exception {
    startInstalling();
    thread.interrupt();
    assertThat(((ToWorker.Interrupt) sent.take()).cell).isEqualTo(7);
    assertThat(((ToWorker.Answer) sent.take()).cancelled).isTrue();
    inbox.event(Codec.encode(new FromWorker.Install("pip", false, List.of("b"), "/")));
    assertThat(((ToWorker.Answer) sent.take()).cancelled).isTrue();
    finish();
    verify(requests).cancelSpark(any());
    verify(requests).answer(any());
  }

  @Test
  void aWorkersDeathStopsItsInstallAndIsReportedOnce() throws Exception {
    startInstalling();
    when(child.isAlive()).thenReturn(false);
    inbox.ended();
    reply.completeExceptionally(new Child.Ended());
    assertThatThrownBy(cell::get)
        .hasMessageContaining("Python process was killed, and its variables are lost");
    assertThat(worker.unreportedDeath()).isEmpty();
    verify(requests).cancelSpark(any());
  }

  @Test
  void codeThatIgnoresACancelIsKilledOnlyByALaterOne() throws Exception {
    start();
    for (int hasty = 0; hasty < 2; hasty++) {
      thread.interrupt();
      assertThat(sent.take()).isInstanceOf(ToWorker.Interrupt.class);
    }
    Thread.sleep(2100);
    thread.interrupt();
    assertThatThrownBy(cell::get).hasMessageContaining("ignored two cancels");
    verify(child).stop(Duration.ZERO);
  }

  @Test
  void cleanUpCodeThatALaterCancelEndsKeepsItsProcess() throws Exception {
    start();
    thread.interrupt();
    sent.take();
    Thread.sleep(2100);
    thread.interrupt();
    assertThat(sent.poll(10, TimeUnit.SECONDS)).isInstanceOf(ToWorker.Interrupt.class);
    finish();
    verify(child, never()).stop(any());
  }
}
