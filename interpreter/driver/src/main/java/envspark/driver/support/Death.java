package envspark.driver.support;

import org.jspecify.annotations.Nullable;

/** What an executor knows of the death of a worker, or of its own. It travels as JSON. */
public final class Death {
  /** The kind of {@link TaskReport} in which the driver gets it. */
  public static final String KIND = "death";

  public String executor = "";

  /** The task whose worker has died, or -1 if it is the executor that is ending. */
  public long task = -1;

  /** Python or R. */
  public String language = "";

  /** The worker's exit status, or its signal as a negative number. Null if it is not known. */
  public @Nullable Integer status;

  /** The most memory that the worker has used, in MiB, or 0 if that is not known. */
  public int peak;

  /** Which memory ran out, if the kernel has killed a process for memory during the task. */
  public String exhausted = "";

  /** What Python's faulthandler has written, or the executor's OutOfMemoryError. */
  public String error = "";
}
