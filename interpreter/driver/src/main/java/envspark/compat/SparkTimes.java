package envspark.compat;

import java.sql.Date;
import java.sql.Timestamp;
import java.time.ZoneId;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;

/** Spark's own conversions. For old dates, java.sql has another calendar and other offsets. */
public final class SparkTimes {
  private SparkTimes() {}

  public static int daysSince1970(Date date) {
    return DateTimeUtils.fromJavaDate(date);
  }

  public static long microsSince1970(Timestamp time) {
    return DateTimeUtils.fromJavaTimestamp(time);
  }

  public static ZoneId zone(String name) {
    return DateTimeUtils.getZoneId(name);
  }
}
