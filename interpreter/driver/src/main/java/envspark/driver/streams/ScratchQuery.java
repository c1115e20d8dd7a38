package envspark.driver.streams;

import static java.util.Objects.requireNonNull;

import envspark.compat.StreamWriters;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkJobInfo;
import org.apache.spark.SparkStageInfo;
import org.apache.spark.SparkStatusTracker;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** A streaming query that leaves nothing behind. */
final class ScratchQuery implements Closeable {
  private static final long FOR_TASKS_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Dataset<Row> frame;
  private final String name;
  private final SparkContext context;

  /** Spark keeps a temporary checkpoint of its own if the query fails, or cannot start. */
  private final Path checkpoint;

  private @Nullable StreamingQuery query;

  ScratchQuery(Dataset<Row> frame, String name) throws IOException {
    this.frame = frame;
    this.name = name;
    context = frame.sparkSession().sparkContext();
    checkpoint =
        context.isLocal()
            ? new Path(Files.createTempDirectory(name).toUri())
            : new Path(stagingFolder(), name);
  }

  /** Executors can write there, it is private, and it goes with the application. */
  private Path stagingFolder() throws IOException {
    String staging = context.getConf().get("spark.yarn.stagingDir", "");
    Path home =
        staging.isEmpty()
            ? FileSystem.get(context.hadoopConfiguration()).getHomeDirectory()
            : new Path(staging, UserGroupInformation.getCurrentUser().getShortUserName());
    return new Path(home, ".sparkStaging/" + context.applicationId());
  }

  /**
   * Starts in the first output mode that Spark allows. Only an aggregation can be complete, and
   * only functions with a state of their own need update.
   */
  StreamingQuery start(VoidFunction2<Dataset<Row>, Boolean> sink) throws Exception {
    DataStreamWriter<Row> writer = frame.writeStream();
    StreamWriters.setOption(writer, "checkpointLocation", checkpoint.toString());
    AnalysisException refusal = null;
    for (String mode : Arrays.asList("complete", "append", "update")) {
      VoidFunction2<Dataset<Row>, Long> each =
          (batch, number) -> sink.call(batch, mode.equals("complete"));
      try {
        query =
            writer
                .queryName(name)
                .outputMode(mode)
                .trigger(Trigger.ProcessingTime(1, TimeUnit.SECONDS))
                .foreachBatch(each)
                .start();
        return query;
      } catch (Exception e) {
        // Scala does not declare it.
        if (!(e instanceof AnalysisException)) {
          throw e;
        }
        // What is wrong with the query itself is best said of the usual mode.
        refusal = mode.equals("update") ? refusal : (AnalysisException) e;
      }
    }
    throw requireNonNull(refusal);
  }

  @Override
  public void close() throws IOException {
    try {
      if (query != null) {
        query.stop();
        // A task that is still ending would write its state again.
        long deadline = System.nanoTime() + FOR_TASKS_NANOS;
        while (hasTasks(query.runId().toString()) && System.nanoTime() < deadline) {
          Thread.sleep(50);
        }
      }
    } catch (TimeoutException | InterruptedException e) {
      throw new IOException(e);
    } finally {
      Configuration settings = context.hadoopConfiguration();
      checkpoint.getFileSystem(settings).delete(checkpoint, true);
    }
  }

  private boolean hasTasks(String run) {
    SparkStatusTracker tracker = context.statusTracker();
    for (int id : tracker.getJobIdsForGroup(run)) {
      Option<SparkJobInfo> job = tracker.getJobInfo(id);
      for (int stageId : job.isEmpty() ? new int[0] : job.get().stageIds()) {
        Option<SparkStageInfo> stage = tracker.getStageInfo(stageId);
        if (stage.isDefined() && stage.get().numActiveTasks() > 0) {
          return true;
        }
      }
    }
    return false;
  }
}
