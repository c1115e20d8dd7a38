package envspark.driver.support;

/** Starts background threads, none of which may keep the JVM from ending. */
public final class Threads {
  private Threads() {}

  public static Thread daemon(Runnable work) {
    Thread thread = newDaemon(work);
    thread.start();
    return thread;
  }

  /** Leaves the start to the caller, such as a pool. */
  public static Thread newDaemon(Runnable work) {
    Thread thread = new Thread(work, "envspark-driver");
    thread.setDaemon(true);
    return thread;
  }
}
