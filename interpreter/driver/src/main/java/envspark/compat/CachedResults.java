package envspark.compat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.CacheManager;
import org.apache.spark.sql.execution.CachedData;
import org.apache.spark.sql.execution.python.UserDefinedPythonFunction;
import scala.Option;

/** Finds and drops the results that Spark keeps, by the functions that computed them. */
public final class CachedResults {
  private static final Field ENTRIES =
      Reflection.field(CacheManager.class, "cachedData", scala.collection.Iterable.class);

  /** The type of its first parameter, the session, is another from Spark 4 on. */
  private static final Method RECACHE = Reflection.method(CacheManager.class, "recacheByPlan", 2);

  private CachedResults() {}

  /** Returns names for what was dropped. It stays marked as cached, so its next use fills it. */
  public static List<String> drop(SparkSession spark, PlanFunctions.Test test) throws IOException {
    List<String> dropped = new ArrayList<>();
    for (JavaRDD<?> rdd : new JavaSparkContext(spark.sparkContext()).getPersistentRDDs().values()) {
      boolean isOfFrame =
          rdd.rdd().elementClassTag().runtimeClass().getName().endsWith(".CachedBatch");
      // A local checkpoint is kept, since there is no other copy of its data.
      if (!isOfFrame
          && rdd.rdd().checkpointData().isEmpty()
          && PlanFunctions.anyIn(rdd.rdd(), test)) {
        spark.sparkContext().env().blockManager().master().removeRdd(rdd.id(), true);
        dropped.add("an RDD");
      }
    }
    CacheManager manager = spark.sharedState().cacheManager();
    for (CachedData entry : ScalaValues.<CachedData>toList(Reflection.value(ENTRIES, manager))) {
      if (PlanFunctions.anyIn(entry.plan(), test)) {
        Reflection.invoke(RECACHE, manager, spark, entry.plan());
        Option<String> name = entry.cachedRepresentation().cacheBuilder().tableName();
        dropped.add(name.isDefined() ? name.get() : "a DataFrame");
      }
    }
    return dropped;
  }

  /** Whether the frame runs a function that passes the test. */
  public static boolean runs(Dataset<?> frame, PlanFunctions.Test test) throws IOException {
    return PlanFunctions.anyIn(frame.queryExecution().analyzed(), test);
  }

  /** Returns the pickle that a Python UDF was sent to the JVM as. */
  public static byte[] pickleOf(Object udf) {
    return PlanFunctions.pickleOf(((UserDefinedPythonFunction) udf).func());
  }
}
