package envspark.compat;

import java.io.PrintStream;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.ConsoleAppender;
import org.apache.spark.SparkConf;

/** Keeps the log off stdout, which cells show. Spark 3.3 and some sites send it there. */
public final class ConsoleLog {
  private ConsoleLog() {}

  /** An appender keeps the stream that it finds when it is made, so they are made again. */
  public static void keepOffStdout() {
    new SparkConf(false).log(); // Spark chooses its log settings when it first needs a logger.
    LoggerContext log = LoggerContext.getContext(false);
    if (log.getConfiguration().getAppenders().values().stream()
        .anyMatch(
            appender ->
                appender instanceof ConsoleAppender
                    && ((ConsoleAppender) appender).getTarget()
                        == ConsoleAppender.Target.SYSTEM_OUT)) {
      PrintStream cells = System.out;
      System.setOut(System.err);
      try {
        // While the old ones run, the new ones would share their stream.
        log.getConfiguration().stop();
        log.reconfigure();
      } finally {
        System.setOut(cells);
      }
    }
  }
}
