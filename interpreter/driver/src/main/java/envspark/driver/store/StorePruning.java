package envspark.driver.store;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import envspark.driver.yarn.YarnClients;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Lists the {@link Store}, and removes from it what no application uses or is about to. */
public final class StorePruning {
  /** Only names of our own making: a team's folder may hold other files. */
  private static final String PUBLISHED =
      "(spark-)?\\p{XDigit}{32}(-\\d+)*(\\.on-\\p{XDigit}{32})?\\.(zip|tar\\.gz)";

  private static final int LONGEST_CHAIN = 3;

  private StorePruning() {}

  /** Lists the store, having removed the user's own files that are unused since {@code before}. */
  public static Replies.StoreListing list(ToDriver.ListStore request) throws IOException, YarnException {
    Store store = new Store(request.store);
    return new Replies.StoreListing(
        store.root.toString(),
        store.files.exists(store.root) ? prune(store, request.before, 0) : new ArrayList<>());
  }

  /** Removes the user's least recently used files until their others fit. */
  public static Replies.Done bound(ToDriver.BoundStore request) throws IOException, YarnException {
    Store store = new Store(request.store);
    if (ownBytes(published(store)) > request.bytes || new Claims(store).hasOldOnes()) {
      prune(store, Long.MAX_VALUE, request.bytes);
    }
    return new Replies.Done();
  }

  private static List<Replies.StoredFile> prune(Store store, long before, long kept)
      throws IOException, YarnException {
    store.removeDeadDrafts();
    Claims claims = new Claims(store);
    List<Replies.StoredFile> listed = new ArrayList<>();
    try (YarnClient yarn = YarnClients.connect(YarnClients.impatient(store.hadoop));
        Closeable unused = before > 0 ? claims.pruning() : () -> {}) {
      Set<String> claimed = claims.holding(yarn);
      // Those who may only read the store leave no claim.
      Set<String> used = new HashSet<>();
      yarn.getApplications(YarnClients.live())
          .forEach(application -> used.addAll(application.getApplicationTags()));
      List<FileStatus> files = published(store);
      Map<FileStatus, Long> lastUses = lastUses(files);
      // The least recently used first, and a change before what it builds on.
      files.sort(Comparator.comparing(lastUses::get));
      long bytes = ownBytes(files);
      for (FileStatus file : files) {
        String name = file.getPath().getName();
        long lastUse = requireNonNull(lastUses.get(file));
        boolean inUse =
            used.contains(Store.tag(file.getPath())) || claimed.stream().anyMatch(name::startsWith);
        boolean removed =
            !inUse
                && lastUse < before
                && (kept == 0 || bytes > kept)
                && Store.isOurs(file)
                && store.files.delete(file.getPath(), false);
        bytes -= removed ? file.getLen() : 0;
        listed.add(new Replies.StoredFile(name, file.getLen(), lastUse, inUse, removed));
      }
    }
    return listed;
  }

  private static List<FileStatus> published(Store store) throws IOException {
    return Arrays.stream(
            store.files.listStatus(store.root, path -> path.getName().matches(PUBLISHED)))
        .collect(toList());
  }

  private static long ownBytes(List<FileStatus> files) throws IOException {
    long bytes = 0;
    for (FileStatus file : files) {
      bytes += Store.isOurs(file) ? file.getLen() : 0;
    }
    return bytes;
  }

  /** A file counts as used just after each change that builds on it, since nodes need both. */
  private static Map<FileStatus, Long> lastUses(List<FileStatus> files) {
    Map<FileStatus, Long> uses = new HashMap<>();
    files.forEach(
        file -> uses.put(file, Math.max(file.getAccessTime(), file.getModificationTime())));
    for (int depth = 0; depth < LONGEST_CHAIN; depth++) {
      for (FileStatus change : files) {
        String[] name = change.getPath().getName().split("\\.on-|\\.tar", -1);
        files.stream()
            .filter(base -> name.length == 3 && base.getPath().getName().startsWith(name[1]))
            .forEach(base -> uses.merge(base, requireNonNull(uses.get(change)) + 1, Math::max));
      }
    }
    return uses;
  }
}
