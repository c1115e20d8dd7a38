package envspark.driver.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import envspark.driver.support.Failures;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.fs.Path;

/** Puts an environment's archive and Spark's jars into the {@link Store}. */
public final class Publishing {
  /** A stored zip's fixed bytes: two headers for each entry, and one end record. */
  private static final int ENTRY_BYTES = 30 + 46;

  private static final int END_BYTES = 22;

  private Publishing() {}

  public static synchronized Replies.Published publish(ToDriver.Publish request)
      throws InterruptedException {
    List<String> tags = new ArrayList<>();
    String jars = "";
    try {
      Store store = new Store(request.store);
      jars =
          request.jars.isEmpty()
              ? ""
              : tagged(jars(store, new File(request.jars), request.tag), tags);
      String archive =
          request.archive.isEmpty()
              ? ""
              : tagged(archive(store, new File(request.archive), request.tag), tags);
      return new Replies.Published(jars, archive, tags, "");
    } catch (IOException | IllegalArgumentException e) {
      return new Replies.Published(
          jars, "", tags, Failures.describe(e).message.replaceFirst("(?s)\n.*", ""));
    }
  }

  public static Replies.Names find(ToDriver.FindPublished request) throws IOException {
    Store store = new Store(request.store);
    List<String> found = new ArrayList<>();
    for (String archive : request.archives) {
      if (store.files.exists(new Path(store.root, String.join("", nameOf(new File(archive)))))) {
        found.add(archive);
      }
    }
    return new Replies.Names(found);
  }

  /**
   * Its name and extension in the store. Machines may pack one lock to different bytes, and then
   * each has its own file.
   */
  private static String[] nameOf(File archive) {
    String[] name = archive.getName().split("(?=\\.)", 2);
    name[0] += "-" + archive.length();
    return name;
  }

  private static String tagged(Path file, List<String> tags) {
    tags.add(Store.tag(file));
    return file.toUri().toString();
  }

  private static Path archive(Store store, File archive, String tag)
      throws IOException, InterruptedException {
    String[] name = nameOf(archive);
    return store.publish(
        name[0], name[1], archive.length(), tag, out -> Files.copy(archive.toPath(), out));
  }

  private static Path jars(Store store, File folder, String tag)
      throws IOException, InterruptedException {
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
    return store.publish("spark-" + hash, ".zip", size, tag, out -> zip(jars, out));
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
}
