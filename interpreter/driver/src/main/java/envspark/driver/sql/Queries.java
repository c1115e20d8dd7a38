package envspark.driver.sql;

import static java.util.stream.Collectors.toList;

import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Runs the statements of SQL cells, and answers the session's other questions about Spark. */
public final class Queries {
  /** The last statement's frame, after a number that tells it from earlier ones. */
  private static volatile List<Object> last = Collections.emptyList();

  private Queries() {}

  /**
   * Gives Python its _sqldf, unless no statement has run or it has {@code seen} that number. Python
   * asks before each cell, so the usual answer is a null, which costs py4j no further call.
   */
  public static @Nullable List<Object> lastAfter(long seen) {
    List<Object> latest = last;
    return latest.isEmpty() || latest.get(0).equals(seen) ? null : latest;
  }

  public static void forgetLast() {
    last = Collections.emptyList();
  }

  public static Replies.Rows sql(ToDriver.Sql request) throws IOException {
    SparkSession spark = SparkSession.active();
    // All who reach the Spark UI can read this, so it is never the statement, which may hold a
    // password.
    spark.sparkContext().setJobDescription(request.label);
    spark.sparkContext().setLocalProperty("spark.scheduler.pool", request.pool);
    Dataset<Row> frame = spark.sql(request.statement);
    FrameViews.keepForFunctions(request.statement);
    Replies.Rows rows =
        request.limit < 0
            ? new Replies.Rows(Collections.emptyList(), Collections.emptyList(), false)
            : Tables.of(
                request.saveTo.isEmpty()
                    ? frame
                    : SavedRows.keep(frame, request.limit, request.saveTo),
                request.limit);
    last = new ArrayList<>(Arrays.asList(System.nanoTime(), frame));
    return rows;
  }

  public static Replies.Names variables(ToDriver.FindVariables request) {
    return new Replies.Names(
        request.names.stream()
            .filter(name -> SparkSession.active().conf().getOption(name).isDefined())
            .collect(toList()));
  }

  public static Replies.Names complete(ToDriver.Complete request) {
    SparkSession spark = SparkSession.active();
    List<String> names = new ArrayList<>();
    for (Row row : spark.sql("SHOW TABLES").collectAsList()) {
      String table = row.getString(1);
      names.add(table);
      if (request.words.stream().anyMatch(table::equalsIgnoreCase)) {
        names.addAll(Arrays.asList(spark.table(table).columns()));
      }
    }
    spark.sql("SHOW FUNCTIONS").collectAsList().forEach(row -> names.add(row.getString(0)));
    return new Replies.Names(names);
  }
}
