package envspark.compat;

import static java.util.stream.Collectors.toMap;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.RDDInfo;
import scala.Tuple2;

/**
 * What every Spark offers in public, but with types or names that differ between versions. It needs
 * no probe, since Spark promises to keep it.
 */
public final class PublicApi {
  /** The local property that a streaming query's threads and jobs have. */
  public static final String STREAM_ID = "sql.streaming.queryId";

  private PublicApi() {}

  /** Returns the number of tasks in each of a job's stages, by the stage's id. */
  public static Map<Integer, Integer> tasksByStage(SparkListenerJobStart job) {
    return ScalaValues.<StageInfo>toList(Reflection.call(job, "stageInfos")).stream()
        .collect(toMap(StageInfo::stageId, StageInfo::numTasks));
  }

  /** Returns the RDDs that a stage computes, with its last one first. */
  public static List<RDDInfo> rddsOf(StageInfo stage) {
    return ScalaValues.toList(Reflection.call(stage, "rddInfos"));
  }

  /** Returns the addresses of the files, jars and archives that were added to a context. */
  public static List<String> addedFiles(SparkContext context) {
    List<String> all = ScalaValues.toList(Reflection.call(context, "listFiles"));
    all.addAll(ScalaValues.toList(Reflection.call(context, "listJars")));
    all.addAll(ScalaValues.toList(Reflection.call(context, "listArchives")));
    return all;
  }

  public static Map<String, String> settingsOf(SparkSession session) {
    return ScalaValues.<Tuple2<String, String>>toList(session.conf().getAll()).stream()
        .collect(toMap(Tuple2::_1, Tuple2::_2));
  }

  /** Returns the items of an array in a row, or the pairs of a map. */
  public static List<Object> itemsOf(Object collection) {
    return ScalaValues.toList(collection);
  }

  /** Scala's arrays are Java's, which may hold primitives. */
  public static List<Object> itemsOfArray(Object array) {
    List<Object> items = new ArrayList<>();
    while (items.size() < Array.getLength(array)) {
      items.add(Array.get(array, items.size()));
    }
    return items;
  }

  public static <T> scala.collection.immutable.List<T> scalaList(List<T> items) {
    return (scala.collection.immutable.List<T>) ScalaValues.toSeq(items);
  }

  public static Object scalaMap(Map<?, ?> entries) {
    return ScalaValues.toMap(entries);
  }

  /** Returns the SQL type for a time without a zone. Spark 3.3 has no such type of its own. */
  public static String localTimeType(SparkSession session) {
    return session.version().startsWith("3.3.") ? "timestamp" : "timestamp_ntz";
  }
}
