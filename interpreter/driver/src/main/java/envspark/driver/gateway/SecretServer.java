package envspark.driver.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.driver.support.Threads;
import envspark.launch.protocol.Replies;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.util.UUID;

/** A server on loopback that serves a connection only after it has sent the secret. */
final class SecretServer implements Closeable {
  private static final int LOGIN_MILLIS = 10_000;

  private final String secret = UUID.randomUUID().toString();
  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final Service service;

  /** Is called on a thread of its own for each connection, which is closed when it returns. */
  interface Service {
    void serve(DataInputStream in, OutputStream out) throws IOException;
  }

  SecretServer(Service service) throws IOException {
    this.service = service;
  }

  Replies.Gateway start() {
    Threads.daemon(this::accept);
    return new Replies.Gateway(server.getLocalPort(), secret);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = server.accept();
        Threads.daemon(() -> serve(socket));
      }
    } catch (IOException closed) {
      // A restart closes the server.
    }
  }

  private void serve(Socket connection) {
    try (Socket socket = connection) {
      DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
      byte[] given = new byte[secret.length()];
      socket.setSoTimeout(LOGIN_MILLIS);
      in.readFully(given);
      if (MessageDigest.isEqual(given, secret.getBytes(UTF_8))) {
        socket.setSoTimeout(0);
        socket.setTcpNoDelay(true);
        service.serve(in, socket.getOutputStream());
      }
    } catch (Exception e) { // Scala throws checked exceptions unannounced.
      System.err.println("A worker's connection ended: " + e);
    }
  }
}
