package envspark.driver.sql;

import envspark.compat.Capability;
import envspark.compat.SqlRehearsal;
import envspark.driver.cells.IdleWork;
import envspark.driver.support.Threads;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** Has a notebook's idle driver load the code that its first query would wait for. */
public final class SqlWarmUp {
  /** They name no table, and are valid whatever the settings for case, quotes and ordinals. */
  private static final List<String> STATEMENTS =
      Arrays.asList(
          "select id % 3 as k, count(*) as n, sum(id) as total, avg(id * 1.5) as mean"
              + " from range(9) where id > 1 group by id % 3 order by n desc limit 5",
          "with t as (select * from values (1, 'a'), (2, 'b') as t(id, label))"
              + " select cast(r.id + 1 as string) as c,"
              + " case when label is null then '' else concat(label, 'c') end as d"
              + " from range(9) r left join t on r.id = t.id");

  private SqlWarmUp() {}

  public static void start(SparkContext context, IdleWork idle) {
    SparkConf settings = context.getConf();
    Threads.daemon(
        () -> {
          try {
            if (Capability.WARM_UP_SQL.isAvailable()) {
              idle.run(pause -> SqlRehearsal.run(settings, STATEMENTS, pause));
            }
          } catch (Throwable failure) {
            // A setting that SQL refuses is reported by the user's own first query.
            System.err.println("envspark could not get SQL ready: " + failure);
          }
        });
  }
}
