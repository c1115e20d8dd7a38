package envspark.compat;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.GlobalTempViewManager;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.catalog.TemporaryViewRelation;
import scala.Option;

/**
 * A session's temporary views. Spark's public catalog does not give their SQL, and dropping a view
 * through it would also uncache the user's frame behind it.
 */
public final class TempViews {
  private static final Method NAMES =
      Reflection.method(SessionCatalog.class, "getTempViewNames", 0);
  private static final Method GLOBAL_NAMES =
      Reflection.method(GlobalTempViewManager.class, "listViewNames", 1);

  private final SparkSession spark;
  private final SessionCatalog catalog;

  public TempViews(SparkSession spark) {
    this.spark = spark;
    catalog = spark.sessionState().catalog();
  }

  public void drop(String name) {
    catalog.dropTempView(name);
  }

  public void dropGlobal(String name) {
    catalog.dropGlobalTempView(name);
  }

  /** Returns the SQL of all views that were made from SQL, the global ones too, as one text. */
  public String allSql() {
    List<Option<TemporaryViewRelation>> views = new ArrayList<>();
    for (String name : ScalaValues.<String>toList(Reflection.call(NAMES, catalog))) {
      views.add(catalog.getRawTempView(name));
    }
    GlobalTempViewManager globals = spark.sharedState().globalTempViewManager();
    for (String name : ScalaValues.<String>toList(Reflection.call(GLOBAL_NAMES, globals, "*"))) {
      views.add(catalog.getRawGlobalTempView(name));
    }
    StringBuilder texts = new StringBuilder();
    views.stream()
        .filter(Option::isDefined)
        .forEach(view -> texts.append(view.get().tableMeta().viewText()));
    return texts.toString();
  }
}
