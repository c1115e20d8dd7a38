package envspark.packer;

import envspark.packer.cache.Cache;
import envspark.packer.conda.CondaTool;
import envspark.packer.conda.DeclaredVariables;
import envspark.packer.conda.Pip;
import envspark.packer.conda.Python;
import envspark.packer.lock.Lock;
import envspark.packer.support.Credentials;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** Runs the conda tool and pip, and finds pip the helpers that an environment lacks. */
final class Installer {
  final Map<String, String> variables;
  final Cache cache;
  private final Environments environments;

  Installer(Environments environments, Map<String, String> variables, Cache cache) {
    this.environments = environments;
    this.variables = variables;
    this.cache = cache;
  }

  /** Looked for only when needed: a cached environment starts without one. */
  CondaTool conda() {
    return CondaTool.find(variables, cache);
  }

  void install(Resolution resolution, Path prefix, Progress progress)
      throws IOException, InterruptedException {
    Lock lock = resolution.lock;
    conda().install(lock, resolution.credentials, prefix, progress);
    DeclaredVariables.write(prefix, lock.variables());
    if (!lock.pip().isEmpty()) {
      try (Toolbox toolbox = toolbox(progress)) {
        toolbox
            .pip(prefix, resolution.credentials)
            .install(lock.pip(), resolution.pipOptions, progress);
      }
    }
  }

  Toolbox toolbox(Progress progress) {
    return new Toolbox(progress);
  }

  /** Holds the helpers' environment open for as long as pip may use it. */
  final class Toolbox implements Pip.Toolbox, Closeable {
    private final Progress progress;
    private @Nullable Environment helpers;

    private Toolbox(Progress progress) {
      this.progress = progress;
    }

    Pip pip(Path prefix, Credentials credentials) throws IOException, InterruptedException {
      return new Pip(prefix, variables, cache, credentials, this);
    }

    @Override
    public Path sitePackages(String pythonVersion) throws IOException, InterruptedException {
      if (helpers == null) {
        helpers =
            environments.tool(
                "pip", List.of("python=" + pythonVersion, "pip", "setuptools", "wheel"), progress);
      }
      return Python.in(helpers.prefix()).orElseThrow().sitePackages;
    }

    @Override
    public void close() throws IOException {
      IOUtils.close(helpers);
    }
  }
}
