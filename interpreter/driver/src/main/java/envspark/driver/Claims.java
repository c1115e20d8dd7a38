package envspark.driver;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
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
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Keeps pruning, on any machine, from a file that an application is about to use and that YARN does
 * not list as in use yet. A publisher claims the file and then waits until nobody prunes. A pruner
 * says that it prunes and then reads the claims. So one of the two always sees the other.
 */
final class Claims {
  private static final Pattern CLAIM = Pattern.compile("\\.claim-(.+)~(.+)");
  private static final String PRUNING = ".pruning-";

  /** How long each counts, since the process that left it may have been killed. */
  private static final long CLAIM_MILLIS = TimeUnit.HOURS.toMillis(1);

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
    while (current().stream().anyMatch(mark -> mark.startsWith(PRUNING))) {
      Thread.sleep(RETRY_MILLIS);
    }
  }

  /** Holds up new claims until it is closed. */
  Closeable pruning() throws IOException {
    Path mark = new Path(root, PRUNING + UUID.randomUUID());
    files.create(mark).close();
    return () -> files.delete(mark, false);
  }

  /** The names claimed for applications that YARN has not heard of. Ask for its live ones later. */
  Set<String> pending(YarnClient yarn) throws IOException, YarnException {
    Set<String> names = new HashSet<>();
    for (String mark : current()) {
      Matcher claim = CLAIM.matcher(mark);
      if (claim.matches()
          && yarn.getApplications(null, null, Collections.singleton(claim.group(1))).isEmpty()) {
        names.add(claim.group(2));
      }
    }
    return names;
  }

  /** The marks that still count. The user's others are removed. */
  private List<String> current() throws IOException {
    List<String> marks = new ArrayList<>();
    for (FileStatus mark :
        files.listStatus(
            root,
            path ->
                path.getName().startsWith(PRUNING) || CLAIM.matcher(path.getName()).matches())) {
      String name = mark.getPath().getName();
      if (System.currentTimeMillis() - mark.getModificationTime()
          < (name.startsWith(PRUNING) ? PRUNING_MILLIS : CLAIM_MILLIS)) {
        marks.add(name);
      } else if (Store.isOurs(mark)) {
        files.delete(mark.getPath(), false);
      }
    }
    return marks;
  }
}
