package envspark.driver.sql;

import static java.util.stream.Collectors.joining;

import envspark.compat.Capability;
import envspark.compat.CollectedColumns;
import java.util.Arrays;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;

/** The driver's side of a faster {@code toPandas}. Python calls it. */
public final class PandasColumns {
  private PandasColumns() {}

  /**
   * Returns what {@link CollectedColumns#serve} does, or null, with nothing run, if Python has to
   * take the plain way. {@code types} names the columns' types as Python expects them, with commas
   * between. They may differ from the frame's, since a program can edit Python's copy of a schema.
   */
  public static Object @Nullable [] collectToPython(Dataset<?> frame, String types) {
    if (!Capability.COLLECT_COLUMNS.isAvailable()) {
      return null;
    }
    String actual =
        Arrays.stream(frame.schema().fields())
            .map(field -> CollectedColumns.nameOf(field.dataType()))
            .collect(joining(","));
    return actual.equals(types) ? CollectedColumns.serve(frame) : null;
  }
}
