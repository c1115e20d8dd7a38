package envspark.jupyter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;

import envspark.packer.support.Json;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class CellOutputTest {
  private final Sockets sockets = mock(Sockets.class);
  private final List<Message> sent = new CopyOnWriteArrayList<>();
  private final CellOutput output =
      new CellOutput(
          sockets, RequestsTest.request("execute_request", Map.of("allow_stdin", true)), 1);

  CellOutputTest() {
    doAnswer(
            call -> {
              Message message = call.getArgument(1);
              sent.add(message);
              if (message.type().equals("input_request")) {
                output.progress("Late", -1);
                output.progress("", -1);
                output.answer("yes");
              }
              return null;
            })
        .when(sockets)
        .send(any(), any());
  }

  private void print(String text) {
    output.message("stream", Json.of(Map.of("content", Map.of("name", "stderr", "text", text))));
  }

  @Test
  void noBarClearsACellThatAsksForInput() throws Exception {
    output.progress("Starting", -1);
    assertThat(output.input("go?", false)).isEqualTo("yes");
    assertThat(sent)
        .extracting(Message::type)
        .containsExactly("display_data", "update_display_data", "input_request");
  }

  @Test
  void aRedrawnLineMovesBelowAStatusLine() {
    print("first\n\r 0%");
    output.status("started");
    print("\r50%\n");
    output.status("later");
    output.finish(true);
    assertThat(sent)
        .extracting(message -> message.content.path("text").asText(message.type()))
        .satisfies(
            texts ->
                assertThat(String.join("", texts))
                    .isEqualTo("first\n\r 0%\r   \rdisplay_data\r 0%\r50%\ndisplay_data"));
  }

  @Test
  void aNoteHasALinkAndItsTextStaysText() {
    output.note("key <b>", "http://example.org/?id=3&attempt=0");
    assertThat(sent.get(0).content.at("/data/text~1html").asText())
        .contains("key &lt;b&gt; <a ", "href=\"http://example.org/?id=3&amp;attempt=0\"");
    assertThat(sent.get(0).content.at("/data/text~1plain").asText())
        .isEqualTo("envspark: key <b> See http://example.org/?id=3&attempt=0");
  }
}
