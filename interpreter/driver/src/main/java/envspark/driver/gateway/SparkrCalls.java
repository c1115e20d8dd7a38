package envspark.driver.gateway;

import envspark.driver.cells.Cells;
import envspark.launch.protocol.Client;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.io.Closeable;
import java.io.IOException;

/** Counts each call that SparkR's server handles as work of the running cell. */
final class SparkrCalls extends ChannelDuplexHandler {
  private final Object turn;

  private SparkrCalls(Object turn) {
    this.turn = turn;
  }

  static void watch(Channel listening) {
    Object turn = new Object();
    listening
        .pipeline()
        .addFirst(
            new ChannelInboundHandlerAdapter() {
              /** What a listening channel reads is a new connection. */
              @Override
              public void channelRead(ChannelHandlerContext context, Object connection) {
                ((Channel) connection).pipeline().addFirst(new SparkrCalls(turn));
                context.fireChannelRead(connection);
              }
            });
  }

  /** Spark's handlers come after this one, and run the call on this thread. */
  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) throws IOException {
    try (Closeable unused = Cells.OF_THIS_JVM.enter(Client.SPARKR.name())) {
      if (Cells.OF_THIS_JVM.isInCall()) {
        context.fireChannelRead(bytes);
      } else {
        // A program has no cancel. R connects anew after Ctrl-C, and a write that it has given up
        // must not run beside its next one.
        synchronized (turn) {
          context.fireChannelRead(bytes);
        }
      }
    }
    context.flush();
  }

  /** R must get the answer only after the call is closed, since a cancel may delay that. */
  @Override
  public void flush(ChannelHandlerContext context) {
    if (!Cells.OF_THIS_JVM.isInCall()) {
      context.flush();
    }
  }

  /**
   * Spark hangs up on a call that a cancel has interrupted near its end. R must get its signal
   * first, or it would raise an error that the cell's code may catch.
   */
  @Override
  public void close(ChannelHandlerContext context, ChannelPromise closed) {
    if (Cells.OF_THIS_JVM.isInCall()) {
      context.executor().execute(() -> close(context, closed));
    } else {
      ChannelFuture unused = context.close(closed);
    }
  }
}
