package envspark.driver.cells;

import envspark.compat.WriteTarget;
import envspark.driver.support.Failures;
import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** Looks at what a failed or abandoned write has left of its table, so that the user is told. */
final class FailedWrite {
  private FailedWrite() {}

  /** Returns a sentence without its full stop, for a write that began at the given time. */
  static String describeState(WriteTarget target, long beganMillis) {
    Path folder = target.folder;
    try {
      SparkSession spark = SparkSession.active();
      if (target.table != null && !spark.catalog().tableExists(target.table)) {
        return "It does not exist now";
      } else if (folder == null) {
        return "It is as it was if its format has transactions, as Delta and Iceberg do, and may otherwise be empty or incomplete";
      }
      long newest =
          newestFile(folder.getFileSystem(spark.sparkContext().hadoopConfiguration()), folder);
      return newest < 0
          ? "It is empty now"
          : newest < beganMillis ? "It still has its old rows" : "It is incomplete now";
    } catch (IOException | RuntimeException e) {
      return "It may be empty or incomplete, and could not be checked ("
          + Failures.describe(e).message
          + ")";
    }
  }

  /** Returns the time of the newest file that Spark would read there, or -1 if there is none. */
  private static long newestFile(FileSystem files, Path folder) throws IOException {
    long newest = -1;
    try {
      for (FileStatus entry :
          files.listStatus(folder, path -> !path.getName().matches("\\..*|_[^=]*"))) {
        newest =
            Math.max(
                newest,
                entry.isDirectory()
                    ? newestFile(files, entry.getPath())
                    : entry.getModificationTime());
      }
    } catch (FileNotFoundException deleted) {
      // Then it has no files.
    }
    return newest;
  }
}
