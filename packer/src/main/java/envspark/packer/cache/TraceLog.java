package envspark.packer.cache;

import envspark.packer.support.Traces;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.Map;

/**
 * Keeps unexpected traces in the cache's {@code logs}, for notebook users, who have no flag to
 * pass.
 */
public final class TraceLog implements Traces.Keeper {
  private static final long MOST_BYTES = 1 << 20;

  private final Map<String, String> variables;

  /** The process {@code variables} say where the cache is. */
  public TraceLog(Map<String, String> variables) {
    this.variables = variables;
  }

  @Override
  public synchronized String keep(String trace, boolean unexpected) {
    if (!unexpected) {
      return "";
    }
    try {
      Path log = Cache.open(variables).folder(CacheLayout.LOGS).resolve("envspark.log");
      boolean full = log.toFile().length() > MOST_BYTES;
      Files.writeString(
          log,
          Instant.now() + " " + trace,
          StandardOpenOption.CREATE,
          full ? StandardOpenOption.TRUNCATE_EXISTING : StandardOpenOption.APPEND);
      return "The trace is in " + log + ".";
    } catch (IOException | RuntimeException noCache) {
      System.err.print(trace);
      return "The trace is in the notebook server's log.";
    }
  }
}
