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
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Keeps pruning, on any machine, from a file that an application uses or is about to. A publisher
 * claims the file and then waits until nobody prunes. A pruner says that it prunes and then reads
 * the claims. So one of the two always sees the other.
 */
final class Claims {
  private static final Pattern CLAIM = Pattern.compile("\\.claim-(.+)~(.+)");
  private static final String PRUNING = ".pruning-";

  /** How long an application may take to reach YARN. */
  private static final long SUBMIT_MILLIS = TimeUnit.HOURS.toMillis(1);

  /** A pruner may have been killed. */
  private static final long PRUNING_MILLIS = TimeUnit.MINUTES.toMillis(1);

  private static final long RETRY_MILLIS = 200;

  private final FileSystem files;
  private final Path root;

  Claims(Store store) {
    this.files = store.files;
    this.root = store.root;
  }

  /** Claims the files whose names start with {@code name}, for the application with this tag. */
  void add(String name, String tag) throws IOException, InterruptedException {
    try {
      files.create(new Path(root, ".claim-" + tag + "~" + name)).close();
    } catch (AccessControlException readOnly) {
      // A team may let some of its members only read.
    }
    while (isPruned()) {
      Thread.sleep(RETRY_MILLIS);
    }
  }

  private boolean isPruned() throws IOException {
    boolean pruned = false;
    for (FileStatus mark : files.listStatus(root, path -> path.getName().startsWith(PRUNING))) {
      if (age(mark) < PRUNING_MILLIS) {
        pruned = true;
      } else if (Store.isOurs(mark)) {
        files.delete(mark.getPath(), false);
      }
    }
    return pruned;
  }

  /** Holds up new claims until it is closed. */
  Closeable pruning() throws IOException {
    Path mark = new Path(root, PRUNING + UUID.randomUUID());
    files.create(mark).close();
    return () -> files.delete(mark, false);
  }

  /** Whether {@link #holding} may find some of the user's to remove. */
  boolean hasOldOnes() throws IOException {
    for (FileStatus claim : all()) {
      if (Store.isOurs(claim) && age(claim) > SUBMIT_MILLIS) {
        return true;
      }
    }
    return false;
  }

  /** The names that are still claimed. The user's claims that have lapsed are removed. */
  Set<String> holding(YarnClient yarn) throws IOException, YarnException {
    Set<String> names = new HashSet<>();
    for (FileStatus claim : all()) {
      Matcher parts = CLAIM.matcher(claim.getPath().getName());
      List<ApplicationReport> known =
          yarn.getApplications(null, null, Collections.singleton(parts.replaceFirst("$1")));
      // YARN may hide other users' applications, so only its owner can tell that an unknown one is
      // over.
      boolean holds =
          known.isEmpty()
              ? !Store.isOurs(claim) || age(claim) < SUBMIT_MILLIS
              : known.stream()
                  .map(ApplicationReport::getYarnApplicationState)
                  .anyMatch(YarnClients.live()::contains);
      if (holds) {
        names.add(parts.replaceFirst("$2"));
      } else if (Store.isOurs(claim)) {
        files.delete(claim.getPath(), false);
      }
    }
    return names;
  }

  private FileStatus[] all() throws IOException {
    return files.listStatus(root, path -> CLAIM.matcher(path.getName()).matches());
  }

  private static long age(FileStatus mark) {
    return System.currentTimeMillis() - mark.getModificationTime();
  }
}
