package envspark.zeppelin;

import java.util.Arrays;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.apache.zeppelin.interpreter.remote.RemoteInterpreterServer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Zeppelin server's settings. They reach only Zeppelin's own thread, in a type that differs by
 * version.
 */
final class ServerSettings {
  private static final Logger LOG = LoggerFactory.getLogger(ServerSettings.class);

  private ServerSettings() {}

  /** Empty where they cannot be read. */
  static Optional<Map<?, ?>> read() {
    try {
      Thread server =
          Thread.getAllStackTraces().keySet().stream()
              .filter(RemoteInterpreterServer.class::isInstance)
              .findAny()
              .orElseThrow();
      boolean properties =
          Arrays.stream(server.getClass().getMethods())
              .anyMatch(method -> method.getName().equals("getProperties"));
      Object settings =
          server.getClass().getMethod(properties ? "getProperties" : "getConf").invoke(server);
      return Optional.of(
          (Map<?, ?>)
              (properties
                  ? settings
                  : settings.getClass().getMethod("getCompleteConfiguration").invoke(settings)));
    } catch (ReflectiveOperationException | NoSuchElementException e) {
      LOG.warn("The server's settings cannot be read", e);
      return Optional.empty();
    }
  }
}
