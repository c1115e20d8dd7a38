package envspark.driver.sql;

import envspark.compat.ScalaLists;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.launch.protocol.value.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.catalog.TemporaryViewRelation;
import scala.Option;

/**
 * The temporary views that stand for frames in {@code select * from :frame}. Spark keeps a user's
 * view as its text, and looks up the names in it at each use. So one of these lasts for as long as
 * such a text names it.
 */
public final class FrameViews {
  private static final Pattern FUNCTION =
      Pattern.compile("(?i)\\btemp(orary)?\\s+function\\b|\\bdeclare\\s+\\w+\\s+cursor\\b");

  /** Those that are dropped once no view names them. */
  private static final Set<String> MADE = new HashSet<>();

  private FrameViews() {}

  public static Replies.Done make(ToDriver.MakeView request) throws IOException {
    SparkSession spark = SparkSession.active();
    Path file = Paths.get(request.file);
    Value value = Value.read(file);
    Dataset<Row> frame;
    if (value.kind == Value.Kind.FRAME) {
      frame = SparkFrames.of(spark, value, Files.size(file));
    } else if (spark
        .sessionState()
        .catalog()
        .getRawGlobalTempView("" + value.items.get(0))
        .isEmpty()) {
      throw new IllegalArgumentException(
          "it is a Spark frame of an application that has ended. Make it again.");
    } else {
      frame = spark.table(globalDatabase(spark) + "." + value.items.get(0));
    }
    synchronized (MADE) {
      frame.createOrReplaceTempView(request.name);
      MADE.add(request.name);
    }
    return new Replies.Done();
  }

  /** Spark does not show a SQL function's text, so the views that one names stay for good. */
  static void keepForFunctions(String statement) {
    synchronized (MADE) {
      if (!MADE.isEmpty() && FUNCTION.matcher(statement).find()) {
        MADE.removeIf(statement::contains);
      }
    }
  }

  /** Not through {@code spark.catalog()}, which would also uncache the user's frame. */
  public static Replies.Done drop(ToDriver.DropViews request) throws ReflectiveOperationException {
    SparkSession spark = SparkSession.active();
    SessionCatalog catalog = spark.sessionState().catalog();
    request.globals.forEach(catalog::dropGlobalTempView);
    List<Option<TemporaryViewRelation>> views = new ArrayList<>();
    for (String name : ScalaLists.returnedBy(catalog, "getTempViewNames", String.class)) {
      views.add(catalog.getRawTempView(name));
    }
    Object globals = spark.sharedState().globalTempViewManager();
    Object names = globals.getClass().getMethod("listViewNames", String.class).invoke(globals, "*");
    for (String name : ScalaLists.returnedBy(names, "toList", String.class)) {
      views.add(catalog.getRawGlobalTempView(name));
    }
    StringBuilder texts = new StringBuilder();
    views.stream()
        .filter(Option::isDefined)
        .forEach(view -> texts.append(view.get().tableMeta().viewText()));
    synchronized (MADE) {
      for (String name : new ArrayList<>(MADE)) {
        if (texts.indexOf(name) < 0) {
          catalog.dropTempView(name);
          MADE.remove(name);
        }
      }
    }
    return new Replies.Done();
  }

  private static String globalDatabase(SparkSession spark) {
    return "`" + spark.conf().get("spark.sql.globalTempDatabase") + "`";
  }
}
