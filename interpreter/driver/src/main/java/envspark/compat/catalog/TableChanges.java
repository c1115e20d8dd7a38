package envspark.compat.catalog;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.catalog.SharedFiles;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import scala.Option;

/**
 * Has Spark forget what it remembers of a table that has changed, since another application may
 * have done that. Each SQL session remembers a table's columns and files, and all share cached
 * rows.
 */
final class TableChanges {
  private final SharedFiles files;

  /** The state in which each table was last seen, by any session. */
  @GuardedBy("this")
  private final Map<String, String> seen = new HashMap<>();

  @GuardedBy("this")
  private final Map<SparkSession, Map<String, String>> seenBySession = new WeakHashMap<>();

  TableChanges(SharedFiles files) {
    this.files = files;
  }

  void refreshIfChanged(CatalogTable table, String revision) {
    Option<SparkSession> active = SparkSession.getActiveSession();
    Option<SparkSession> found = active.isDefined() ? active : SparkSession.getDefaultSession();
    if (found.isEmpty() || table.storage().locationUri().isEmpty()) {
      return;
    }
    SparkSession session = found.get();
    Path folder = new Path(table.location());
    String name = table.database() + "." + table.identifier().table();
    String state = revision + " " + lastWrite(folder);
    String before;
    String beforeInSession;
    synchronized (this) {
      before = seen.put(name, state);
      beforeInSession =
          seenBySession.computeIfAbsent(session, unused -> new HashMap<>()).put(name, state);
    }
    if (!state.equals(beforeInSession)) {
      session.sessionState().catalog().invalidateCachedTable(table.identifier());
    }
    if (before != null && !state.equals(before)) {
      session.catalog().refreshByPath(folder.toString());
    }
  }

  /**
   * An append leaves the catalog as it was. But every write keeps its unfinished files in the
   * table's folder for a while, which changes that folder's time. On object stores, where folders
   * have no time, the marker that a write leaves tells instead.
   */
  private String lastWrite(Path folder) {
    try {
      return files.modified(folder) + " " + files.modified(new Path(folder, "_SUCCESS"));
    } catch (IOException | RuntimeException e) {
      // A table whose files are out of reach can still be described or dropped.
      return "unknown";
    }
  }
}
