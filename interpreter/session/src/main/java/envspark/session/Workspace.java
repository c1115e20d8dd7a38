package envspark.session;

import envspark.packer.Environment;
import envspark.packer.Environments;
import envspark.packer.archive.Activation;
import envspark.packer.cache.Cache;
import envspark.packer.support.Progress;
import envspark.session.spark.SparkHome;
import envspark.session.spark.Tools;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.IOUtils;

/** What a session's driver and workers all start from: one environment, and the Spark for it. */
final class Workspace implements Closeable {
  final Host host;
  final Cache cache;
  final Tools tools;
  final Environment environment;
  final SparkHome spark;

  /** The host's variables with the environment activated. */
  final Map<String, String> variables;

  /** Takes over the {@code environment}. */
  Workspace(Host host, Environments environments, Environment environment, Progress progress)
      throws IOException, InterruptedException {
    this.host = host;
    this.cache = environments.cache();
    this.tools = new Tools(environments, host.variables());
    this.environment = environment;
    Map<String, String> clean = new HashMap<>(host.variables());
    clean.keySet().removeAll(List.of("PYTHONHOME", "PYTHONPATH", "PYTHONSTARTUP"));
    clean.put("PYTHONNOUSERSITE", "1");
    this.variables = Activation.variables(environment.prefix(), clean);
    this.spark =
        SparkHome.find(host.variables(), Optional.of(environment.prefix()), tools, progress);
  }

  /** The start of every status line. */
  String describe() {
    return "environment "
        + environment.hash().substring(0, 12)
        + (environment.wasBuilt() ? " (built)" : " (cached)");
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(spark, environment);
  }
}
