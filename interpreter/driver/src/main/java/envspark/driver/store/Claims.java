package envspark.driver.store;

import envspark.driver.yarn.YarnClients;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Stops pruning from removing a file that an application needs. Asking YARN is not enough: it does
 * not know an application that is still being prepared, and may hide those of other users.
 *
 * <p>The two sides may run on different machines, so they signal with empty files in the store:
 *
 * <pre>
 * to publish a file                        to prune
 * 1. create .claim-TAG~STEM                1. create .pruning-UUID
 * 2. wait until no .pruning-* is left      2. read the claims
 * 3. use the file, or upload it            3. delete unclaimed files, and then .pruning-UUID
 * </pre>
 *
 * <p>Each side writes before it reads, so at least one sees the other. Either the pruner finds the
 * claim and spares the file, or the publisher waits for the pruner and then uploads the file again.
 *
 * <p>TAG is a YARN tag that only the claiming application has, and STEM is {@link StoredName#stem}.
 * An application never removes its own claims. A later pruner does, once the application has ended.
 */
final class Claims {
  private static final Pattern CLAIM = Pattern.compile("\\.claim-(?<tag>.+)~(?<stem>.+)");
  private static final String PRUNING = ".pruning-";

  /** An application that YARN has not heard of after this long will never be submitted. */
  private static final long LONGEST_SUBMIT_MILLIS = TimeUnit.HOURS.toMillis(1);

  /**
   * Publishers ignore a marker that is older than this, because its pruner may have been killed.
   */
  private static final long LONGEST_PRUNING_MILLIS = TimeUnit.MINUTES.toMillis(1);

  /** A pruner stops this much sooner, to allow for a slow deletion and for clocks that differ. */
  private static final long MARGIN_MILLIS = TimeUnit.SECONDS.toMillis(10);

  private static final long RETRY_MILLIS = 200;

  private final Store store;

  Claims(Store store) {
    this.store = store;
  }

  /** Claims every copy of a file for the application with this tag, and waits for any pruner. */
  void add(StoredName name, String tag) throws IOException, InterruptedException {
    try {
      store.files.create(new Path(store.root, ".claim-" + tag + "~" + name.stem)).close();
    } catch (AccessControlException readOnly) {
      // A team may let some members only read. Their applications' YARN tags protect the files.
    }
    while (isBeingPruned()) {
      Thread.sleep(RETRY_MILLIS);
    }
  }

  private boolean isBeingPruned() throws IOException {
    boolean pruning = false;
    for (FileStatus marker : store.list(name -> name.startsWith(PRUNING))) {
      if (store.ageMillis(marker) < LONGEST_PRUNING_MILLIS) {
        pruning = true;
      } else if (store.isOwn(marker)) {
        store.delete(marker);
      }
    }
    return pruning;
  }

  /** Makes publishers wait until the marker is closed. Call this before reading the claims. */
  PruningMarker startPruning() throws IOException {
    PruningMarker marker = new PruningMarker();
    store.files.create(marker.file).close();
    return marker;
  }

  /** Returns whether the user has claims that may have expired. This does not ask YARN. */
  boolean hasOldClaims() throws IOException {
    return all().stream().anyMatch(this::isOwnAndOld);
  }

  /**
   * Returns the stems of the files that are still claimed, and removes the user's expired claims.
   */
  Set<String> claimedStems(YarnClient yarn) throws IOException, YarnException {
    Set<String> stems = new HashSet<>();
    for (FileStatus claim : all()) {
      Matcher parts = CLAIM.matcher(claim.getPath().getName());
      List<ApplicationReport> applications =
          yarn.getApplications(null, null, Collections.singleton(parts.replaceFirst("${tag}")));
      // YARN may hide a colleague's application from us. So when it shows none, only the claim's
      // owner can conclude that there is none.
      boolean expired =
          applications.isEmpty()
              ? isOwnAndOld(claim)
              : applications.stream()
                  .map(ApplicationReport::getYarnApplicationState)
                  .noneMatch(YarnClients.live()::contains);
      if (!expired) {
        stems.add(parts.replaceFirst("${stem}"));
      } else if (store.isOwn(claim)) {
        store.delete(claim);
      }
    }
    return stems;
  }

  private boolean isOwnAndOld(FileStatus claim) {
    return store.isOwn(claim) && store.ageMillis(claim) >= LONGEST_SUBMIT_MILLIS;
  }

  private List<FileStatus> all() throws IOException {
    return store.list(name -> CLAIM.matcher(name).matches());
  }

  /** The file that tells publishers to wait. */
  final class PruningMarker implements Closeable {
    private final Path file = new Path(store.root, PRUNING + UUID.randomUUID());
    private final long deadline = store.nowMillis() + LONGEST_PRUNING_MILLIS - MARGIN_MILLIS;

    /** Fails once publishers may have stopped waiting, since the pruner would miss their claims. */
    void checkNotExpired() throws IOException {
      if (store.nowMillis() > deadline) {
        throw new IOException(
            "Pruning " + store.root + " took too long to go on safely. Run the command again.");
      }
    }

    @Override
    public void close() throws IOException {
      store.files.delete(file, false);
    }
  }
}
