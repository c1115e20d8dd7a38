package envspark.launch.protocol;

import java.beans.ConstructorProperties;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The events that a driver JVM sends to the session without being asked. */
public final class FromDriver {
  private FromDriver() {}

  /**
   * Our main class has started. All output before this is spark-submit's or the site's scripts'.
   */
  public static final class Ready implements Message {}

  /** How YARN sees an application that has not started yet. */
  public static final class Waiting implements Message {
    public final String id;

    public final String state;

    public final String queue;

    public final String diagnostics;

    /** Whether YARN has had no running node for a while. */
    public final boolean nodeless;

    @ConstructorProperties({"id", "state", "queue", "diagnostics", "nodeless"})
    public Waiting(String id, String state, String queue, String diagnostics, boolean nodeless) {
      this.id = id;
      this.state = state;
      this.queue = queue;
      this.diagnostics = diagnostics;
      this.nodeless = nodeless;
    }
  }

  /** Spark has stopped. */
  public static final class Ended implements Message {
    /** What YARN says if it ended the application, or else empty. */
    public final String verdict;

    @ConstructorProperties("verdict")
    public Ended(String verdict) {
      this.verdict = verdict;
    }
  }

  /** The JVM is about to end, because no cell has run for the idle time-out. */
  public static final class Idle implements Message {
    /** The time-out, in words for the user. */
    public final String after;

    @ConstructorProperties("after")
    public Idle(String after) {
      this.after = after;
    }
  }

  /**
   * The application's Kerberos tokens are near their end, and the driver could not replace them.
   */
  public static final class TokensExpiring implements Message {}

  /** What the running cell's view of a streaming frame now shows. */
  public static final class StreamRows implements Message {
    /** The same in all messages of one view. */
    public final String id;

    /** Counts the messages of one view, from 0. */
    public final long number;

    /** The stream's rate, and which of its rows these are. */
    public final String caption;

    /** Null where nobody watches, since the caller then shows the rows. */
    public final Replies.@Nullable Rows rows;

    public final boolean running;

    @ConstructorProperties({"id", "number", "caption", "rows", "running"})
    public StreamRows(
        String id, long number, String caption, Replies.@Nullable Rows rows, boolean running) {
      this.id = id;
      this.number = number;
      this.caption = caption;
      this.rows = rows;
      this.running = running;
    }
  }

  /** A job of the running cell has started. */
  public static final class JobStarted implements Message {
    public final int id;

    @ConstructorProperties("id")
    public JobStarted(int id) {
      this.id = id;
    }
  }

  /** The progress of the running cell's jobs, counted in tasks. */
  public static final class Tasks implements Message {
    public final long done;

    public final long total;

    public final boolean running;

    @ConstructorProperties({"done", "total", "running"})
    public Tasks(long done, long total, boolean running) {
      this.done = done;
      this.total = total;
      this.running = running;
    }
  }

  /** What tasks have printed, each line marked with its task. */
  public static final class Printed implements Message {
    /** The most lines that one cell shows. */
    public static final int MOST_LINES = 300;

    public final List<String> lines;

    /** How many further lines were printed and are left out. */
    public final long more;

    @ConstructorProperties({"lines", "more"})
    public Printed(List<String> lines, long more) {
      this.lines = lines;
      this.more = more;
    }
  }

  /** An R function has failed on an executor. */
  public static final class RError implements Message {
    /** Its error and call stack. */
    public final String log;

    /** The stage of the task that has failed, or -1. */
    public final int stage;

    @ConstructorProperties({"log", "stage"})
    public RError(String log, int stage) {
      this.stage = stage;
      this.log = log;
    }
  }

  /**
   * A cancel has stopped a write part-way. That is never an overwrite, since those are let finish.
   */
  public static final class WriteBegun implements Message {}
}
