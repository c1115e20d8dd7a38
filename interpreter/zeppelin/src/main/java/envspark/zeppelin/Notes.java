package envspark.zeppelin;

import envspark.session.Session;
import envspark.session.api.Host;
import envspark.session.api.Output;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zeppelin.interpreter.InterpreterContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A session for each note, however many notes the admin's binding puts into this process. */
final class Notes {
  private static final Logger LOG = LoggerFactory.getLogger(Notes.class);

  private final Map<String, Session> sessions = new ConcurrentHashMap<>();

  Session session(InterpreterContext context, Properties properties) {
    Optional<String> user = Login.user(context, properties);
    // Per user too, or one would run code with another's rights.
    return sessions.computeIfAbsent(
        context.getNoteId() + "/" + user.orElse(""),
        note -> new Session(host(context, properties, user)));
  }

  private static Host host(
      InterpreterContext context, Properties properties, Optional<String> user) {
    Map<String, String> settings = new HashMap<>();
    Map<String, String> variables = new HashMap<>(System.getenv());
    for (String key : properties.stringPropertyNames()) {
      String value = properties.getProperty(key);
      if (key.matches("(env)?spark\\..*") && !value.isBlank()) {
        settings.put(key, value);
      } else if (key.matches("(?!BASH_ENV$)[A-Z_0-9]+") && !value.isBlank()) {
        // Zeppelin exports these itself, but impersonation's ssh or sudo drops them.
        variables.putIfAbsent(key, value);
      }
    }
    variables.putAll(Login.variables(user));
    String name = Objects.toString(context.getNoteName(), context.getNoteId());
    return Host.builder(Host.Kind.ZEPPELIN, name, Path.of(""))
        .variables(variables)
        .settings(settings)
        .build();
  }

  void cancel(Output output) {
    sessions.values().forEach(session -> session.cancel(output));
  }

  void close() {
    sessions.values().parallelStream()
        .forEach(
            session -> {
              try {
                session.close();
              } catch (IOException e) {
                LOG.warn("A session left files behind", e);
              }
            });
    sessions.clear();
  }
}
