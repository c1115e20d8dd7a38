package envspark.session.spark;

import envspark.packer.Environment;
import envspark.packer.Environments;
import envspark.packer.Source;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.session.process.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Environments for envspark's own needs, kept apart so that the user's lock never changes. */
public final class Tools {
  /** The Spark for those who have none. */
  private static final String PYSPARK = "pyspark=4.1";

  private final Environments environments;
  private final String channel;

  public Tools(Environments environments, Map<String, String> variables) {
    this.environments = environments;
    this.channel = variables.getOrDefault("ENVSPARK_TOOL_CHANNEL", "conda-forge");
  }

  public Environment spark(Progress progress) throws IOException, InterruptedException {
    return open("Spark", List.of(PYSPARK), progress);
  }

  public Environment ipython(String pythonVersion, Progress progress)
      throws IOException, InterruptedException {
    return open("IPython", List.of("python=" + pythonVersion, "ipython"), progress);
  }

  private Environment open(String what, List<String> dependencies, Progress progress)
      throws IOException, InterruptedException {
    String spec =
        Json.of(Map.of("channels", List.of(channel, "nodefaults"), "dependencies", dependencies))
            .toString();
    try {
      return environments.open(
          Source.text(spec, environments.cache().root()).label(what + ", for envspark").build(),
          (stage, fraction) -> progress.report(what + ": " + stage, fraction));
    } catch (EnvsparkException e) {
      throw new EnvsparkException(
          what
              + " could not be had from "
              + channel
              + ". Add it to the environment, or set"
              + " ENVSPARK_TOOL_CHANNEL to a channel that has it.\n"
              + e.getMessage(),
          e);
    }
  }
}
