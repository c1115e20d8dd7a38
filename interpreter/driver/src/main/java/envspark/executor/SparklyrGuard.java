package envspark.executor;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.Arrays;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a node's other users from the ports that sparklyr opens for each task, which run any code.
 */
public final class SparklyrGuard implements SparkPlugin {
  @Override
  public @Nullable DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    try {
      System.setSecurityManager(new SparklyrsPorts());
    } catch (IOException | UnsupportedOperationException e) {
      throw new IllegalStateException(
          "sparklyr's ports cannot be closed to other users. Add -Djava.security.manager=allow to spark.executor.extraJavaOptions.",
          e);
    }
    return new ExecutorPlugin() {};
  }

  private static final class SparklyrsPorts extends SameUserOnly {
    SparklyrsPorts() throws IOException {}

    /** Spark's own servers name their threads, and must let in a driver that another user runs. */
    @Override
    boolean guards(InetAddress peer) throws IOException {
      boolean sparklyrs =
          Thread.currentThread().getName().startsWith("nioEventLoopGroup")
              || Arrays.stream(getClassContext())
                  .anyMatch(type -> type.getName().startsWith("sparklyr."));
      return sparklyrs
          && (peer.isLoopbackAddress() || NetworkInterface.getByInetAddress(peer) != null);
    }
  }
}
