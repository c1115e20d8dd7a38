package envspark.executor;

import envspark.compat.PythonWorkers;
import envspark.compat.RDaemon;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;

/**
 * The Python and R processes in which an executor runs the user's functions. To retire workers is
 * to give later tasks new ones. Each method that does so returns an action that ends the old ones.
 */
final class Workers {
  private final boolean hasR;

  private final Optional<ForkedWorkers> forked;

  Workers(boolean hasR, Optional<ForkedWorkers> forked) {
    this.hasR = hasR;
    this.forked = forked;
  }

  /**
   * Ends every Python worker at once, including those of running tasks. It leaves later tasks less
   * to do than retiring, and tells whether it will serve after a change of the {@code modules}.
   */
  boolean endPython(Set<String> modules) {
    return forked.isPresent() && forked.get().end(modules);
  }

  Runnable retirePython() {
    return PythonWorkers.retire();
  }

  Runnable retireR() {
    return hasR ? RDaemon.retire() : () -> {};
  }

  /** Kills every R worker at once, including those of running tasks. */
  void killR() throws IOException {
    if (hasR) {
      RWorkers.kill();
    }
  }
}
