package envspark.launch.program;

import envspark.launch.application.ApplicationListener;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Passes what one application says on to the program's stderr and stdout. */
final class ProgramOutput implements ApplicationListener {
  private final Console console;
  private final PrintStream out;
  private final Set<Integer> failedStages = ConcurrentHashMap.newKeySet();
  private long unshown;

  ProgramOutput(Console console, PrintStream out) {
    this.console = console;
    this.out = out;
  }

  @Override
  public void stream(String name, String text) {
    if (name.equals("stdout")) { // The JVM's own, as from SparkR's explain() or a console sink.
      out.print(text);
    } else {
      console.print(text);
    }
  }

  /** Once for each stage, since its other tasks and their retries tend to fail alike. */
  @Override
  public void rError(int stage, String log) {
    if (failedStages.add(stage)) {
      console.print("On an executor:\n" + log.strip() + "\n");
    }
  }

  /** Adds up the lines that tasks could not show, and tells the sum once no more come. */
  void countUnshown(long lines) {
    if (lines == 0 && unshown > 0) {
      status(String.format(Locale.ROOT, "tasks printed %,d more lines.", unshown));
      unshown = 0;
    }
    unshown += lines;
  }

  @Override
  public void status(String line) {
    console.status(line);
  }

  @Override
  public void report(String stage, double fraction) {
    console.report(stage, fraction);
  }

  @Override
  public void job(String url) {}

  @Override
  public void tasks(long done, long total, boolean running) {}
}
