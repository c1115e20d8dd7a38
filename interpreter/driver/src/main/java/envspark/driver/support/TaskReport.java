package envspark.driver.support;

import java.beans.ConstructorProperties;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A file that a Python or R worker has left for the driver, such as the input on which it failed.
 * The executor offers it as the task ends, so it reaches the driver before the task's result does.
 */
public final class TaskReport {
  /** Spark's own limit for a message is 128 MB, and the driver's heap may be small. */
  public static final int MOST_BYTES = 52 << 20;

  /** Larger ones are sent only if their {@link Reader} wants them. */
  public static final int SMALL_BYTES = 256 << 10;

  private static final Map<String, Reader> READERS = new ConcurrentHashMap<>();

  /** The ending of the file's name. */
  public final String kind;

  public final int stage;

  /** The task's id in the whole application, which Spark's messages call TID. */
  public final long task;

  /** Counts from 0. */
  public final int attempt;

  /** The id of the cell's work that the task belongs to, or else empty. */
  public final String work;

  @ConstructorProperties({"kind", "stage", "task", "attempt", "work"})
  public TaskReport(String kind, int stage, long task, int attempt, String work) {
    this.kind = kind;
    this.stage = stage;
    this.task = task;
    this.attempt = attempt;
    this.work = work;
  }

  /** On the driver, gives all later reports of this kind to the {@code reader}. */
  public static void readWith(String kind, Reader reader) {
    READERS.put(kind, reader);
  }

  public boolean wantsLarge() {
    Reader reader = READERS.get(kind);
    return reader != null && reader.wantsLarge(this);
  }

  public void deliver(byte[] content) {
    READERS.getOrDefault(kind, (report, bytes) -> {}).read(this, content);
  }

  /** Is called on one of Spark's threads for messages, and so must not wait. */
  public interface Reader {
    void read(TaskReport report, byte[] content);

    default boolean wantsLarge(TaskReport report) {
      return false;
    }
  }
}
