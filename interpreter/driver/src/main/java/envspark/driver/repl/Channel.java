package envspark.driver.repl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.driver.support.FrameWriter;
import envspark.driver.support.Wire;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.FromWorker;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UnsupportedEncodingException;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** What Scala says to the session: output, and questions that it waits for the answer to. */
final class Channel {
  final FrameWriter frames;
  private final AtomicLong numbers = new AtomicLong();
  private final Map<Long, BlockingQueue<JsonNode>> waiting = new ConcurrentHashMap<>();

  Channel(FrameWriter frames) {
    this.frames = frames;
  }

  /** Sends one of Jupyter's messages, such as {@code display_data}. */
  void show(String type, ObjectNode content) {
    frames.send(Codec.encode(type, content));
  }

  void print(String stream, String text) {
    if (!text.isEmpty()) {
      show("stream", Wire.JSON.createObjectNode().put("name", stream).put("text", text));
    }
  }

  /** Returns a stream that goes to the cell. A PrintStream flushes only whole characters. */
  PrintStream printer(String stream) throws UnsupportedEncodingException {
    OutputStream pieces =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void flush() {
            print(stream, new String(buf, 0, count, UTF_8));
            reset();
          }
        };
    return new PrintStream(pieces, true, UTF_8.name());
  }

  JsonNode ask(FromWorker.Question question) throws InterruptedException {
    question.number = numbers.incrementAndGet();
    BlockingQueue<JsonNode> slot = new ArrayBlockingQueue<>(1);
    waiting.put(question.number, slot);
    try {
      frames.send(Codec.encode(question));
      JsonNode answer = slot.take();
      if (answer.path("cancelled").asBoolean()) {
        throw new InterruptedException("The cell was cancelled.");
      } else if (answer.hasNonNull("failure")) {
        throw new IllegalArgumentException(answer.path("failure").asText());
      }
      return answer.path("value");
    } finally {
      waiting.remove(question.number);
    }
  }

  void answered(JsonNode answer) {
    BlockingQueue<JsonNode> slot = waiting.get(answer.path("number").asLong());
    if (slot != null) {
      slot.add(answer);
    }
  }
}
