package envspark.driver.store;

import envspark.driver.support.Failures;
import envspark.driver.support.OwnFiles;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsAction;

/** Puts an environment's archive and Spark's jars into the {@link Store}, for one application. */
public final class Publishing {
  private final Store store;
  private final String applicationTag;
  private final List<String> fileTags = new ArrayList<>();

  private Publishing(Store store, String applicationTag) {
    this.store = store;
    this.applicationTag = applicationTag;
  }

  /**
   * Publishes the files. If the store cannot be used, the reply says why, and the session lets
   * Spark upload them instead.
   *
   * <p>The session asks for the jars early, and again with the archive. This is synchronized so
   * that the second request waits for the first upload and does not start another.
   */
  public static synchronized Replies.Published publish(ToDriver.Publish request)
      throws InterruptedException {
    try {
      return publish(new Store(request.store), request);
    } catch (IOException | IllegalArgumentException e) {
      return new Replies.Published("", "", Collections.emptyList(), firstLine(e));
    }
  }

  static Replies.Published publish(Store store, ToDriver.Publish request)
      throws InterruptedException {
    Publishing publishing = new Publishing(store, request.tag);
    String jars = "";
    try {
      store.checkUsable();
      jars = request.jars.isEmpty() ? "" : publishing.jars(new File(request.jars));
      String archive =
          request.archive.isEmpty() ? "" : publishing.archive(new File(request.archive));
      return new Replies.Published(jars, archive, publishing.fileTags, "");
    } catch (IOException | IllegalArgumentException e) {
      // The application can still use the jars, if only the archive has failed.
      return new Replies.Published(jars, "", publishing.fileTags, firstLine(e));
    }
  }

  /** Returns those of the local archives that need no upload. */
  public static Replies.Names find(ToDriver.FindPublished request) throws IOException {
    return new Replies.Names(find(new Store(request.store), request.archives));
  }

  static List<String> find(Store store, List<String> archives) throws IOException {
    List<String> found = new ArrayList<>();
    for (String path : archives) {
      File archive = new File(path);
      if (store.has(StoredName.ofArchive(archive), archive.length())) {
        found.add(path);
      }
    }
    return found;
  }

  /** Fails unless the user can publish to this store, and returns its URI. The doctor asks this. */
  public static String checkStore(String teamPath) throws IOException {
    Store store = new Store(teamPath);
    store.checkUsable();
    store.files.access(store.root, FsAction.WRITE);
    return store.root.toString();
  }

  private String jars(File folder) throws IOException, InterruptedException {
    JarsTar tar = new JarsTar(folder);
    return claimAndPublish(tar.name(), tar.size(), tar::writeTo);
  }

  private String archive(File file) throws IOException, InterruptedException {
    return claimAndPublish(
        StoredName.ofArchive(file), file.length(), out -> Files.copy(file.toPath(), out));
  }

  private String claimAndPublish(StoredName name, long size, OwnFiles.Content content)
      throws IOException, InterruptedException {
    // The early request for the jars has no tag. The second one claims them.
    if (!applicationTag.isEmpty()) {
      new Claims(store).add(name, applicationTag);
    }
    Path file = store.publish(name, size, content);
    fileTags.add(StoredName.yarnTag(file.getName()));
    return file.toUri().toString();
  }

  private static String firstLine(Exception failure) {
    return Failures.describe(failure).message.replaceFirst("(?s)\n.*", "");
  }
}
