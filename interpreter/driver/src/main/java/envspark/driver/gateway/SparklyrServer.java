package envspark.driver.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.compat.SparklyrHandler;
import envspark.driver.cells.Cells;
import envspark.driver.support.Threads;
import envspark.launch.protocol.Client;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.util.UUID;

/**
 * Serves sparklyr's calls in this JVM, so that it shares the notebook's application. sparklyr's own
 * server lets in any local user, takes a fixed port, and ends the JVM when R leaves; this one wants
 * a secret first, and hands each call to sparklyr's handler.
 */
final class SparklyrServer {
  private static final int LOGIN_MILLIS = 10_000;

  final String secret = UUID.randomUUID().toString();
  private final SparklyrHandler handler = new SparklyrHandler();
  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

  SparklyrServer() throws IOException {}

  int port() {
    return server.getLocalPort();
  }

  void close() throws IOException {
    server.close();
  }

  void accept() {
    try {
      while (true) {
        Socket socket = server.accept();
        Threads.daemon(() -> serve(socket));
      }
    } catch (IOException e) {
      System.err.println("sparklyr can no longer connect: " + e);
    }
  }

  private void serve(Socket connection) {
    try (Socket socket = connection) {
      DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
      byte[] given = new byte[secret.length()];
      socket.setSoTimeout(LOGIN_MILLIS);
      in.readFully(given);
      if (!MessageDigest.isEqual(given, secret.getBytes(UTF_8))) {
        return;
      }
      socket.setSoTimeout(0);
      socket.setTcpNoDelay(true);
      while (true) {
        byte[] call = new byte[in.readInt()];
        in.readFully(call);
        byte[] answer;
        try (Closeable unused = Cells.OF_THIS_JVM.enter(Client.SPARKLYR.name())) {
          answer = handler.answer(call);
        }
        socket.getOutputStream().write(answer);
      }
    } catch (Exception e) {
      System.err.println("A connection of sparklyr's ended: " + e);
    }
  }
}
