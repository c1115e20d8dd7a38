package envspark.guard;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Callable;

/**
 * Greets each client, on one loopback port for each way of accepting that Java has. It prints each
 * server's name and port, and ends with its stdin.
 */
final class Servers {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private Servers() {}

  public static void main(String[] arguments) throws IOException {
    ServerSocket plain = new ServerSocket(0, 5, LOOPBACK);
    serve("socket", plain, plain::accept);

    ServerSocketChannel blocking = channel();
    serve("channel", blocking.socket(), () -> blocking.accept().socket());

    ServerSocket timed = channel().socket();
    timed.setSoTimeout(60_000);
    serve("timed", timed, timed::accept);

    ServerSocketChannel netty = channel();
    Selector selector = Selector.open();
    netty.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    serve("nioEventLoopGroup-2-1", netty.socket(), () -> select(netty, selector));

    System.in.read();
    System.exit(0);
  }

  private static ServerSocketChannel channel() throws IOException {
    return ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
  }

  private static Socket select(ServerSocketChannel server, Selector selector) throws IOException {
    SocketChannel client;
    while ((client = server.accept()) == null) {
      selector.select();
      selector.selectedKeys().clear();
    }
    return client.socket();
  }

  private static void serve(String name, ServerSocket server, Callable<Socket> accept) {
    System.out.println(name + " " + server.getLocalPort());
    Runnable loop =
        () -> {
          while (true) {
            try (Socket client = accept.call()) {
              client.getOutputStream().write('!');
            } catch (Exception closed) {
              System.err.println(name + ": " + closed);
            }
          }
        };
    new Thread(loop, name).start();
  }
}
