package envspark.jupyter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Tasks;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;
import org.zeromq.ZMQException;

/**
 * The kernel's sockets. A ZeroMQ socket belongs to one thread and breaks when that is interrupted,
 * as a cell's thread is by a cancel. So one thread serves them all, and others send through a
 * queue.
 */
final class Sockets implements Closeable {
  enum Channel {
    SHELL,
    CONTROL,
    STDIN,
    IOPUB,
    HB
  }

  private static final int POLL_MILLIS = 500;
  private static final Duration TICK = Duration.ofMillis(POLL_MILLIS / 2);

  /**
   * How much output may wait here, and how many messages for each subscriber, before senders are
   * held up.
   */
  private static final int MOST_WAITING_BYTES = 8 << 20;

  private static final int MOST_WAITING_MESSAGES = 100;

  /** A subscriber that takes nothing for this long misses output, so that the others get theirs. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final int RETRY_MILLIS = 5;
  private static final int MOST_AT_ONCE = 8;

  private final Semaphore room = new Semaphore(MOST_WAITING_BYTES);
  private final ZContext context = new ZContext();
  private final Map<Channel, ZMQ.Socket> sockets = new EnumMap<>(Channel.class);
  private final BlockingQueue<List<byte[]>> outbox = new LinkedBlockingQueue<>();
  private final Signer signer;

  /** Wakes the serving thread. An interrupted sender would close it, so the ringer writes to it. */
  private final Pipe bell;

  private final Semaphore toRing = new Semaphore(0);
  private final Thread ringer = Tasks.daemon("jupyter-outbox", this::ring);

  /** Binds exactly where the {@code connection} file says. */
  Sockets(JsonNode connection) {
    signer =
        new Signer(
            connection.path("signature_scheme").asText("hmac-sha256"),
            connection.path("key").asText());
    if (!connection.path("transport").asText("tcp").equals("tcp")) {
      throw new EnvsparkException(
          "The kernel speaks only the tcp transport. Remove Jupyter's 'transport' setting.");
    }
    context.setLinger(POLL_MILLIS);
    for (Channel channel : Channel.values()) {
      ZMQ.Socket socket =
          context.createSocket(channel == Channel.IOPUB ? SocketType.XPUB : SocketType.ROUTER);
      if (channel == Channel.IOPUB) {
        socket.setSndHWM(MOST_WAITING_MESSAGES);
        socket.setXpubNoDrop(true);
      } else {
        // Past a high-water mark replies would be dropped without a word.
        socket.setSndHWM(0);
        // A client that reconnects comes with its old identity.
        socket.setRouterHandover(true);
      }
      String address =
          "tcp://"
              + connection.path("ip").asText()
              + ":"
              + connection.path(channel.name().toLowerCase(Locale.ROOT) + "_port").asInt();
      try {
        socket.bind(address);
      } catch (ZMQException e) {
        throw new EnvsparkException(
            "The kernel cannot listen on " + address + " (" + e.getMessage() + "). Restart it.", e);
      }
      sockets.put(channel, socket);
    }
    try {
      bell = Pipe.open();
      bell.source().configureBlocking(false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits while too much output is waiting, which in turn holds up the code that prints it. */
  void send(Channel channel, Message message) {
    List<byte[]> frames =
        signer.encode(
            message,
            channel == Channel.IOPUB
                ? List.of(message.type().getBytes(UTF_8))
                : message.identities);
    frames.add(0, channel.name().getBytes(UTF_8));
    room.acquireUninterruptibly(weight(frames));
    outbox.add(frames);
    toRing.release();
  }

  /** Nothing for what the serving thread itself sends, which must never wait. */
  private static int weight(List<byte[]> frames) {
    boolean output =
        frames.size() > 1
            && new String(frames.get(0), UTF_8).equals(Channel.IOPUB.name())
            && !new String(frames.get(1), UTF_8).equals("status");
    return output
        ? (int) Math.min(MOST_WAITING_BYTES, frames.stream().mapToLong(frame -> frame.length).sum())
        : 0;
  }

  /** Passes messages on until {@link #stop}, and calls {@code tick} about twice a second. */
  void serve(BiConsumer<Channel, Message> receiver, Runnable tick) {
    ringer.start();
    List<Channel> incoming = List.of(Channel.CONTROL, Channel.SHELL, Channel.STDIN, Channel.HB);
    try (ZMQ.Poller poller = context.createPoller(incoming.size() + 1)) {
      incoming.forEach(channel -> poller.register(socket(channel), ZMQ.Poller.POLLIN));
      poller.register(bell.source(), ZMQ.Poller.POLLIN);
      ByteBuffer rings = ByteBuffer.allocate(MOST_WAITING_MESSAGES);
      List<byte[]> next = List.of();
      long since = 0;
      long lastTick = System.nanoTime();
      while (true) {
        if (poller.poll(!next.isEmpty() ? RETRY_MILLIS : outbox.isEmpty() ? POLL_MILLIS : 0) < 0) {
          return;
        }
        if (System.nanoTime() - lastTick >= TICK.toNanos()) {
          tick.run();
          lastTick = System.nanoTime();
        }
        bell.source().read(rings.clear());
        // Only a few at a time, so that a flood of output does not keep an interrupt waiting.
        for (int i = 0; i < MOST_AT_ONCE && !(next.isEmpty() && outbox.isEmpty()); i++) {
          if (next.isEmpty()) {
            next = outbox.remove();
            room.release(weight(next));
            since = System.nanoTime();
          }
          if (next.size() == 1) {
            return;
          } else if (!deliver(next, System.nanoTime() - since > PATIENCE.toNanos())) {
            break;
          }
          next = List.of();
        }
        for (int i = 0; i < incoming.size(); i++) {
          Channel channel = incoming.get(i);
          if (poller.pollin(i) && channel == Channel.HB) {
            write(socket(channel), read(socket(channel)));
          } else if (poller.pollin(i)) {
            signer
                .decode(read(socket(channel)))
                .ifPresent(message -> receiver.accept(channel, message));
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * False if a subscriber has no room yet, unless it is {@code overdue}: then that one goes
   * without.
   */
  private boolean deliver(List<byte[]> frames, boolean overdue) {
    Channel channel = Channel.valueOf(new String(frames.get(0), UTF_8));
    if (channel == Channel.IOPUB) {
      socket(channel).setXpubNoDrop(!overdue);
    }
    if (!socket(channel).send(frames.get(1), ZMQ.SNDMORE | ZMQ.DONTWAIT)
        && channel == Channel.IOPUB) {
      return false;
    }
    write(socket(channel), frames.subList(2, frames.size()));
    return true;
  }

  /** Ends {@link #serve} once all that was sent before has gone out. */
  void stop() {
    outbox.add(List.of(new byte[1]));
    toRing.release();
  }

  private ZMQ.Socket socket(Channel channel) {
    return requireNonNull(sockets.get(channel));
  }

  private void ring() {
    try (Pipe.SinkChannel sink = bell.sink()) {
      while (true) {
        toRing.acquire();
        toRing.drainPermits();
        sink.write(ByteBuffer.allocate(1));
      }
    } catch (InterruptedException | IOException closed) {
      // Nobody is left to wake.
    }
  }

  private static List<byte[]> read(ZMQ.Socket socket) {
    List<byte[]> frames = new ArrayList<>();
    do {
      frames.add(socket.recv());
    } while (socket.hasReceiveMore());
    return frames;
  }

  private static void write(ZMQ.Socket socket, List<byte[]> frames) {
    for (int i = 0; i < frames.size(); i++) {
      socket.send(frames.get(i), i + 1 < frames.size() ? ZMQ.SNDMORE : 0);
    }
  }

  @Override
  public void close() {
    // Nothing drains the queue from here on, and the session's end must not wait for room in it.
    room.release(Integer.MAX_VALUE - MOST_WAITING_BYTES);
    context.close();
    ringer.interrupt();
    try {
      bell.source().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
