package envspark.executor;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.Permission;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Lets only this user's processes connect to servers that ask for no secret. A security manager is
 * the one hook that every server of a JVM passes through; this one checks nothing else.
 */
public class SameUserOnly extends SecurityManager {
  private static final String TIME_WAIT = "06";

  /** The kernel's tables are not read in one piece, so a row can be missed. */
  private static final int LOOKS = 3;

  private final String user = Files.getAttribute(Paths.get("/proc/self"), "unix:uid").toString();

  public SameUserOnly() throws IOException {}

  /** Whether the server that runs on this thread is to be guarded against this peer. */
  boolean guards(InetAddress peer) throws IOException {
    return true;
  }

  @Override
  public final void checkAccept(String host, int port) {
    try {
      InetAddress peer = InetAddress.getByName(host);
      if (!guards(peer)) {
        return;
      }
      List<String> owners = Collections.emptyList();
      for (int look = 0; look < LOOKS && owners.isEmpty(); look++) {
        owners = owners(peer, port);
      }
      if (owners.isEmpty()
          || !owners.stream().allMatch(owner -> owner.equals(user) || owner.equals("0"))) {
        throw new IOException("Refused port " + port + ", which belongs to the users " + owners);
      }
    } catch (IOException e) {
      // Hadoop's and Netty's servers would shut down on any other kind.
      SameUserOnly.<RuntimeException>raise(e);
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

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> void raise(Throwable failure) throws T {
    throw (T) failure;
  }

  @Override
  public final void checkPermission(Permission permission) {}

  @Override
  public final void checkPermission(Permission permission, Object context) {}
}
