package envspark.zeppelin;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.argThat;
import static org.mockito.Mockito.inOrder;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.packer.support.Json;
import envspark.session.api.Output;
import envspark.session.api.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.zeppelin.display.GUI;
import org.apache.zeppelin.interpreter.InterpreterContext;
import org.apache.zeppelin.interpreter.InterpreterResultMessage;
import org.apache.zeppelin.interpreter.remote.RemoteInterpreterEventClient;
import org.apache.zeppelin.interpreter.thrift.ParagraphInfo;
import org.junit.jupiter.api.Test;
import org.mockito.InOrder;

class ParagraphOutputTest {
  private final RemoteInterpreterEventClient server = mock(RemoteInterpreterEventClient.class);
  private final ParagraphOutput output;

  ParagraphOutputTest() {
    InterpreterContext context = mock(InterpreterContext.class);
    when(context.getIntpEventClient()).thenReturn(server);
    when(context.getNoteGui()).thenReturn(new GUI());
    when(context.getNoteId()).thenReturn("note");
    when(context.getParagraphId()).thenReturn("paragraph");
    output = new ParagraphOutput(context, mock(ZeppelinCalls.class), mock(SavedLocks.class), 20);
  }

  private void send(String type, Map<String, Object> content) {
    output.message(type, Json.of(Map.of("content", content)));
  }

  private String finish() {
    return output.finish(true).message().stream()
        .map(InterpreterResultMessage::getData)
        .collect(joining());
  }

  @Test
  void aNoteHasALinkAndItsTextStaysText() {
    output.note("key <b>", "http://example.org/?id=3&attempt=0");
    assertThat(output.finish(true).message().get(0).toString())
        .startsWith("%html ")
        .contains("key &lt;b&gt; <a ", "href=\"http://example.org/?id=3&amp;attempt=0\"");
  }

  @Test
  void aBarThatRedrawsItselfUsesUpNoLimitAndProgressLeavesNothing() {
    output.progress("Solving", 0.5);
    assertThat(output.percent()).isBetween(1, 50);
    output.progress("", -1);
    IntStream.range(0, 100).forEach(step -> send("stream", Map.of("text", "\r" + step)));
    assertThat(finish()).isEqualTo("99");
  }

  @Test
  void aTablesPositionDoesNotDependOnStatusLines() {
    Map<String, Object> table =
        Map.of("data", Map.of(Table.MIME, Map.of("columns", List.of("a"), "rows", List.of())));
    output.status("first");
    send("display_data", table);
    send("stream", Map.of("text", "one "));
    output.progress("Starting Spark", -1);
    send("stream", Map.of("text", "two"));
    output.progress("", -1);
    send("display_data", table);

    assertThat(output.finish(true).message())
        .extracting(InterpreterResultMessage::getData)
        .startsWith("a\n", "one two", "a\n", "envspark: first\n");
  }

  @Test
  void anErrorShowsAfterOutputThatWasCut() {
    send("stream", Map.of("text", "x".repeat(30)));
    send("error", Map.of("traceback", List.of("ValueError")));
    assertThat(finish())
        .startsWith("x".repeat(20) + "\n")
        .contains("cut here")
        .endsWith("ValueError\n");
  }

  @Test
  void theNoteIsReadWithOtherInterpretersParagraphsInTheirPlaces() {
    when(server.getParagraphList("anonymous", "note"))
        .thenReturn(
            List.of(
                new ParagraphInfo("note", "1", "", "%jdbc select 1"),
                new ParagraphInfo("note", "2", "", "%envspark.session\nspark.a 1"),
                new ParagraphInfo("note", "3", "", null)));
    assertThat(output.notebook().orElseThrow())
        .extracting(cell -> cell.id() + cell.body())
        .containsExactly("1", "2spark.a 1", "3");
  }

  @Test
  void aNoteThatCannotBeReadIsNamed() {
    when(server.getParagraphList(any(), any()))
        .thenThrow(new IllegalStateException("Insufficient privileges"));
    assertThat(output.notebook()).isEmpty();
    assertThat(finish()).contains("Run them all");
  }

  @Test
  void eachStageIsTheJobLinksLabelUntilAJobHasOne() {
    output.progress("Solving", -1);
    output.progress(
        "Waiting for YARN: application_1_0001 is ACCEPTED in queue small (it is full)", -1);
    output.progress("", -1);
    output.link(Output.Link.JOB, "https://example.org/job");

    // The server keeps a label until the paragraph is reset.
    InOrder order = inOrder(server);
    for (String label :
        List.of("Solving", "Waiting for YARN: ACCEPTED in queue small (it is full)", "SPARK JOB")) {
      order.verify(server).onInterpreterOutputUpdateAll(any(), any(), any());
      order.verify(server).onParaInfosReceived(argThat(info -> info.get("label").equals(label)));
    }
  }

  @Test
  void theBarMovesOnThroughStagesOfUnknownLength() {
    AtomicLong now = new AtomicLong();
    ParagraphHeader header = new ParagraphHeader(mock(InterpreterContext.class), now::get);
    List<Integer> percents = new ArrayList<>();
    for (String stage : List.of("Solving", "Solving", "Starting Spark", "Waiting", "Waiting")) {
      header.moveTo(stage, -1);
      now.addAndGet(TimeUnit.SECONDS.toNanos(3));
      percents.add(header.percent());
    }

    assertThat(percents)
        .isSorted()
        .doesNotHaveDuplicates()
        .allMatch(percent -> percent > 0 && percent < 100);
  }
}
