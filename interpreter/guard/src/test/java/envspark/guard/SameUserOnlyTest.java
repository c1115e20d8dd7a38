package envspark.guard;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class SameUserOnlyTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private static Socket connect(int from, ServerSocket to) throws IOException {
    Socket client = new Socket();
    client.setReuseAddress(true);
    client.bind(new InetSocketAddress(LOOPBACK, from));
    client.connect(to.getLocalSocketAddress());
    return client;
  }

  /** Linux gives the same port to connections that go to different servers. */
  @Test
  void aClosedSocketWithTheClientsPortDoesNotKeepItOut() throws IOException {
    try (ServerSocket guarded = new ServerSocket(0, 1, LOOPBACK);
        ServerSocket other = new ServerSocket(0, 1, LOOPBACK);
        Socket client = connect(0, guarded);
        Socket accepted = guarded.accept()) {
      connect(client.getLocalPort(), other).close();

      new SameUserOnly(false).accept(accepted);

      assertThat(accepted.isClosed()).isFalse();
    }
  }

  @Test
  void aClientThatHasLeftIsNotTakenForAnotherWithItsPort() throws IOException {
    try (ServerSocket guarded = new ServerSocket(0, 1, LOOPBACK);
        ServerSocket other = new ServerSocket(0, 1, LOOPBACK);
        Socket bystander = connect(0, other)) {
      Socket client = connect(bystander.getLocalPort(), guarded);
      try (Socket accepted = guarded.accept()) {
        // A reset leaves no row in the kernel's table.
        client.setSoLinger(true, 0);
        client.close();

        new SameUserOnly(false).accept(accepted);

        assertThat(accepted.isClosed()).isTrue();
      }
    }
  }
}
