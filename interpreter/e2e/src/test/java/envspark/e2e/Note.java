package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** A note in a Zeppelin server, driven over REST. Closing it restarts its interpreter. */
final class Note implements AutoCloseable {
  final Zeppelin zeppelin;
  final String id;

  Note(Zeppelin zeppelin) throws Exception {
    this.zeppelin = zeppelin;
    id = zeppelin.call("POST", "/notebook", Map.of("name", "test-" + UUID.randomUUID())).asText();
  }

  /** Imports a note that was {@code exported}. */
  Note(Zeppelin zeppelin, String exported) throws Exception {
    this.zeppelin = zeppelin;
    id = zeppelin.call("POST", "/notebook/import?notePath=" + UUID.randomUUID(), exported).asText();
  }

  String add(String text) throws Exception {
    return zeppelin.call("POST", "/notebook/" + id + "/paragraph", Map.of("text", text)).asText();
  }

  /** Starts a paragraph without waiting for it. */
  String start(String text) throws Exception {
    String paragraph = add(text);
    zeppelin.call("POST", "/notebook/job/" + id + "/" + paragraph, "");
    return paragraph;
  }

  Result run(String text) throws Exception {
    return rerun(add(text), Map.of());
  }

  Result rerun(String paragraph, Map<String, Object> forms) throws Exception {
    zeppelin.call("POST", "/notebook/run/" + id + "/" + paragraph, Map.of("params", forms));
    return result(paragraph);
  }

  /** Runs a paragraph that must succeed, and returns its text. */
  String ok(String text) throws Exception {
    return run(text).succeeds().text();
  }

  /** Runs a paragraph that must fail without a JVM's stack trace, and returns its text. */
  String fails(String text) throws Exception {
    Result result = run(text);
    assertThat(result.status()).as(result.text()).isEqualTo("ERROR");
    assertThat(result.text()).doesNotContain("\tat ");
    return result.text();
  }

  void cancel(String paragraph) throws Exception {
    zeppelin.call("DELETE", "/notebook/job/" + id + "/" + paragraph, "");
  }

  String status(String paragraph) throws Exception {
    return new Result(zeppelin.call("GET", "/notebook/" + id + "/paragraph/" + paragraph, ""))
        .status();
  }

  /** Waits for a paragraph to end. */
  Result result(String paragraph) throws Exception {
    await()
        .atMost(Duration.ofMinutes(4))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(250))
        .until(() -> Set.of("FINISHED", "ERROR", "ABORT").contains(status(paragraph)));
    // Zeppelin reads the results before the status, so the answer that had the end may lack them.
    return new Result(zeppelin.call("GET", "/notebook/" + id + "/paragraph/" + paragraph, ""));
  }

  @Override
  public void close() throws Exception {
    restartInterpreter();
  }

  record Result(JsonNode paragraph) {
    String status() {
      return paragraph.path("status").asText();
    }

    Result succeeds() {
      assertThat(status()).as(text()).isEqualTo("FINISHED");
      return this;
    }

    String text() {
      return String.join("", paragraph.at("/results/msg").findValuesAsText("data"));
    }

    /** The data of the results of one type, such as TABLE. */
    List<String> of(String type) {
      return paragraph
          .at("/results/msg")
          .valueStream()
          .filter(message -> message.path("type").asText().equals(type))
          .map(message -> message.path("data").asText())
          .toList();
    }
  }

  /** Starts a paragraph, and cancels it once its code has made the {@code marker}. */
  Result cancelAt(Path marker, String text) throws Exception {
    String paragraph = start(text);
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(20))
        .until(() -> marker.toFile().length() > 0);
    cancel(paragraph);
    return result(paragraph);
  }

  void edit(String paragraph, String text) throws Exception {
    zeppelin.call("PUT", "/notebook/" + id + "/paragraph/" + paragraph, Map.of("text", text));
  }

  void delete(String paragraph) throws Exception {
    zeppelin.call("DELETE", "/notebook/" + id + "/paragraph/" + paragraph, "");
  }

  void restartInterpreter() throws Exception {
    zeppelin.call("PUT", "/interpreter/setting/restart/envspark", Map.of("noteId", id));
  }

  /** The process of its interpreter, once a paragraph has begun. */
  ProcessHandle interpreter() {
    return Processes.below(zeppelin.server.toHandle(), "-" + id).get(0);
  }
}
