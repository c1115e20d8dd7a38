package envspark.launch.application;

import envspark.launch.protocol.FromDriver;
import envspark.packer.support.Progress;

/** Hears what an application has to say to the running cell. Called from any thread. */
public interface ApplicationListener extends Progress {
  void stream(String name, String text);

  /** A line from envspark itself. */
  void status(String line);

  /** A job has started, and has this page in the Spark UI. */
  void job(String url);

  void tasks(long done, long total, boolean running);

  /** An R function has failed in a task of this stage, with this error and call stack. */
  default void rError(int stage, String log) {}

  /** A view of a streaming frame has changed. */
  default void streamRows(FromDriver.StreamRows view) {}

  @Override
  default void warn(String line) {
    status(line);
  }
}
