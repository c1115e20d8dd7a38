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
      SocketAddress peer =
          connection instanceof Socket
              ? ((Socket) connection).getRemoteSocketAddress()
              : ((SocketChannel) connection).getRemoteAddress();
      // A Unix socket has a file, whose permissions guard it.
      if (peer instanceof InetSocketAddress && isGuarded(((InetSocketAddress) peer).getAddress())) {
        check((InetSocketAddress) peer);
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

  private void check(InetSocketAddress peer) throws IOException {
    List<String> owners = Collections.emptyList();
    for (int look = 0; look < LOOKS && owners.isEmpty(); look++) {
      owners = owners(peer.getAddress(), peer.getPort());
    }
    if (owners.isEmpty()
        || !owners.stream().allMatch(owner -> owner.equals(user) || owner.equals("0"))) {
      throw new IOException("it came from " + peer + ", which belongs to the users " + owners);
    }
  }

  /** The ids of those who have a socket at this address. One that is closed already is nobody's. */
  private static List<String> owners(InetAddress peer, int port) throws IOException {
    StringBuilder address = new StringBuilder();
    IntBuffer words =
        ByteBuffer.wrap(peer.getAddress()).order(ByteOrder.nativeOrder()).asIntBuffer();
    while (words.hasRemaining()) {
      address.append(String.format("%08X", words.get()));
    }
    String end = address + String.format(":%04X", port);
    List<String> owners = new ArrayList<>();
    for (Path table : Arrays.asList(Paths.get("/proc/net/tcp"), Paths.get("/proc/net/tcp6"))) {
      for (String line :
          Files.exists(table) ? Files.readAllLines(table) : Collections.<String>emptyList()) {
        // Number, local address, remote address, state, three of timing, user, time-outs, inode.
        String[] row = line.contains(end) ? line.trim().split(" +", -1) : new String[0];
        if (row.length > 9 && row[1].endsWith(end) && !row[3].equals(TIME_WAIT)) {
          owners.add(row[9].equals("0") ? "nobody" : row[7]);
        }
      }
    }
    return owners;
  }
}
