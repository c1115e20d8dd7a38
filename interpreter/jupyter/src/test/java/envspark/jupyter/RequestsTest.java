package envspark.jupyter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.argThat;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Json;
import envspark.session.Session;
import envspark.session.api.Cell;
import envspark.session.api.Hidden;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestsTest {
  private final Sockets sockets = mock(Sockets.class);
  private final Session session = mock(Session.class);
  private final Queue<Message> waiting = new ArrayDeque<>();
  private final SavedLocks locks = mock(SavedLocks.class);
  private final Requests requests =
      new Requests(sockets, session, waiting, locks, PlainLanguage.PYTHON);
  private final List<JsonNode> replies = new ArrayList<>();

  RequestsTest() throws Exception {
    when(locks.of(any(), eq("a"))).thenReturn("saved");
    doAnswer(call -> replies.add(call.<Message>getArgument(1).content))
        .when(sockets)
        .send(eq(Sockets.Channel.SHELL), any());
  }

  static Message request(String type, Map<String, Object> content) {
    return new Message(
        List.of(),
        List.of(
            Json.of(Map.of("msg_type", type)),
            Json.object(),
            Json.of(Map.of("cellId", "a", "deletedCells", List.of("b"))),
            Json.of(content)),
        List.of());
  }

  private static Message execute(String code) {
    return request("execute_request", Map.of("code", code));
  }

  @Test
  void aCellGoesToTheSessionWithItsIdAndTheDeletedOnes() {
    requests.handle(execute("%%sql limit=2\nselect 1"));
    verify(session)
        .run(
            eq(Cell.of(Cell.Kind.SQL, Map.of("limit", "2"), "select 1").withId("a")),
            argThat(output -> output.deletedCells().equals(List.of("b"))));
  }

  @Test
  void aFailureAbortsTheCellsThatWait() {
    waiting.addAll(List.of(execute("2"), request("kernel_info_request", Map.of())));
    requests.handle(execute("%%envspark.evn"));
    assertThat(replies)
        .extracting(reply -> reply.path("status").asText())
        .containsExactly("error", "aborted");
    assertThat(waiting).extracting(Message::type).containsExactly("kernel_info_request");
    verifyNoInteractions(session);
  }

  @Test
  void anEnvCellThatFailsIsMistypedOrIsAbortedKeepsItsLock() {
    waiting.add(execute("%%envspark.env\naborted"));
    requests.handle(execute("%%envspark.env\nfails"));
    requests.handle(execute("%%envspark.evn\nmistyped"));

    verify(session).run(argThat(cell -> cell.lock().equals("saved")), any());
    verify(sockets, times(3))
        .send(
            eq(Sockets.Channel.IOPUB),
            argThat(shown -> shown.content.at("/metadata/envspark.lock").asText().equals("saved")));
    verify(sockets, never()).send(any(), argThat(shown -> shown.type().equals("clear_output")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "_VSCODE_getVariable(\"types\", False, names) | false | false | LIST_VARIABLES",
        "_VSCODE_getDataFrame(\"rows\", False, df)    | false | false | LOOK",
        "__jupyter_exec_background__()                | false | false | LOOK",
        "__vsc_ipynb_file__ = \"a.ipynb\"             | false | false | SETUP",
        "__file__ = \"a.py\"                          | false | false | SETUP",
        "%load_ext autoreload                         | false | false | UNATTENDED",
        "x = 1                                        | true  | true  | UNATTENDED",
        "kernel_deps = {}                             | false | true  | UNATTENDED",
        "x = 1                                        | false | true  | AWAITED"
      })
  void aHiddenRequestIsNoCellAndIsNotCounted(
      String code, boolean silent, boolean stops, Hidden purpose) {
    requests.handle(
        request(
            "execute_request",
            Map.of(
                "code", code, "silent", silent, "store_history", silent, "stop_on_error", stops)));
    verify(session).runHidden(argThat(cell -> cell.body().equals(code)), eq(purpose), any());
    verify(session, never()).run(any(), any());
    assertThat(replies.get(0).path("execution_count").asInt()).isZero();
  }

  @Test
  void aUsersCellIsOneWhateverNamesItHolds() {
    requests.handle(execute("print(__vsc_ipynb_file__, _VSCODE_getVariable)"));
    verify(session).run(any(), any());
  }

  @Test
  void anEmptyCellBuildsNothing() {
    requests.handle(execute(" "));
    assertThat(replies.get(0).path("status").asText()).isEqualTo("ok");
    verifyNoInteractions(session);
  }

  @Test
  void completionCountsCodePointsFromTheTopOfTheCell() {
    when(session.complete(Cell.Kind.SQL, "'\ud83d\ude00' se", 7))
        .thenReturn(Json.of(Map.of("cursor_start", 5, "matches", List.of("select"))));
    requests.handle(
        request("complete_request", Map.of("code", "%%sql\n'\ud83d\ude00' se", "cursor_pos", 12)));
    assertThat(replies.get(0).path("cursor_start").asInt()).isEqualTo(10);
  }
}
