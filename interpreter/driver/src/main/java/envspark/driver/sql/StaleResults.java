package envspark.driver.sql;

import envspark.compat.CachedResults;
import envspark.compat.Capability;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Spark from using again what a function computed before its code or packages changed. A
 * function is sent by its name, so a plan looks the same before and after, and would match the
 * cache.
 */
public final class StaleResults {
  /** The installs and edits since the last restart. */
  private static final List<ChangedFunctions> CHANGES = new CopyOnWriteArrayList<>();

  private StaleResults() {}

  public static void forget() {
    CHANGES.clear();
  }

  /** Returns names for the cached data that must be computed again. */
  public static Replies.Names drop(ToDriver.DropResults request) throws IOException {
    ChangedFunctions changed = new ChangedFunctions(request);
    CHANGES.add(changed);
    SparkSession spark = SparkSession.active();
    if (Capability.FIND_STALE_RESULTS.isAvailable()) {
      return new Replies.Names(CachedResults.drop(spark, changed));
    }
    Map<Integer, JavaRDD<?>> cached =
        new JavaSparkContext(spark.sparkContext()).getPersistentRDDs();
    spark.catalog().clearCache();
    cached.values().stream().filter(rdd -> !rdd.isCheckpointed()).forEach(JavaRDD::unpersist);
    return new Replies.Names(
        cached.isEmpty()
            ? Collections.emptyList()
            : Collections.singletonList(
                "on this Spark, all of it. Unpersist it and cache it again to keep it"));
  }

  /**
   * Gives a worker the same frame with none of its stages done, or null if no change has touched
   * it.
   */
  public static @Nullable Dataset<Row> plannedAgain(Dataset<Row> frame) throws IOException {
    for (ChangedFunctions changed : CHANGES) {
      if (!Capability.FIND_STALE_RESULTS.isAvailable() || CachedResults.runs(frame, changed)) {
        return frame.as(frame.encoder());
      }
    }
    return null;
  }

  /** Gives Python the pickle that a UDF was sent as, or no bytes if this Spark hides that. */
  public static byte[] commandOf(Object udf) {
    return Capability.FIND_STALE_RESULTS.isAvailable() ? CachedResults.pickleOf(udf) : new byte[0];
  }
}
