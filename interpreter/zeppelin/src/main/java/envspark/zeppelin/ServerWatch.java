package envspark.zeppelin;

import java.io.IOException;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends this process when the Zeppelin server has been killed, and with it the applications. No
 * later server would know of it, unless Zeppelin's recovery is on.
 */
final class ServerWatch {
  private static final Logger LOG = LoggerFactory.getLogger(ServerWatch.class);
  private static final AtomicBoolean STARTED = new AtomicBoolean();
  private static final String RECOVERY = "zeppelin.recovery.storage.class";
  private static final String NO_RECOVERY = "NullRecoveryStorage";
  private static final long RETRY_SECONDS = 5;
  private static final int REFUSALS = 3;

  private ServerWatch() {}

  static void start() {
    Optional<InetSocketAddress> server = ServerAddress.find();
    if (!STARTED.getAndSet(true) && server.isPresent() && !mayRecover()) {
      Thread thread = new Thread(() -> watch(server.get()), "envspark-server-watch");
      thread.setDaemon(true);
      thread.start();
    }
  }

  private static void watch(InetSocketAddress server) {
    try {
      for (int refusals = 0; refusals < REFUSALS; TimeUnit.SECONDS.sleep(RETRY_SECONDS)) {
        try (Socket socket = new Socket(server.getHostString(), server.getPort())) {
          refusals = 0;
          socket.setKeepAlive(true);
          // The server says nothing unasked, so this returns when it closes its end.
          socket.getInputStream().transferTo(OutputStream.nullOutputStream());
        } catch (ConnectException refused) {
          refusals++;
        } catch (IOException e) {
          LOG.debug("The connection to the server broke", e);
        }
      }
      LOG.warn("The Zeppelin server is gone, so this interpreter ends");
      // Zeppelin's shutdown hook can hang. Drivers and workers end when their input
      // closes.
      Runtime.getRuntime().halt(1);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Where that is not known, this interpreter had better outlive its server. */
  private static boolean mayRecover() {
    // By its end, since the shaded jar has renamed the class's package. That has also made
    // Zeppelin's own isRecoveryEnabled always true.
    return ServerSettings.read()
        .map(
            settings ->
                !Objects.toString(settings.get(RECOVERY), NO_RECOVERY).endsWith(NO_RECOVERY))
        .orElse(true);
  }
}
