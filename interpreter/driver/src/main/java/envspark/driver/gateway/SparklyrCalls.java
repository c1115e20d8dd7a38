package envspark.driver.gateway;

import envspark.compat.SparklyrHandler;
import envspark.driver.cells.Cells;
import envspark.launch.protocol.Client;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Serves sparklyr's calls in this JVM, so that it shares the notebook's application. sparklyr's own
 * server lets in any local user, takes a fixed port, and ends the JVM when R leaves.
 */
final class SparklyrCalls implements SecretServer.Service {
  private final SparklyrHandler handler = new SparklyrHandler();

  @Override
  public void serve(DataInputStream in, OutputStream out) throws IOException {
    while (true) {
      byte[] call = new byte[in.readInt()];
      in.readFully(call);
      byte[] answer;
      try (Closeable unused = Cells.OF_THIS_JVM.enter(Client.SPARKLYR.name())) {
        answer = handler.answer(call);
      }
      out.write(answer);
    }
  }
}
