package envspark.driver.slow;

/** What is known of a task that has succeeded. All times are in milliseconds. */
final class Task {
  long id;
  String executor = "";
  long launched;
  long finished;

  /** The time in which it ran, without that for fetching its code and files. */
  long millis;

  /** How much it read, in its stage's unit. It is 0 also where Spark does not count. */
  long size;

  long spilledToDisk;

  /** The size that the spilled data had in memory. */
  long spilledFromMemory;
}
