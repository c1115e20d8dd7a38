package envspark.session.spark;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Tasks;
import envspark.session.process.Child;
import envspark.session.process.Payload;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.launcher.SparkLauncher;

/** The driver JVM, from the session's side. Launching it and starting Spark in it are two steps. */
public final class Driver implements Closeable {
  private static final Duration GRACE = Duration.ofSeconds(25);

  private final DriverLog log;
  private final Child child;

  /** The {@code listener} gets the JVM's stdout and its events. */
  public Driver(
      SparkHome spark,
      SparkSettings settings,
      Map<String, String> variables,
      Path folder,
      Cache cache,
      Path scratch,
      Child.Listener listener)
      throws IOException {
    log = new DriverLog(cache);
    Path jar = Payload.copy("envspark-driver.jar", scratch);
    Path properties = settings.write(scratch.resolve("spark.properties"));
    Child.Starter starter =
        frame -> {
          Map<String, String> all = new HashMap<>(variables);
          all.putAll(frame);
          return new SparkLauncher(all)
              .setSparkHome(spark.folder.toString())
              .setPropertiesFile(properties.toString())
              .setMaster(settings.get("spark.master"))
              .setDeployMode("client")
              .setAppResource(SparkSettings.uri(jar))
              .setMainClass("envspark.driver.DriverMain")
              .directory(folder.toFile())
              .launch();
        };
    child =
        Child.start(
            starter,
            new Child.Listener() {
              @Override
              public void text(String stream, String text) {
                if (stream.equals("stdout")) {
                  listener.text(stream, text);
                } else {
                  log.write(text);
                }
              }

              @Override
              public void event(String type, JsonNode message) {
                listener.event(type, message);
              }
            });
  }

  /** Returns the reply, or throws what Spark said, with its stack trace put into the log. */
  public JsonNode call(String type, JsonNode content) throws IOException, InterruptedException {
    JsonNode reply;
    try {
      reply = Tasks.await(child.request(type, content));
    } catch (Child.Ended e) {
      throw new EnvsparkException(obituary(), e);
    }
    if (reply.has("failure")) {
      log.write(reply.path("trace").asText());
      throw new EnvsparkException(reply.path("failure").asText());
    }
    return reply;
  }

  public void send(String type, JsonNode content) {
    child.send(type, content);
  }

  public boolean isAlive() {
    return child.isAlive();
  }

  public Path log() {
    return log.file;
  }

  /** For a JVM that has ended: how, and its last words. */
  public String obituary() {
    return ("The Spark driver " + child.fate() + ".\n" + log.tail()).strip();
  }

  @Override
  public void close() throws IOException {
    child.stop(GRACE);
    log.close();
  }
}
