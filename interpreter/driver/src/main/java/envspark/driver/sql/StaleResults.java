package envspark.driver.sql;

import static java.util.Objects.requireNonNull;

import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.CacheManager;
import org.apache.spark.sql.execution.CachedData;
import org.apache.spark.sql.execution.python.UserDefinedPythonFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Spark from using again what a function computed before its code or packages changed. A
 * function is sent by its name, so a plan looks the same before and after, and would match the
 * cache.
 */
public final class StaleResults {
  /** Since the last restart. */
  private static final List<ChangedFunctions> CHANGES = new CopyOnWriteArrayList<>();

  private StaleResults() {}

  public static void forget() {
    CHANGES.clear();
  }

  /** The data stays marked as cached, so its next use fills it again. */
  public static Replies.Names drop(ToDriver.DropResults request) throws IOException {
    ChangedFunctions changed = new ChangedFunctions(request);
    CHANGES.add(changed);
    SparkSession spark = SparkSession.active();
    List<String> dropped = new ArrayList<>();
    try {
      dropRdds(spark.sparkContext(), changed, dropped);
      dropFrames(spark, changed, dropped);
    } catch (ReflectiveOperationException | LinkageError unknownSpark) {
      spark.catalog().clearCache();
      new JavaSparkContext(spark.sparkContext())
          .getPersistentRDDs()
          .values()
          .forEach(JavaRDD::unpersist);
      dropped.add("all cached data, which is no longer cached");
    }
    return new Replies.Names(dropped);
  }

  private static void dropRdds(SparkContext context, ChangedFunctions changed, List<String> dropped)
      throws ReflectiveOperationException, IOException {
    for (JavaRDD<?> rdd : new JavaSparkContext(context).getPersistentRDDs().values()) {
      boolean isOfFrame =
          rdd.rdd().elementClassTag().runtimeClass().getName().endsWith(".CachedBatch");
      // A local checkpoint has no other copy.
      if (!isOfFrame && rdd.rdd().checkpointData().isEmpty() && changed.areIn(rdd.rdd())) {
        context.env().blockManager().master().removeRdd(rdd.id(), true);
        dropped.add("an RDD");
      }
    }
  }

  private static void dropFrames(SparkSession spark, ChangedFunctions changed, List<String> dropped)
      throws ReflectiveOperationException, IOException {
    CacheManager manager = spark.sharedState().cacheManager();
    // The type of its session is another from Spark 4 on.
    Method recache =
        Arrays.stream(CacheManager.class.getMethods())
            .filter(method -> method.getName().equals("recacheByPlan"))
            .findAny()
            .orElseThrow(() -> new NoSuchMethodException("recacheByPlan"));
    scala.collection.Iterator<?> entries =
        ((scala.collection.Iterable<?>) field(CacheManager.class, manager, "cachedData"))
            .iterator();
    while (entries.hasNext()) {
      CachedData entry = (CachedData) entries.next();
      if (changed.areIn(entry.plan())) {
        recache.invoke(manager, spark, entry.plan());
        scala.Option<String> name = entry.cachedRepresentation().cacheBuilder().tableName();
        dropped.add(name.isDefined() ? name.get() : "a DataFrame");
      }
    }
  }

  /**
   * For the workers: the same frame with none of its stages done, or null if no change has touched
   * it.
   */
  public static @Nullable Dataset<Row> plannedAgain(Dataset<Row> frame) throws IOException {
    try {
      for (ChangedFunctions changed : CHANGES) {
        if (changed.areIn(frame.queryExecution().analyzed())) {
          return frame.as(frame.encoder());
        }
      }
      return null;
    } catch (ReflectiveOperationException unknownSpark) {
      return frame.as(frame.encoder());
    }
  }

  /** For Python: the pickle that a UDF was sent as. */
  public static byte[] commandOf(UserDefinedPythonFunction udf) {
    return ChangedFunctions.commandOf(udf.func());
  }

  static Object field(Class<?> type, Object owner, String name)
      throws NoSuchFieldException, IllegalAccessException {
    // Scala puts the class's name before that of a private field that an inner class reads.
    for (Field field : type.getDeclaredFields()) {
      if (field.getName().equals(name) || field.getName().endsWith("$$" + name)) {
        field.setAccessible(true);
        return requireNonNull(field.get(owner));
      }
    }
    throw new NoSuchFieldException(name);
  }
}
