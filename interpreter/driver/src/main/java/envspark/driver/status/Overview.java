package envspark.driver.status;

import envspark.driver.sql.Queries;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;

/** What the application has and does, for {@code status}. */
public final class Overview {
  private Overview() {}

  public static List<String> lines() {
    List<String> hosts = Queries.executors().names;
    return Collections.singletonList(
        "executors    "
            + hosts.size()
            + (hosts.isEmpty() ? "" : " on " + String.join(", ", new TreeSet<>(hosts))));
  }
}
