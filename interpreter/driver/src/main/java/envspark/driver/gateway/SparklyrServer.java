package envspark.driver.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.driver.cells.Cells;
import envspark.driver.support.Threads;
import envspark.launch.protocol.Client;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.util.UUID;

/**
 * Serves sparklyr's calls in this JVM, so that it shares the notebook's application. sparklyr's own
 * server lets in any local user, takes a fixed port, and ends the JVM when R leaves; this one wants
 * a secret first, and hands each call to sparklyr's handler. The jar is the environment's, so it is
 * reached by reflection.
 */
final class SparklyrServer {
  private static final int LOGIN_MILLIS = 10_000;

  final String secret = UUID.randomUUID().toString();
  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final Object handler;
  private final Object logger;
  private final Method read;

  SparklyrServer() throws IOException, ReflectiveOperationException {
    Field backend = type("Shell$").getDeclaredField("backend");
    backend.setAccessible(true);
    backend.set(type("Shell$").getField("MODULE$").get(null), create("Backend"));
    Object tracker = create("JVMObjectTracker");
    handler = create("StreamHandler", create("Serializer", tracker), tracker, scala.Option.empty());
    logger = create("Logger", "Session", 0);
    read =
        handler
            .getClass()
            .getMethod(
                "read",
                byte[].class,
                scala.collection.immutable.Map.class,
                type("Logger"),
                String.class);
  }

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
        try (Closeable unused = Cells.enter(Client.SPARKLYR.name())) {
          answer = (byte[]) read.invoke(handler, call, null, logger, null);
        }
        socket.getOutputStream().write(answer);
      }
    } catch (IOException | ReflectiveOperationException e) {
      System.err.println("A connection of sparklyr's ended: " + e);
    }
  }

  private static Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName("sparklyr." + name);
  }

  private static Object create(String name, Object... arguments)
      throws ReflectiveOperationException {
    for (Constructor<?> constructor : type(name).getConstructors()) {
      if (constructor.getParameterCount() == arguments.length) {
        return constructor.newInstance(arguments);
      }
    }
    throw new NoSuchMethodException("This sparklyr's " + name + " is not as in version 1.9");
  }
}
