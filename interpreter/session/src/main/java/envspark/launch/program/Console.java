package envspark.launch.program;

import envspark.packer.support.Progress;

/** The program's stderr. Called from any thread. */
public interface Console extends Progress {
  /** Text from tasks, as it is. */
  void print(String text);

  /** A line from envspark itself. */
  void status(String line);
}
