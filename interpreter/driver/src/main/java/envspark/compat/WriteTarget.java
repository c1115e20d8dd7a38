package envspark.compat;

import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** What one command writes to, and whether it replaces what is there. */
public final class WriteTarget {
  /** The table, folder or partition, in words for the user. */
  private final String name;

  public final boolean overwrites;

  /** The table's quoted name, if it is a table in Spark's catalog. */
  public final @Nullable String table;

  /** Where its files are, if that is known. */
  public final @Nullable Path folder;

  public WriteTarget(
      String name, boolean overwrites, @Nullable String table, @Nullable Path folder) {
    this.name = name;
    this.overwrites = overwrites;
    this.table = table;
    this.folder = folder;
  }

  /** Returns words such as "the overwrite of table t". */
  public String describe() {
    return (overwrites ? "the overwrite of " : "the write to ") + name;
  }
}
