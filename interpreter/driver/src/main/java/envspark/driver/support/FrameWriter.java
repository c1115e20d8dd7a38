package envspark.driver.support;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.Replies;
import java.io.IOException;
import java.io.OutputStream;

/** Writes messages for the session, in the frames that its class {@code Frames} describes. */
public final class FrameWriter {
  /** A frame stays under the 4096 bytes that a pipe takes in one piece. */
  private static final int PAYLOAD = 4000;

  private final OutputStream out;
  private final String mark;

  /** The session chooses the {@code nonce}, by which it tells frames from other output. */
  public FrameWriter(OutputStream out, String nonce) {
    this.out = out;
    mark = "\u001e" + nonce;
  }

  public void reply(long id, Object content) {
    send(
        Codec.encode(content instanceof Replies.Failure ? Codec.FAILURE : Codec.REPLY, content)
            .put("id", id));
  }

  public synchronized void send(JsonNode message) {
    try {
      String text =
          Wire.JSON.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsString(message);
      for (int at = 0; at < text.length(); at += PAYLOAD) {
        int end = Math.min(text.length(), at + PAYLOAD);
        String flags = (at == 0 ? "[" : "-") + (end == text.length() ? "]" : "-");
        out.write((mark + flags + text.substring(at, end) + "\n").getBytes(US_ASCII));
      }
    } catch (IOException sessionIsGone) {
      // Whoever reads the session's requests meets their end, and cleans up.
    }
  }
}
