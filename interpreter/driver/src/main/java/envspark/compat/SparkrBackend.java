package envspark.compat;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import java.lang.reflect.Field;
import org.apache.spark.api.r.RAuthHelper;
import org.apache.spark.api.r.RBackend;
import scala.Tuple2;

/** Spark's own server for SparkR, bound to a free port on loopback. */
public final class SparkrBackend {
  private static final Field BOUND =
      Reflection.field(RBackend.class, "channelFuture", ChannelFuture.class);

  private final RBackend backend = new RBackend();
  private final Tuple2<Object, RAuthHelper> portAndSecret = backend.init();

  public int port() {
    return (Integer) portAndSecret._1();
  }

  public String secret() {
    return portAndSecret._2().secret();
  }

  /**
   * Returns the channel that accepts connections. Its own threads serve them until it is closed.
   */
  public Channel channel() {
    return ((ChannelFuture) Reflection.value(BOUND, backend)).channel();
  }

  public void close() {
    backend.close();
  }
}
