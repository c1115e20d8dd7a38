package envspark.driver;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Lists the {@link Store}, and removes from it what no application uses or is about to. */
final class StorePruning {
  /** Only names of our own making: a team's folder may hold other files. */
  private static final String PUBLISHED = "(spark-)?\\p{XDigit}{32}(-\\d+)*\\.(zip|tar\\.gz)";

  private StorePruning() {}

  /** Lists the store, having removed the user's own files that are unused since {@code before}. */
  static ObjectNode list(JsonNode request) throws IOException, YarnException {
    Store store = new Store(request.path("store").asText());
    long before = request.path("before").asLong();
    ObjectNode reply = Wire.object().put("root", store.root.toString());
    ArrayNode rows = reply.putArray("files");
    if (!store.files.exists(store.root)) {
      return reply;
    }
    store.removeDeadDrafts();
    Claims claims = new Claims(store);
    try (YarnClient yarn = YarnWatch.connect(ClusterChecks.impatient(store.hadoop));
        Closeable unused = before > 0 ? claims.pruning() : () -> {}) {
      Set<String> claimed = claims.pending(yarn);
      Set<String> used = new HashSet<>();
      yarn.getApplications(YarnWatch.live())
          .forEach(application -> used.addAll(application.getApplicationTags()));
      for (FileStatus file :
          store.files.listStatus(store.root, path -> path.getName().matches(PUBLISHED))) {
        String name = file.getPath().getName();
        long lastUse = Math.max(file.getAccessTime(), file.getModificationTime());
        boolean inUse =
            used.contains(Store.tag(file.getPath())) || claimed.stream().anyMatch(name::startsWith);
        boolean removed =
            !inUse
                && lastUse < before
                && Store.isOurs(file)
                && store.files.delete(file.getPath(), false);
        rows.addObject()
            .put("name", name)
            .put("bytes", file.getLen())
            .put("last_use", lastUse)
            .put("in_use", inUse)
            .put("removed", removed);
      }
    }
    return reply;
  }
}
