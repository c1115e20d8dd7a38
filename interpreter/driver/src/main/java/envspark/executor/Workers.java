package envspark.executor;

import envspark.compat.PythonWorkers;
import envspark.compat.RDaemon;
import java.io.IOException;

/**
 * The Python and R processes in which an executor runs the user's functions. To retire workers is
 * to give later tasks new ones. Each method that does so returns an action that ends the old ones.
 */
final class Workers {
  private final boolean hasR;

  Workers(boolean hasR) {
    this.hasR = hasR;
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
