package envspark.session.execution;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.application.ApplicationListener;
import envspark.launch.protocol.FromDriver;
import envspark.packer.support.Json;
import envspark.session.api.Output;
import envspark.session.api.Table;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** Passes what the driver, the workers and the build have to say to the running cell's output. */
public final class CellContext implements ApplicationListener {
  private static final long PROGRESS_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** Changed under the monitor, and read without it by those who only ask. */
  private volatile Output output = Output.NONE;

  private volatile String tableFile = "";

  @GuardedBy("this")
  private String stage = "";

  @GuardedBy("this")
  private double fraction;

  @GuardedBy("this")
  private long reported;

  /** The status lines that came during hidden requests. */
  private final Queue<String> unseen = new ConcurrentLinkedQueue<>();

  /** Sends results to a hidden request, and keeps status lines for {@link #showUnseen}. */
  public void switchToHidden(Output results) {
    switchTo(new HiddenOutput(results, unseen::add));
  }

  public void showUnseen() {
    while (!unseen.isEmpty()) {
      status(unseen.remove());
    }
  }

  public synchronized void switchTo(Output next) {
    endProgress();
    output = next;
  }

  public synchronized void message(String type, JsonNode message) {
    output.message(type, message);
  }

  /** The file for the table that the running cell shows. Empty without saveAs. */
  public String tableFile() {
    return tableFile;
  }

  public void saveTableTo(String file) {
    tableFile = file;
  }

  /**
   * The output itself, for questions. Those may wait for the user, and so must not hold this
   * monitor.
   */
  public Output output() {
    return output;
  }

  @Override
  public synchronized void tasks(long done, long total, boolean running) {
    output.tasks(done, total, running);
  }

  @Override
  public void job(String url) {
    link(Output.Link.JOB, url);
  }

  public synchronized void link(Output.Link kind, String url) {
    if (!url.isEmpty()) {
      output.link(kind, url);
    }
  }

  /** The caption and the table are two displays, which are updated in place. */
  @Override
  public synchronized void streamRows(FromDriver.StreamRows view) {
    if (view.rows == null) {
      status(view.caption);
      return;
    }
    endProgress();
    JsonNode rows = Json.of(view.rows);
    String type = view.number == 0 ? "display_data" : "update_display_data";
    content(type, display(view.id + "-caption", "text/plain", view.caption));
    content(type, display(view.id, Table.MIME, rows));
    output.streaming(view.running ? summary(view.caption, new Table(rows)) : "");
  }

  private static JsonNode display(String id, String mime, Object data) {
    return Json.of(Map.of("data", Map.of(mime, data), "transient", Map.of("display_id", id)));
  }

  private static String summary(String caption, Table table) {
    String rate = caption.replaceFirst("\\. .*", ".");
    return table.rows.isEmpty() ? rate : rate + " " + String.join(" | ", table.rows.get(0));
  }

  public void content(String type, JsonNode content) {
    message(type, Json.object().set("content", content));
  }

  @Override
  public void stream(String name, String text) {
    content("stream", Json.object().put("name", name).put("text", text));
  }

  public void error(String name, String text) {
    endProgress();
    content(
        "error",
        Json.object()
            .put("ename", name)
            .put("evalue", text)
            .set("traceback", Json.of(List.of(text))));
  }

  @Override
  public synchronized void status(String line) {
    endProgress();
    output.status(line);
  }

  public synchronized void note(String text, String url) {
    endProgress();
    output.note(text, url);
  }

  /** Each report redraws the host's page, so those within one stage are thinned. */
  @Override
  public synchronized void report(String nextStage, double nextFraction) {
    long now = System.nanoTime();
    if (!nextStage.equals(stage) || (nextFraction != fraction && now - reported > PROGRESS_NANOS)) {
      stage = nextStage;
      fraction = nextFraction;
      reported = now;
      output.progress(stage, fraction);
    }
  }

  public synchronized void endProgress() {
    if (!stage.isEmpty()) {
      report("", UNKNOWN);
    }
  }
}
