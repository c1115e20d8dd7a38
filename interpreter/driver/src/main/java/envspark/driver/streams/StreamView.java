package envspark.driver.streams;

import envspark.driver.support.Threads;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Replies;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.StreamingQueryProgress;
import org.jspecify.annotations.Nullable;

/**
 * Shows a streaming frame's newest rows and its rate, until the cell is cancelled. The rows go
 * straight to the session while the call waits, so a language needs no code of its own for this.
 */
public final class StreamView {
  /** The names of views' queries start with this. */
  static final String NAME = "envspark-display-";

  private static final long POLL_MILLIS = 200;

  /** How long a view that nobody watches waits for its first rows. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(15);

  /** A stream that has had no batch for this long has no rate. */
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(3);

  private static volatile boolean cellIsWatched;

  private final String name = NAME + UUID.randomUUID();
  private final boolean watched = cellIsWatched;
  private final NewestRows newest;
  private volatile boolean cancelled;

  /** What a batch has thrown, which Spark would wrap in two errors of its own. */
  private volatile @Nullable Exception failure;

  private long lastBatch = -1;
  private long lastBatchNanos;
  private long input;
  private double rate;
  private long sent;

  private StreamView(NewestRows newest) {
    this.newest = newest;
  }

  public static void beginCell(boolean watched) {
    cellIsWatched = watched;
  }

  /**
   * Runs until this thread is interrupted, or the query fails. Where nobody could cancel it, it
   * returns the first rows that come.
   */
  public static Replies.Rows show(
      Dataset<Row> frame, int limit, BiFunction<Dataset<Row>, Integer, Replies.Rows> asText) {
    StreamView view = new StreamView(new NewestRows(frame.columns(), limit, asText));
    CompletableFuture<Replies.Rows> result = new CompletableFuture<>();
    // An interrupt in the middle of a query's start or stop would leave it running.
    Threads.daemon(
        () -> {
          try {
            result.complete(view.run(frame));
          } catch (Throwable e) {
            result.completeExceptionally(e);
          }
        });
    try {
      return result.get();
    } catch (ExecutionException e) {
      throw undeclared(e.getCause() == null ? e : e.getCause());
    } catch (InterruptedException e) {
      view.cancelled = true;
      result.handle((rows, error) -> true).join();
      throw undeclared(e);
    }
  }

  /** Throws as Spark's own actions do, so that callers see the same errors as for other frames. */
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> RuntimeException undeclared(Throwable error) throws T {
    throw (T) error;
  }

  private Replies.Rows run(Dataset<Row> frame) throws Exception {
    try (ScratchQuery scratch = new ScratchQuery(frame, name)) {
      follow(scratch.start(this::take));
    } catch (StreamingQueryException e) {
      Exception own = failure;
      throw own == null ? e : own;
    } finally {
      if (sent > 0) {
        send("The stream was stopped after " + inputRows() + ".", false);
      }
    }
    if (!watched) {
      String caption =
          "nobody can cancel this stream, so it was stopped after " + inputRows() + ".";
      Wire.event(new FromDriver.StreamRows(name, 0, caption + newest.description(), null, false));
    }
    return newest.rows();
  }

  private void take(Dataset<Row> batch, boolean whole) {
    try {
      newest.add(batch, whole);
    } catch (Exception e) {
      failure = e;
      throw e;
    }
  }

  private void follow(StreamingQuery query) throws StreamingQueryException {
    long began = System.nanoTime();
    String shown = "";
    while (!query.awaitTermination(POLL_MILLIS) && !cancelled) {
      count(query);
      if (watched) {
        String caption = format("Streaming: %,.1f rows/s, %,d in all.", rate, input);
        if (!shown.equals(caption + lastBatch)) {
          send(caption, true);
          shown = caption + lastBatch;
        }
      } else if ((input > 0 && !newest.rows().rows.isEmpty())
          || (System.nanoTime() - began > PATIENCE_NANOS
              && (input > 0 || !query.status().isTriggerActive()))) {
        break;
      }
    }
    count(query);
  }

  private void count(StreamingQuery query) {
    for (StreamingQueryProgress batch : query.recentProgress()) {
      // While it waits for data, Spark reports empty progress under the next batch's number.
      if (batch.batchId() > lastBatch && batch.durationMs().containsKey("addBatch")) {
        lastBatch = batch.batchId();
        lastBatchNanos = System.nanoTime();
        input += batch.numInputRows();
        double arriving = batch.inputRowsPerSecond();
        // The first batch has no earlier one to measure from.
        rate = arriving > 0 ? arriving : batch.processedRowsPerSecond();
      }
    }
    if (!Double.isFinite(rate)
        || (System.nanoTime() - lastBatchNanos > IDLE_NANOS && !query.status().isDataAvailable())) {
      rate = 0;
    }
  }

  private void send(String caption, boolean running) {
    Wire.event(
        new FromDriver.StreamRows(
            name, sent++, caption + newest.description(), newest.rows(), running));
  }

  private String inputRows() {
    return format(input == 1 ? "%,d input row" : "%,d input rows", input);
  }

  private static String format(String form, Object... values) {
    return String.format(Locale.ROOT, form, values);
  }
}
