package envspark.driver.support;

/** Starts background threads, none of which may keep the JVM from ending. */
public final class Threads {
  private Threads() {}

  public static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "envspark-driver");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
