package envspark.compat;

import java.io.Closeable;
import java.lang.reflect.Field;
import org.apache.hadoop.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** SparkR forks each executor's R workers from one daemon, which it keeps for good. */
public final class RDaemon {
  private static final String RUNNER = "org.apache.spark.api.r.BaseRRunner$";

  /** This is null for a Spark that was built without SparkR, and so has no daemon. */
  private static final @Nullable Field CHANNEL =
      RDaemon.class.getResource("/org/apache/spark/api/r/RBackend.class") == null
          ? null
          : Reflection.field(Reflection.type(RUNNER), "daemonChannel", Closeable.class);

  private RDaemon() {}

  /** Has SparkR start a new daemon for the next task. Returns an action that ends the old one. */
  public static Runnable retire() {
    if (CHANNEL == null) {
      return () -> {};
    }
    Object runner =
        Reflection.value(
            Reflection.field(CHANNEL.getDeclaringClass(), "MODULE$", Object.class), null);
    synchronized (runner) {
      Closeable channel = (Closeable) Reflection.read(CHANNEL, runner);
      Reflection.set(CHANNEL, runner, null);
      return () -> IOUtils.closeStream(channel);
    }
  }
}
