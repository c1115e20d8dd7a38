package envspark.compat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SharedState;
import org.apache.spark.sql.streaming.StreamingQuery;
import scala.Option;

/** What all SQL sessions of an application share, and so a new session would inherit. */
public final class SharedSqlState {
  private static final Field GLOBAL_VIEWS =
      Reflection.field(SharedState.class, "globalTempViewManager", Object.class);
  private static final Class<?> DSTREAMS =
      Reflection.type("org.apache.spark.streaming.StreamingContext");
  private static final Method ACTIVE_DSTREAMS = Reflection.method(DSTREAMS, "getActive", 0);
  private static final Method STOP_DSTREAMS = Reflection.method(DSTREAMS, "stop", 1);

  private final SharedState shared;

  public SharedSqlState(SparkSession session) {
    shared = session.sharedState();
  }

  /** Stops the streams of every session, of both the structured and the older kind. */
  public void stopStreams() throws IOException {
    for (Object query : new ArrayList<Object>(shared.activeStreamingQueries().values())) {
      try {
        ((StreamingQuery) query).stop();
      } catch (TimeoutException e) {
        throw new IOException(e);
      }
    }
    Option<?> active = (Option<?>) Reflection.call(ACTIVE_DSTREAMS, (Object) null);
    if (active.isDefined()) {
      Reflection.invoke(STOP_DSTREAMS, active.get(), false);
    }
  }

  /** Forgets cached frames, global views and the folder for checkpoints. */
  public void clear() {
    shared.cacheManager().clearCache();
    shared.sparkContext().checkpointDir_$eq(Option.empty());
    // The field is looked at first, since asking for the views would connect to the metastore.
    if (Reflection.read(GLOBAL_VIEWS, shared) != null) {
      shared.globalTempViewManager().clear();
    }
  }

  /** Returns the context's live settings, and the copy that SQL made when it was first used. */
  public List<SparkConf> settings() {
    SparkContext context = shared.sparkContext();
    return Arrays.asList(context.conf(), shared.conf());
  }

  /** Returns SQL's own copy of Hadoop's settings. */
  public Configuration hadoopSettings() {
    return shared.hadoopConf();
  }
}
