package envspark.cli;

import envspark.launch.program.Console;
import envspark.session.api.Output;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Progress on stderr: a bar that redraws itself in a terminal, and else a line per stage. */
final class TerminalProgress implements Console, AutoCloseable {
  private static final int BAR = 30;
  private static final int WIDTH = 79;
  private static final String ERASE = "\r\033[K";

  private final boolean terminal = isTerminal();
  private String stage = "";

  @Override
  public synchronized void report(String next, double fraction) {
    if (terminal && !(next.isEmpty() && stage.isEmpty())) {
      String line = next.isEmpty() ? "" : gauge(fraction) + Output.describe(next, fraction);
      Envspark.ERR.print(ERASE + line.substring(0, Math.min(WIDTH, line.length())));
    } else if (!next.equals(stage) && !next.isEmpty()) {
      Envspark.ERR.println("envspark: " + Output.describe(next, UNKNOWN));
    }
    stage = next;
  }

  /** Progress that is not worth a line in a log. */
  synchronized void bar(String what, double fraction) {
    if (terminal) {
      report(what, fraction);
    }
  }

  /** Makes room for other output. */
  synchronized void erase() {
    bar("", UNKNOWN);
  }

  @Override
  public void warn(String line) {
    status(line);
  }

  @Override
  public void print(String text) {
    erase();
    Envspark.ERR.print(text);
  }

  @Override
  public void status(String line) {
    erase();
    Envspark.ERR.println("envspark: " + line);
  }

  @Override
  public void close() {
    erase();
  }

  private static String gauge(double fraction) {
    int done = (int) Math.round(BAR * Math.min(1, fraction));
    return fraction < 0 ? "" : "[" + "#".repeat(done) + " ".repeat(BAR - done) + "] ";
  }

  /** System.console() would ask about stdin and stdout. */
  private static boolean isTerminal() {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/2"))
              .toString()
              .matches("/dev/(pts/|tty).*")
          && !"dumb".equals(System.getenv("TERM"));
    } catch (IOException e) {
      return false;
    }
  }
}
