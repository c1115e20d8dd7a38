package envspark.driver.sql;

import envspark.compat.Capability;
import envspark.compat.TempViews;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.launch.protocol.value.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The temporary views that stand for frames in {@code select * from :frame}. Spark keeps a user's
 * view as its text, and looks up the names in it at each use. So one of these lasts for as long as
 * such a text names it.
 */
public final class FrameViews {
  private static final Pattern FUNCTION =
      Pattern.compile("(?i)\\btemp(orary)?\\s+function\\b|\\bdeclare\\s+\\w+\\s+cursor\\b");

  /** The names of the views made here. Each is dropped once no view of the user's names it. */
  private static final Set<String> MADE = new HashSet<>();

  private FrameViews() {}

  public static Replies.Done make(ToDriver.MakeView request) throws IOException {
    Path file = Paths.get(request.file);
    Dataset<Row> frame = frameOf(Value.read(file), Files.size(file));
    synchronized (MADE) {
      frame.createOrReplaceTempView(request.name);
      MADE.add(request.name);
    }
    return new Replies.Done();
  }

  /** The value is a frame of Python's or R's with so many {@code bytes}, or a Spark frame. */
  public static Dataset<Row> frameOf(Value value, long bytes) throws IOException {
    SparkSession spark = SparkSession.active();
    if (value.kind == Value.Kind.FRAME) {
      return SparkFrames.of(spark, value, bytes);
    } else if (!spark.catalog().tableExists(globalDatabase(spark), "" + value.items.get(0))) {
      throw new IllegalArgumentException(
          "it is a Spark frame of an application that has ended. Make it again.");
    }
    return spark.table("`" + globalDatabase(spark) + "`." + value.items.get(0));
  }

  /** Spark does not show a SQL function's text, so the views that one names stay for good. */
  static void keepForFunctions(String statement) {
    synchronized (MADE) {
      if (!MADE.isEmpty() && FUNCTION.matcher(statement).find()) {
        MADE.removeIf(statement::contains);
      }
    }
  }

  /** Drops the global views that the request names, and those of ours that no view needs. */
  public static Replies.Done drop(ToDriver.DropViews request) {
    if (!Capability.DROP_FRAME_VIEWS.isAvailable()) {
      return new Replies.Done();
    }
    TempViews views = new TempViews(SparkSession.active());
    request.globals.forEach(views::dropGlobal);
    String texts = views.allSql();
    synchronized (MADE) {
      for (String name : new ArrayList<>(MADE)) {
        if (!texts.contains(name)) {
          views.drop(name);
          MADE.remove(name);
        }
      }
    }
    return new Replies.Done();
  }

  private static String globalDatabase(SparkSession spark) {
    return spark.conf().get("spark.sql.globalTempDatabase");
  }
}
