package envspark.jupyter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Tasks;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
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
  private static final String OUTBOX = "inproc://outbox";

  private final ZContext context = new ZContext();
  private final Map<Channel, ZMQ.Socket> sockets = new EnumMap<>(Channel.class);
  private final BlockingQueue<List<byte[]>> outbox = new LinkedBlockingQueue<>();
  private final Signer signer;
  private final Thread forwarder;
  private final ZMQ.Socket outgoing;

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
          context.createSocket(channel == Channel.IOPUB ? SocketType.PUB : SocketType.ROUTER);
      // Past a high-water mark results would be dropped without a word.
      socket.setSndHWM(0);
      if (channel != Channel.IOPUB) { // A client that reconnects comes with its old identity.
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
    outgoing = context.createSocket(SocketType.PULL);
    outgoing.bind(OUTBOX);
    ZMQ.Socket push = context.createSocket(SocketType.PUSH);
    push.connect(OUTBOX);
    forwarder = Tasks.daemon("jupyter-outbox", () -> forward(push));
  }

  void send(Channel channel, Message message) {
    List<byte[]> frames =
        signer.encode(
            message,
            channel == Channel.IOPUB
                ? List.of(message.type().getBytes(UTF_8))
                : message.identities);
    frames.add(0, channel.name().getBytes(UTF_8));
    outbox.add(frames);
  }

  /** Passes messages on until {@link #stop}, and calls {@code tick} at least twice a second. */
  void serve(BiConsumer<Channel, Message> receiver, Runnable tick) {
    forwarder.start();
    List<Channel> incoming = List.of(Channel.CONTROL, Channel.SHELL, Channel.STDIN, Channel.HB);
    try (ZMQ.Poller poller = context.createPoller(incoming.size() + 1)) {
      incoming.forEach(channel -> poller.register(socket(channel), ZMQ.Poller.POLLIN));
      poller.register(outgoing, ZMQ.Poller.POLLIN);
      while (poller.poll(POLL_MILLIS) >= 0) {
        tick.run();
        if (poller.pollin(incoming.size())) {
          List<byte[]> frames = read(outgoing);
          if (frames.size() == 1) {
            return;
          }
          write(
              socket(Channel.valueOf(new String(frames.get(0), UTF_8))),
              frames.subList(1, frames.size()));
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
    }
  }

  /** Ends {@link #serve} once all that was sent before has gone out. */
  void stop() {
    outbox.add(List.of(new byte[1]));
  }

  private ZMQ.Socket socket(Channel channel) {
    return requireNonNull(sockets.get(channel));
  }

  private void forward(ZMQ.Socket push) {
    try {
      for (int size = 0; size != 1; ) {
        List<byte[]> frames = outbox.take();
        write(push, frames);
        size = frames.size();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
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
    context.close();
  }
}
