package envspark.driver.gateway;

import envspark.driver.cells.Cells;
import envspark.launch.protocol.Client;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.spark.api.r.RBackend;

/** Makes each call that SparkR's server handles its cell's work. */
final class SparkrCalls extends ChannelDuplexHandler {
  private SparkrCalls() {}

  static void watch(RBackend backend) throws ReflectiveOperationException {
    Field bound = RBackend.class.getDeclaredField("channelFuture");
    bound.setAccessible(true);
    ((ChannelFuture) bound.get(backend))
        .channel()
        .pipeline()
        .addFirst(
            new ChannelInboundHandlerAdapter() {
              /** What a listening channel reads is a new connection. */
              @Override
              public void channelRead(ChannelHandlerContext context, Object connection) {
                ((io.netty.channel.Channel) connection).pipeline().addFirst(new SparkrCalls());
                context.fireChannelRead(connection);
              }
            });
  }

  /** Spark's handlers come after this one, and run the call on this thread. */
  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) throws IOException {
    try (Closeable unused = Cells.enter(Client.SPARKR.name())) {
      context.fireChannelRead(bytes);
    }
    context.flush();
  }

  /** R gets the answer only once the call is closed, which may hold it back. */
  @Override
  public void flush(ChannelHandlerContext context) {
    if (!Cells.isInCall()) {
      context.flush();
    }
  }
}
