package envspark.compat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.config.Configuration;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.spark.SparkContext;

/** The driver's log levels and appenders, as they were when this object was made. */
public final class LogSettings {
  private final LoggerContext log = LoggerContext.getContext(false);
  private final Configuration configuration = log.getConfiguration();
  private final Level root = configuration.getRootLogger().getLevel();
  private final Map<String, Saved> loggers = new HashMap<>();

  public LogSettings() {
    configuration.getLoggers().forEach((name, logger) -> loggers.put(name, new Saved(logger)));
  }

  /** Whether code has loaded another configuration, which stops the first for good. */
  public boolean wereReplaced() {
    return !log.getConfiguration().equals(configuration);
  }

  public void restore(SparkContext context) {
    if (!configuration.getRootLogger().getLevel().equals(root)) {
      // Spark may have passed the changed level on to executors, and then passes this on too.
      context.setLogLevel(root.name());
    }
    for (String name : new ArrayList<>(configuration.getLoggers().keySet())) {
      if (!loggers.containsKey(name)) {
        configuration.removeLogger(name);
      }
    }
    loggers.values().forEach(Saved::restore);
    log.updateLoggers();
  }

  private static final class Saved {
    private final LoggerConfig logger;
    private final Level level;
    private final Map<String, Appender> appenders;

    Saved(LoggerConfig logger) {
      this.logger = logger;
      level = logger.getLevel();
      appenders = new HashMap<>(logger.getAppenders());
    }

    void restore() {
      if (!logger.getLevel().equals(level)) {
        logger.setLevel(level);
      }
      for (String name : new ArrayList<>(logger.getAppenders().keySet())) {
        if (!appenders.containsKey(name)) {
          logger.removeAppender(name);
        }
      }
      appenders.forEach(
          (name, appender) -> {
            if (!logger.getAppenders().containsKey(name)) {
              logger.addAppender(appender, null, null);
            }
          });
    }
  }
}
