package envspark.driver.sql;

import envspark.compat.PlanFunctions;
import envspark.launch.protocol.ToDriver;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether one install or edit has touched a function. Where that cannot be seen, the function
 * counts as touched.
 */
final class ChangedFunctions implements PlanFunctions.Test {
  /** A larger broadcast variable is not searched for names. */
  private static final long MOST_BROADCAST_BYTES = 64 << 20;

  private final ToDriver.DropResults change;

  ChangedFunctions(ToDriver.DropResults change) {
    this.change = change;
  }

  /**
   * A function is touched if it names a changed package, or both a module of the project and a name
   * that has changed there.
   */
  @Override
  public boolean python(byte[] pickle, List<@Nullable File> broadcasts) throws IOException {
    List<String> names = new ArrayList<>(change.packages);
    names.addAll(change.projectModules);
    names.addAll(change.projectNames);
    if (change.allPython || names.isEmpty()) {
      return change.allPython;
    }
    Set<String> found = new HashSet<>(Pickles.namesIn(pickle, names));
    for (File file : broadcasts) {
      if (file == null || !file.isFile() || file.length() > MOST_BROADCAST_BYTES) {
        return true;
      }
      found.addAll(Pickles.namesIn(Files.readAllBytes(file.toPath()), names));
    }
    return !Collections.disjoint(found, change.packages)
        || !(Collections.disjoint(found, change.projectModules)
            || Collections.disjoint(found, change.projectNames));
  }

  /** Each request is about either R or Python. */
  @Override
  public boolean unknownPython() {
    return !change.allR;
  }

  @Override
  public boolean anyR() {
    return change.allR;
  }
}
