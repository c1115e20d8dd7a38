package envspark.driver.gateway;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.compat.Capability;
import envspark.compat.SparkrBackend;
import envspark.driver.repl.ScalaWorker;
import envspark.launch.protocol.Client;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.Closeable;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import py4j.ClientServer;
import py4j.GatewayConnection;
import py4j.GatewayServer;

/** The servers through which workers attach. Each is on loopback, and requires a secret. */
public final class Gateways {
  private static final int SECRET_BITS = 256;

  @GuardedBy("this")
  private final Map<Client, Replies.Gateway> open = new EnumMap<>(Client.class);

  @GuardedBy("this")
  private final List<Closeable> servers = new ArrayList<>();

  public Gateways() {
    GatewayConnection.getBaseCommands().add(PythonCall.class);
    GatewayConnection.getBaseCommands().add(PythonThreadCall.class);
  }

  /** Closing them also frees the objects that workers have held, and their threads' sessions. */
  public synchronized void close() throws IOException {
    for (Closeable server : servers) {
      server.close();
    }
    servers.clear();
    open.clear();
  }

  public synchronized Replies.Gateway open(ToDriver.OpenGateway request) throws IOException {
    Replies.Gateway gateway = open.get(request.client);
    if (gateway == null) {
      gateway = start(request.client);
      open.put(request.client, gateway);
    }
    return gateway;
  }

  @GuardedBy("this")
  private Replies.Gateway start(Client client) throws IOException {
    if (client == Client.PYSPARK) {
      return python();
    } else if (client == Client.SPARKR) {
      return sparkr();
    } else if (client == Client.SPARKLYR) {
      Capability.SERVE_SPARKLYR.require();
      return serve(new SparklyrCalls());
    }
    Capability.RUN_SCALA.require();
    return serve(ScalaWorker::serve);
  }

  /** Scala's classes, variables and threads are in this JVM, and cannot be taken out of it. */
  public synchronized boolean hasRunScala() {
    return open.containsKey(Client.SCALA);
  }

  @GuardedBy("this")
  private Replies.Gateway python() {
    String secret = newSecret();
    InetAddress loopback = InetAddress.getLoopbackAddress();
    // pyspark reads the same variable, and each mode needs its own kind of server.
    if (System.getenv().getOrDefault("PYSPARK_PIN_THREAD", "true").equalsIgnoreCase("true")) {
      ClientServer server =
          new ClientServer.ClientServerBuilder()
              .authToken(secret)
              .javaPort(0)
              .javaAddress(loopback)
              .autoStartJavaServer(false)
              .build();
      server.startServer();
      servers.add(server::shutdown);
      return new Replies.Gateway(server.getJavaServer().getListeningPort(), secret);
    }
    GatewayServer server =
        new GatewayServer.GatewayServerBuilder()
            .authToken(secret)
            .javaPort(0)
            .javaAddress(loopback)
            .callbackClient(GatewayServer.DEFAULT_PYTHON_PORT, loopback, secret)
            .build();
    server.start();
    servers.add(server::shutdown);
    return new Replies.Gateway(server.getListeningPort(), secret);
  }

  private static String newSecret() {
    return new BigInteger(SECRET_BITS, new SecureRandom()).toString(16);
  }

  @GuardedBy("this")
  private Replies.Gateway sparkr() {
    Capability.SERVE_SPARKR.require();
    SparkrBackend backend = new SparkrBackend();
    SparkrCalls.watch(backend.channel());
    servers.add(backend::close);
    return new Replies.Gateway(backend.port(), backend.secret());
  }

  @GuardedBy("this")
  private Replies.Gateway serve(SecretServer.Service service) throws IOException {
    SecretServer server = new SecretServer(service);
    servers.add(server);
    return server.start();
  }
}
