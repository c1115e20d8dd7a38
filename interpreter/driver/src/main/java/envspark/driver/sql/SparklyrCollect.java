package envspark.driver.sql;

import envspark.compat.Capability;
import envspark.compat.SparklyrColumns;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;

/** The driver's side of a faster {@code collect} in sparklyr. R calls it. */
public final class SparklyrCollect {
  private SparklyrCollect() {}

  /** Returns what {@link SparklyrColumns#collect} does, or null on a Spark that lacks its means. */
  public static Object @Nullable [] collect(Dataset<?> frame, String separator) {
    return Capability.COLLECT_COLUMNS.isAvailable()
        ? SparklyrColumns.collect(frame, separator)
        : null;
  }
}
