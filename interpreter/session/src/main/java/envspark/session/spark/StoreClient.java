package envspark.session.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.cache.Cache;
import envspark.session.process.Json;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;

/** The store on HDFS, from the session's side. Only a driver JVM can reach it. */
public final class StoreClient {
  public static final String SETTING = "spark.envspark.store";

  private final SparkSettings settings;
  private final ObjectNode request = Json.object();
  private final boolean off;

  public StoreClient(SparkSettings settings, SparkHome spark) {
    this.settings = settings;
    off = settings.get(SETTING).equals("off");
    request.put("store", settings.get(SETTING));
    // A site that has put Spark on its nodes or on HDFS knows best.
    if ((settings.get("spark.yarn.archive") + settings.get("spark.yarn.jars")).isEmpty()) {
      request.put("jars", spark.folder.resolve("jars").toString());
    }
  }

  /**
   * Held from publishing until YARN lists the application, so that pruning here spares the store.
   */
  public static Closeable hold(Cache cache) throws IOException, InterruptedException {
    return cache.use(cache.root().resolve("store"));
  }

  public static boolean isHeld(Cache cache) throws IOException {
    return cache.isUsed(cache.root().resolve("store"));
  }

  /** Starts on Spark's jars, which need not wait for the environment. */
  public void publishJars(Driver driver) {
    if (!off) {
      driver.send("publish", request);
    }
  }

  /** Points the settings at the published files. Returns why it could not, or else nothing. */
  public String publish(Driver driver, Path archive) throws IOException, InterruptedException {
    JsonNode reply =
        off
            ? Json.object()
            : driver.call("publish", request.deepCopy().put("archive", archive.toString()));
    // Not spark.archives, which would unpack it again on the driver and in each executor.
    settings.append(
        "spark.yarn.dist.archives",
        reply.path("archive").asText(SparkSettings.uri(archive)) + "#environment");
    if (reply.has("jars")) {
      settings.put("spark.yarn.archive", reply.path("jars").asText());
    }
    Json.strings(reply.path("tags")).forEach(tag -> settings.append("spark.yarn.tags", tag));
    return reply.has("why")
        ? "the environment is uploaded for this application alone, since the store cannot be used: "
            + reply.path("why").asText()
        : "";
  }

  /**
   * The store's {@code root} and {@code files}, having removed those unused since {@code before}.
   */
  public JsonNode list(Driver driver, Instant before) throws IOException, InterruptedException {
    return off
        ? Json.object()
        : driver.call("store", request.deepCopy().put("before", before.toEpochMilli()));
  }
}
