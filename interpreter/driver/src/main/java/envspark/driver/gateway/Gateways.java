package envspark.driver.gateway;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.support.Threads;
import envspark.launch.protocol.Client;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.python.Py4JServer;
import org.apache.spark.api.r.RAuthHelper;
import org.apache.spark.api.r.RBackend;
import py4j.GatewayConnection;

/** The servers through which workers attach. Each is on loopback, and requires a secret. */
public final class Gateways {
  @GuardedBy("this")
  private final Map<Client, Replies.Gateway> open = new EnumMap<>(Client.class);

  @GuardedBy("this")
  private final List<Closeable> servers = new ArrayList<>();

  public Gateways() {
    GatewayConnection.getBaseCommands().add(PythonCall.class);
    GatewayConnection.getBaseCommands().add(PythonThreadCall.class);
  }

  /** The objects that workers have held go with them, and so do the sessions of their threads. */
  public synchronized void close() throws IOException {
    for (Closeable server : servers) {
      server.close();
    }
    servers.clear();
    open.clear();
  }

  public synchronized Replies.Gateway open(ToDriver.OpenGateway request)
      throws IOException, ReflectiveOperationException {
    Replies.Gateway gateway = open.get(request.client);
    if (gateway == null) {
      gateway =
          request.client == Client.PYSPARK
              ? python()
              : request.client == Client.SPARKR ? sparkr() : sparklyr();
      open.put(request.client, gateway);
    }
    return gateway;
  }

  @GuardedBy("this")
  private Replies.Gateway python() {
    Py4JServer server = new Py4JServer(new SparkConf());
    server.start();
    servers.add(server::shutdown);
    return new Replies.Gateway(server.getListeningPort(), server.secret());
  }

  @GuardedBy("this")
  private Replies.Gateway sparkr() throws ReflectiveOperationException {
    RBackend backend = new RBackend();
    scala.Tuple2<Object, RAuthHelper> bound = backend.init();
    SparkrCalls.watch(backend);
    Threads.daemon(backend::run);
    servers.add(backend::close);
    return new Replies.Gateway((Integer) bound._1(), bound._2().secret());
  }

  @GuardedBy("this")
  private Replies.Gateway sparklyr() throws IOException, ReflectiveOperationException {
    SparklyrServer server = new SparklyrServer();
    Threads.daemon(server::accept);
    servers.add(server::close);
    return new Replies.Gateway(server.port(), server.secret);
  }
}
