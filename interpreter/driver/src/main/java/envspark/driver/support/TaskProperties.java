package envspark.driver.support;

/**
 * The local properties that the driver sets on a thread. Spark copies them to the jobs, tasks and
 * other threads that it starts from there, so they tell whose work each of those is.
 */
public final class TaskProperties {
  /** The id of the cell's work. */
  public static final String WORK = "envspark.work";

  /** The number of the one call, from a worker or for an SQL statement. */
  public static final String CALL = "envspark.call";

  /** The library that made the call, such as PYSPARK. */
  public static final String CLIENT = "envspark.client";

  /** Is true for the work of a cell with profile=true. Python's tasks read it too. */
  public static final String PROFILE = "envspark.profile";

  private TaskProperties() {}
}
