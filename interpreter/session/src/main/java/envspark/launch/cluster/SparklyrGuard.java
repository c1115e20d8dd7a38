package envspark.launch.cluster;

import envspark.launch.JavaOptions;
import envspark.launch.SparkSettings;
import envspark.launch.process.Payload;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Gives the JVMs that run tasks the agent of {@code envspark.guard}. sparklyr opens ports for each
 * task, which would run any code for any user of the node.
 */
public final class SparklyrGuard {
  private SparklyrGuard() {}

  /** Returns the agent's jar in that folder. */
  public static Path copyTo(Path folder) throws IOException {
    return Payload.copy("envspark-guard.jar", folder);
  }

  /** The {@code side} is "driver" or "executor", and {@code jar} is the jar's path there. */
  public static void addTo(SparkSettings settings, String side, String jar) {
    String key = "spark." + side + ".extraJavaOptions";
    settings.put(
        key,
        (JavaOptions.quote("-javaagent:" + jar + "=sparklyr") + " " + settings.get(key)).strip());
  }
}
