package envspark.driver.support;

import com.fasterxml.jackson.databind.ObjectMapper;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.Message;
import java.io.FileDescriptor;
import java.io.FileOutputStream;

/** Sends messages to the session as frames on stdout, which Spark's own code may also write to. */
public final class Wire {
  public static final ObjectMapper JSON = new ObjectMapper();

  private static final FrameWriter OUT =
      new FrameWriter(
          new FileOutputStream(FileDescriptor.out),
          String.valueOf(System.getenv("ENVSPARK_FRAME")));

  private Wire() {}

  public static void event(Message message) {
    OUT.send(Codec.encode(message));
  }

  public static void reply(long id, Object content) {
    OUT.reply(id, content);
  }
}
