package envspark.packer.tool;

import envspark.packer.cache.Cache;
import envspark.packer.prefix.OpenPrefix;
import envspark.packer.prefix.Python;
import envspark.packer.support.Credentials;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** Finds the conda tool and pip, and the helpers for pip that an environment lacks. */
public final class Tools {
  public final Map<String, String> variables;
  public final Cache cache;
  public final Helpers helpers;

  public Tools(Map<String, String> variables, Cache cache, Helpers helpers) {
    this.variables = variables;
    this.cache = cache;
    this.helpers = helpers;
  }

  /** Looked for only when needed: a cached environment starts without one. */
  public CondaTool conda() {
    return CondaTool.find(variables, cache);
  }

  public Toolbox toolbox(Progress progress) {
    return new Toolbox(progress);
  }

  /** Holds the helpers' environment open for as long as pip may use it. */
  public final class Toolbox implements Pip.Toolbox, Closeable {
    private final Progress progress;
    private @Nullable OpenPrefix opened;

    private Toolbox(Progress progress) {
      this.progress = progress;
    }

    public Pip pip(Path prefix, String platform, Credentials credentials)
        throws IOException, InterruptedException {
      return new Pip(prefix, platform, Tools.this, credentials, this);
    }

    @Override
    public Python python(String pythonVersion) throws IOException, InterruptedException {
      if (opened == null) {
        opened =
            helpers.open(
                "pip", List.of("python=" + pythonVersion, "pip", "setuptools", "wheel"), progress);
      }
      return Python.in(opened.prefix()).orElseThrow();
    }

    @Override
    public void close() throws IOException {
      IOUtils.close(opened);
    }
  }

  /** Opens an environment for envspark's own needs. */
  public interface Helpers {
    OpenPrefix open(String what, List<String> dependencies, Progress progress)
        throws IOException, InterruptedException;
  }
}
