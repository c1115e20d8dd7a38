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

  private static final FrameWriter OUT =
      new FrameWriter(
          new FileOutputStream(FileDescriptor.out), String.valueOf(System.getenv("ENVSPARK_FRAME")));

  private Wire() {}

  public static void event(Message message) {
    OUT.send(Codec.encode(message));
  }

  public static void reply(long id, Object content) {
    OUT.reply(id, content);
  }
}
