package envspark.driver.slow;

/** Sums up any number of tasks in constant space. */
final class Tally {
  int count;
  Task slowest = new Task();

  private long millis;
  private long size;

  void add(Task task) {
    count++;
    millis += task.millis;
    size += task.size;
    if (task.millis >= slowest.millis) {
      slowest = task;
    }
  }

  long size() {
    return size;
  }

  long millis() {
    return millis;
  }

  /** The mean time of all but this task, which is one of them. */
  long millisBesides(Task task) {
    return (millis - task.millis) / Math.max(1, count - 1);
  }

  long sizeBesides(Task task) {
    return (size - task.size) / Math.max(1, count - 1);
  }
}
