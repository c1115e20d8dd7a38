package envspark.driver.streams;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.protocol.Replies;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.streaming.StreamingQueryListener.QueryStartedEvent;
import org.apache.spark.sql.streaming.StreamingQueryListener.QueryTerminatedEvent;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the streaming queries that have died, until a cell has reported them. It listens to the
 * context and not to one SQL session, so it hears of every session's queries.
 */
public final class DeadStreams {
  /**
   * A stop interrupts the batch and cancels its jobs. If Python's foreachBatch passes that on,
   * Spark may not know it again, and takes it for a failure.
   */
  private static final Pattern STOPPED =
      Pattern.compile(
          "An error occurred while calling \\S+\\s+: (java\\.lang\\.InterruptedException"
              + "|.*Job \\d+ cancelled.*(cancelled job group|was stopped))");

  /** What to call each running query, by the id of its run. */
  @GuardedBy("this")
  private final Map<String, String> running = new HashMap<>();

  @GuardedBy("this")
  private final Map<String, Replies.Note> unreported = new LinkedHashMap<>();

  public void follow(SparkContext context) {
    context.addSparkListener(
        new SparkListener() {
          @Override
          public void onOtherEvent(SparkListenerEvent event) {
            if (event instanceof QueryStartedEvent) {
              QueryStartedEvent start = (QueryStartedEvent) event;
              started(start.runId().toString(), start.id().toString(), start.name());
            } else if (event instanceof QueryTerminatedEvent) {
              QueryTerminatedEvent end = (QueryTerminatedEvent) event;
              ended(end.runId().toString(), end.exception().isEmpty() ? "" : end.exception().get());
            }
          }
        });
  }

  synchronized void started(String run, String id, @Nullable String name) {
    // A view's own cell fails with its error.
    if (name == null || !name.startsWith(StreamView.NAME)) {
      running.put(run, name == null ? id : "'" + name + "'");
    }
  }

  synchronized void ended(String run, String report) {
    String name = running.remove(run);
    if (name != null && !report.isEmpty() && !STOPPED.matcher(report).find()) {
      unreported.put(
          run,
          new Replies.Note(
              "the streaming query " + name + " has failed, and no longer runs.",
              "StreamingQuery/statistics/?id=" + run,
              report));
    }
  }

  /**
   * A cell shows this error. The one that awaitTermination raises names its query's run, and may
   * come before the listener has heard of the end.
   */
  public synchronized void shown(String report) {
    running.keySet().removeIf(run -> report.contains(run + "] terminated with exception"));
    unreported.keySet().removeIf(report::contains);
  }

  public synchronized List<Replies.Note> takeNotes() {
    List<Replies.Note> notes = new ArrayList<>(unreported.values());
    unreported.clear();
    return notes;
  }

  /** A restart is about to stop the queries, and those that call Python fail as it ends. */
  public synchronized void forget() {
    running.clear();
    unreported.clear();
  }
}
