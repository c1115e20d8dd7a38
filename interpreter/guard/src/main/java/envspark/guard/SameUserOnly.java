package envspark.guard;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Closes a connection that has just been accepted, unless its other end belongs to this JVM's user
 * or to root. The server then finds it closed, as if the client had left, and goes on.
 */
public final class SameUserOnly implements Consumer<@Nullable Closeable> {
  private static final String TIME_WAIT = "06";

  /** The kernel's tables are not read in one piece, so a row can be missed. */
  private static final int LOOKS = 3;

  private final String user = Files.getAttribute(Paths.get("/proc/self"), "unix:uid").toString();
  private final boolean onlySparklyr;

  SameUserOnly(boolean onlySparklyr) throws IOException {
    this.onlySparklyr = onlySparklyr;
  }

  /** Takes a socket, a channel, or the null of a channel that had no connection waiting. */
  @Override
  public void accept(@Nullable Closeable connection) {
    if (connection == null) {
      return;
    }
    try {
      boolean plain = connection instanceof Socket;
      SocketAddress peer =
          plain
              ? ((Socket) connection).getRemoteSocketAddress()
              : ((SocketChannel) connection).getRemoteAddress();
      // A Unix socket has a file, whose permissions guard it.
      if (peer instanceof InetSocketAddress && isGuarded(((InetSocketAddress) peer).getAddress())) {
        Socket socket = plain ? (Socket) connection : ((SocketChannel) connection).socket();
        check((InetSocketAddress) peer, (InetSocketAddress) socket.getLocalSocketAddress());
      }
    } catch (IOException refusal) {
      System.err.println("envspark closed a connection: " + refusal.getMessage());
      close(connection);
    }
  }

  private static void close(Closeable connection) {
    try {
      connection.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Spark's own servers must let in a driver that another user runs. They name their threads, and
   * sparklyr leaves its threads with Netty's default name.
   */
  private boolean isGuarded(InetAddress peer) throws IOException {
    if (!onlySparklyr) {
      return true;
    }
    Thread thread = Thread.currentThread();
    boolean sparklyrs =
        thread.getName().startsWith("nioEventLoopGroup")
            || Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().startsWith("sparklyr."));
    return sparklyrs
        && (peer.isLoopbackAddress() || NetworkInterface.getByInetAddress(peer) != null);
  }

  private void check(InetSocketAddress peer, InetSocketAddress server) throws IOException {
    List<String> owners = Collections.emptyList();
    for (int look = 0; look < LOOKS && owners.isEmpty(); look++) {
      owners = owners(asInTables(peer), asInTables(server));
    }
    if (owners.isEmpty()
        || !owners.stream().allMatch(owner -> owner.equals(user) || owner.equals("0"))) {
      throw new IOException("it came from " + peer + ", which belongs to the users " + owners);
    }
  }

  private static String asInTables(InetSocketAddress end) {
    StringBuilder address = new StringBuilder();
    IntBuffer words =
        ByteBuffer.wrap(end.getAddress().getAddress()).order(ByteOrder.nativeOrder()).asIntBuffer();
    while (words.hasRemaining()) {
      address.append(String.format("%08X", words.get()));
    }
    return address + String.format(":%04X", end.getPort());
  }

  /**
   * The ids of those who have a socket with these ends. One that is closed already is nobody's. The
   * peer's end alone would not do, since connections to different servers may share it.
   */
  private static List<String> owners(String peer, String server) throws IOException {
    List<String> owners = new ArrayList<>();
    for (Path table : Arrays.asList(Paths.get("/proc/net/tcp"), Paths.get("/proc/net/tcp6"))) {
      for (String line :
          Files.exists(table) ? Files.readAllLines(table) : Collections.<String>emptyList()) {
        // Number, local address, remote address, state, three of timing, user, time-outs, inode.
        String[] row = line.contains(peer) ? line.trim().split(" +", -1) : new String[0];
        if (row.length > 9
            && row[1].endsWith(peer)
            && row[2].endsWith(server)
            && !row[3].equals(TIME_WAIT)) {
          owners.add(row[9].equals("0") ? "nobody" : row[7]);
        }
      }
    }
    return owners;
  }
}
