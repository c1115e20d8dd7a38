package envspark.zeppelin;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.zeppelin.interpreter.InterpreterContext;

/**
 * The percent bar and the job link above a paragraph. They are all that Zeppelin's newer UI draws
 * while it runs, so they also tell what it is waiting for.
 */
final class ParagraphHeader {
  private static final int MOST_JOB_LINKS = 50;
  private static final int LONGEST_LABEL = 70;

  /** How many stages will come is not known, so each takes this much of what is left of the bar. */
  private static final double SHARE = 0.3;

  /** A stage of unknown length is shown as half done after this long. */
  private static final double HALF_NANOS = TimeUnit.SECONDS.toNanos(4);

  private final InterpreterContext context;
  private final LongSupplier clock;
  private String stage = "";
  private double fraction;
  private long began;
  private double percentBefore;
  private String lastJob = "";
  private int jobs;

  ParagraphHeader(InterpreterContext context, LongSupplier clock) {
    this.context = context;
    this.clock = clock;
  }

  /** Tells whether this is another stage, whose label only a reset of the paragraph lets in. */
  synchronized boolean moveTo(String next, double nextFraction) {
    boolean another = !next.equals(stage);
    if (another) {
      percentBefore = estimate();
      began = clock.getAsLong();
      stage = next;
    }
    fraction = nextFraction;
    return another;
  }

  synchronized void tasks(long done, long total) {
    percentBefore = 100.0 * done / Math.max(1, total);
  }

  synchronized int percent() {
    return (int) estimate();
  }

  private double estimate() {
    double waited = (double) (clock.getAsLong() - began);
    double done = stage.isEmpty() ? 0 : fraction >= 0 ? fraction : waited / (waited + HALF_NANOS);
    return percentBefore + (100 - percentBefore) * SHARE * done;
  }

  /**
   * The server keeps the first label that it is given, and forgets all links when the results are
   * reset.
   */
  void redraw() {
    if (!stage.isEmpty()) {
      send(
          "",
          StringUtils.abbreviate(stage.replaceFirst("application_\\w+ is ", ""), LONGEST_LABEL),
          stage);
    } else if (!lastJob.isEmpty()) {
      sendJob();
    }
  }

  void job(String url) {
    lastJob = url;
    if (stage.isEmpty() && jobs++ < MOST_JOB_LINKS) {
      sendJob();
    }
  }

  private void sendJob() {
    send(lastJob, "SPARK JOB", "View in the Spark UI");
  }

  private void send(String url, String label, String tooltip) {
    context
        .getIntpEventClient()
        .onParaInfosReceived(
            Map.of(
                "jobUrl",
                url,
                "label",
                label,
                "tooltip",
                tooltip,
                "noteId",
                context.getNoteId(),
                "paraId",
                context.getParagraphId()));
  }
}
