package envspark.packer;

import envspark.packer.cache.Cache;
import envspark.packer.conda.CondaTool;
import envspark.packer.conda.DeclaredVariables;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.util.Map;

/** The way in: resolves sources to locks, and opens their environments from the cache. */
public final class Environments {
  private final Map<String, String> variables;
  private final Cache cache;

  /** The process {@code variables} say where the cache and the conda tool are. */
  public Environments(Map<String, String> variables) throws IOException {
    this.variables = Map.copyOf(variables);
    this.cache = Cache.open(variables);
  }

  public Cache cache() {
    return cache;
  }

  /** Solves the source if it is a spec that has no lock yet. */
  public Resolution resolve(Source source, Progress progress)
      throws IOException, InterruptedException {
    return new Resolver(variables, cache).resolve(source, progress);
  }

  /** Installs the source's environment unless it is cached, and keeps it until it is closed. */
  public Environment open(Source source, Progress progress)
      throws IOException, InterruptedException {
    Resolution resolution = resolve(source, progress);
    Slot slot = Slot.open(cache, resolution.lock.hash());
    boolean opened = false;
    try {
      boolean built =
          slot.ensurePrefix(
              prefix -> {
                CondaTool.find(variables, cache)
                    .install(resolution.lock, resolution.credentials, prefix, progress);
                DeclaredVariables.write(prefix, resolution.lock.variables());
              },
              resolution.label,
              progress);
      opened = true;
      return new Environment(slot, cache, built);
    } finally {
      if (!opened) {
        slot.abandon();
      }
    }
  }
}
