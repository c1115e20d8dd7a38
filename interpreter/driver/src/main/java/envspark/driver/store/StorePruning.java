package envspark.driver.store;

import static java.util.Collections.emptyList;
import static java.util.stream.Collectors.toList;

import envspark.driver.support.HadoopSettings;
import envspark.driver.yarn.YarnClients;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Lists the {@link Store}, and removes files from it by age or to meet a size limit. It removes
 * only the user's own files, the least recently used first, and never one that an application has
 * {@linkplain Claims claimed} or carries the YARN tag of.
 */
public final class StorePruning {
  private final Store store;
  private final YarnClient yarn;

  StorePruning(Store store, YarnClient yarn) {
    this.store = store;
    this.yarn = yarn;
  }

  /** Answers {@code envspark cache list} and {@code envspark cache prune}. */
  public static Replies.StoreListing list(ToDriver.ListStore request)
      throws IOException, YarnException {
    Store store = new Store(request.store);
    if (!store.files.exists(store.root)) {
      return new Replies.StoreListing(store.root.toString(), emptyList());
    }
    try (YarnClient yarn = connect()) {
      StorePruning pruning = new StorePruning(store, yarn);
      return new Replies.StoreListing(
          store.root.toString(),
          request.before > 0 ? pruning.removeUnusedSince(request.before) : pruning.listOnly());
    }
  }

  /** Applies the size limit. Every start asks for this, so it connects to YARN only if it must. */
  public static Replies.Done bound(ToDriver.BoundStore request) throws IOException, YarnException {
    Store store = new Store(request.store);
    if (isNeeded(store, request.bytes)) {
      try (YarnClient yarn = connect()) {
        new StorePruning(store, yarn).shrinkTo(request.bytes);
      }
    }
    return new Replies.Done();
  }

  private static YarnClient connect() {
    return YarnClients.connect(YarnClients.impatient(HadoopSettings.ofThisJvm()));
  }

  /** Old claims count too, or they would pile up in a store that stays under its limit. */
  static boolean isNeeded(Store store, long limitBytes) throws IOException {
    return ownBytes(store, store.list(StoredName::isPublished)) > limitBytes
        || new Claims(store).hasOldClaims();
  }

  List<Replies.StoredFile> listOnly() throws IOException, YarnException {
    Predicate<String> inUse = namesInUse();
    return leastRecentlyUsedFirst(store.list(StoredName::isPublished)).stream()
        .map(file -> file.describe(inUse.test(file.name), false))
        .collect(toList());
  }

  /** Returns all the published files, including those that it has removed. */
  List<Replies.StoredFile> removeUnusedSince(long millis) throws IOException, YarnException {
    return prune((lastUse, ownBytes) -> lastUse < millis);
  }

  /** Removes files until the user's remaining ones fit the limit, or are all in use. */
  List<Replies.StoredFile> shrinkTo(long limitBytes) throws IOException, YarnException {
    return prune((lastUse, ownBytes) -> ownBytes > limitBytes);
  }

  private List<Replies.StoredFile> prune(Rule rule) throws IOException, YarnException {
    store.removeAbandonedDrafts();
    List<Replies.StoredFile> listing = new ArrayList<>();
    try (Claims.PruningMarker marker = new Claims(store).startPruning()) {
      Predicate<String> namesInUse = namesInUse();
      List<FileStatus> files = store.list(StoredName::isPublished);
      long ownBytes = ownBytes(store, files);
      for (Candidate file : leastRecentlyUsedFirst(files)) {
        boolean inUse = namesInUse.test(file.name);
        boolean remove = !inUse && store.isOwn(file.status) && rule.removes(file.lastUse, ownBytes);
        if (remove) {
          marker.checkNotExpired();
          // If another pruner was quicker, the space is free all the same.
          ownBytes -= file.status.getLen();
        }
        listing.add(file.describe(inUse, remove && store.delete(file.status)));
      }
    }
    return listing;
  }

  private Predicate<String> namesInUse() throws IOException, YarnException {
    Set<String> claimed = new Claims(store).claimedStems(yarn);
    // A user who may only read the store cannot leave a claim, so the tags count as well.
    Set<String> tags = new HashSet<>();
    yarn.getApplications(YarnClients.live())
        .forEach(application -> tags.addAll(application.getApplicationTags()));
    return name ->
        tags.contains(StoredName.yarnTag(name)) || claimed.stream().anyMatch(name::startsWith);
  }

  private static long ownBytes(Store store, List<FileStatus> files) {
    return files.stream().filter(store::isOwn).mapToLong(FileStatus::getLen).sum();
  }

  /**
   * Orders the files for removal. A change is useless without the archive that it applies to. So an
   * archive counts as used whenever a change that depends on it was, and comes after that change.
   */
  private static List<Candidate> leastRecentlyUsedFirst(List<FileStatus> files) {
    Map<String, List<FileStatus>> changesByBase = new HashMap<>();
    for (FileStatus file : files) {
      StoredName.baseKey(file.getPath().getName())
          .ifPresent(key -> changesByBase.computeIfAbsent(key, k -> new ArrayList<>()).add(file));
    }
    return files.stream()
        .map(file -> new Candidate(file, changesByBase))
        .sorted(
            Comparator.<Candidate>comparingLong(file -> file.lastUse)
                .thenComparingInt(file -> file.withDependents.size()))
        .collect(toList());
  }

  /** Decides on a file that may be removed, given how much of the user's is still in the store. */
  private interface Rule {
    boolean removes(long lastUse, long ownBytes);
  }

  private static final class Candidate {
    final FileStatus status;
    final String name;

    /** This file, the changes to it, the changes to those, and so on. */
    final Set<FileStatus> withDependents = new HashSet<>();

    final long lastUse;

    Candidate(FileStatus status, Map<String, List<FileStatus>> changesByBase) {
      this.status = status;
      name = status.getPath().getName();
      collect(status, changesByBase);
      lastUse =
          withDependents.stream()
              .mapToLong(file -> Math.max(file.getAccessTime(), file.getModificationTime()))
              .reduce(0, Math::max);
    }

    private void collect(FileStatus file, Map<String, List<FileStatus>> changesByBase) {
      // Two machines may each have packed one environment as a change to the other: a cycle.
      if (withDependents.add(file)) {
        changesByBase
            .getOrDefault(StoredName.key(file.getPath().getName()), emptyList())
            .forEach(change -> collect(change, changesByBase));
      }
    }

    Replies.StoredFile describe(boolean inUse, boolean removed) {
      return new Replies.StoredFile(name, status.getLen(), lastUse, inUse, removed);
    }
  }
}
