package envspark.driver.support;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Sends messages to the session as frames on stdout, which Spark's own code may also write to. */
public final class Wire {
  public static final ObjectMapper JSON = new ObjectMapper();

  /** A frame stays under the 4096 bytes that a pipe takes in one piece. */
  private static final int PAYLOAD = 4000;

  private static final String MARK = "\u001e" + System.getenv("ENVSPARK_FRAME");
  private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);

  private Wire() {}

  public static void event(Message message) {
    send(Codec.encode(message));
  }

  public static void reply(long id, Object content) {
    send(
        Codec.encode(content instanceof Replies.Failure ? Codec.FAILURE : Codec.REPLY, content)
            .put("id", id));
  }

  private static synchronized void send(JsonNode message) {
    try {
      String text =
          JSON.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsString(message);
      for (int at = 0; at < text.length(); at += PAYLOAD) {
        int end = Math.min(text.length(), at + PAYLOAD);
        String flags = (at == 0 ? "[" : "-") + (end == text.length() ? "]" : "-");
        OUT.write((MARK + flags + text.substring(at, end) + "\n").getBytes(US_ASCII));
      }
    } catch (IOException sessionIsGone) {
      // The end of stdin, which comes with this, ends the JVM.
    }
  }
}
