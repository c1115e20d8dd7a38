package envspark.driver.slow;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.driver.support.Amounts;

/** The slowest call of a grouped UDF in one task, as its worker has reported it. */
final class Group {
  final long task;
  final long millis;
  final long rows;
  final String key;

  /** The task had at least this many groups. */
  final long groups;

  Group(long task, JsonNode report) {
    this.task = task;
    millis = Math.round(1000 * report.path("seconds").asDouble());
    rows = report.path("rows").asLong();
    key = Amounts.brief(report.path("key").asText());
    groups = report.path("groups").asLong();
  }

  String describe() {
    return (key.isEmpty() ? "one group" : "the group " + key)
        + " took "
        + Amounts.time(millis)
        + " for its "
        + Amounts.count(rows, "row");
  }
}
