package envspark.driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** The session's requests to the {@link Store}. */
final class Publishing {
  /** A stored zip's fixed bytes: two headers for each entry, and one end record. */
  private static final int ENTRY_BYTES = 30 + 46;

  private static final int END_BYTES = 22;

  private Publishing() {}

  /**
   * Publishes the {@code archive} and the folder of {@code jars}, where the request names them.
   * Returns their URIs and tags or, if the store cannot be used, why.
   */
  static synchronized ObjectNode publish(JsonNode request) {
    ObjectNode reply = Wire.object();
    ArrayNode tags = reply.putArray("tags");
    try {
      Store store = new Store(request.path("store").asText());
      for (String what : Arrays.asList("jars", "archive")) {
        if (request.has(what)) {
          File local = new File(request.path(what).asText());
          org.apache.hadoop.fs.Path file =
              what.equals("jars") ? jars(store, local) : archive(store, local);
          reply.put(what, file.toUri().toString());
          tags.add(Store.tag(file));
        }
      }
    } catch (IOException | IllegalArgumentException e) {
      reply.put("why", Failures.describe(e).path("failure").asText().replaceFirst("(?s)\n.*", ""));
    }
    return reply;
  }

  private static org.apache.hadoop.fs.Path archive(Store store, File archive) throws IOException {
    // Machines may pack one lock to different bytes, and then each has its own file.
    String name = archive.getName().replace(".tar.gz", "-" + archive.length());
    return store.publish(
        name, ".tar.gz", archive.length(), out -> Files.copy(archive.toPath(), out));
  }

  private static org.apache.hadoop.fs.Path jars(Store store, File folder) throws IOException {
    Set<File> jars =
        new TreeSet<>(
            Arrays.asList(
                requireNonNull(
                    folder.listFiles(file -> file.isFile() && file.getName().endsWith(".jar")))));
    StringBuilder identity = new StringBuilder();
    long size = END_BYTES;
    for (File jar : jars) {
      identity
          .append(jar.getName())
          .append(' ')
          .append(jar.length())
          .append(' ')
          .append(jar.lastModified())
          .append('\n');
      size += ENTRY_BYTES + 2L * jar.getName().getBytes(UTF_8).length + jar.length();
    }
    String hash =
        UUID.nameUUIDFromBytes(identity.toString().getBytes(UTF_8)).toString().replace("-", "");
    return store.publish("spark-" + hash, ".zip", size, out -> zip(jars, out));
  }

  /**
   * Jars are compressed already, so they are only stored, and the zip's size is known beforehand.
   */
  private static void zip(Set<File> jars, OutputStream out) throws IOException {
    ZipOutputStream zip = new ZipOutputStream(out);
    for (File jar : jars) {
      try (FileChannel file = FileChannel.open(jar.toPath())) {
        CRC32 checksum = new CRC32();
        checksum.update(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()));
        ZipEntry entry = new ZipEntry(jar.getName());
        entry.setMethod(ZipEntry.STORED);
        entry.setSize(file.size());
        entry.setCrc(checksum.getValue());
        zip.putNextEntry(entry);
        Files.copy(jar.toPath(), zip);
      }
    }
    zip.finish();
  }

  /** Lists the store, having removed the user's own files that are unused since {@code before}. */
  static ObjectNode list(JsonNode request) throws IOException, YarnException {
    Store store = new Store(request.path("store").asText());
    ObjectNode reply = Wire.object().put("root", store.root.toString());
    ArrayNode rows = reply.putArray("files");
    if (!store.files.exists(store.root)) {
      return reply;
    }
    store.removeDeadDrafts();
    // Only names of our own making: a team's folder may hold other files.
    FileStatus[] published =
        store.files.listStatus(
            store.root,
            path -> path.getName().matches("(spark-)?\\p{XDigit}{32}(-\\d+)*\\.(zip|tar\\.gz)"));
    Set<String> used = new HashSet<>();
    try (YarnClient yarn = YarnWatch.connect(store.hadoop)) {
      yarn.getApplications(YarnWatch.live())
          .forEach(application -> used.addAll(application.getApplicationTags()));
    }
    for (FileStatus file : published) {
      long lastUse = Math.max(file.getAccessTime(), file.getModificationTime());
      boolean inUse = used.contains(Store.tag(file.getPath()));
      boolean removed =
          !inUse
              && lastUse < request.path("before").asLong()
              && Store.isOurs(file)
              && store.files.delete(file.getPath(), false);
      rows.addObject()
          .put("name", file.getPath().getName())
          .put("bytes", file.getLen())
          .put("last_use", lastUse)
          .put("in_use", inUse)
          .put("removed", removed);
    }
    return reply;
  }
}
