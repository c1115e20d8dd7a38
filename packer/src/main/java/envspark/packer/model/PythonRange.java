package envspark.packer.model;

import envspark.packer.support.EnvsparkException;
import java.util.Optional;

/** The versions of Python 3 that whatever is to use an environment can run. */
public final class PythonRange {
  public static final PythonRange ANY = new PythonRange("", -1, Integer.MAX_VALUE, false);

  private final String user;
  private final int oldest;
  private final int newest;
  private final boolean required;

  private PythonRange(String user, int oldest, int newest, boolean required) {
    this.user = user;
    this.oldest = oldest;
    this.newest = newest;
    this.required = required;
  }

  /** From 3.{@code oldest} to 3.{@code newest}, for the {@code user} that messages name. */
  public static PythonRange between(String user, int oldest, int newest) {
    return new PythonRange(user, oldest, newest, true);
  }

  public static PythonRange from(String user, int oldest) {
    return between(user, oldest, Integer.MAX_VALUE);
  }

  /** The same, but an environment that must have another Python is not refused. */
  public PythonRange preferred() {
    return new PythonRange(user, oldest, newest, false);
  }

  /** As a conda match spec. */
  public String dependency() {
    return "python>=3." + oldest + (isOpen() ? "" : ",<3." + (newest + 1));
  }

  /** A lock without Python fits too. */
  public boolean fits(Lock lock) {
    return version(lock, "python").map(this::contains).orElse(true);
  }

  /** R packages can bring in a Python that is never used, so a lock with R is not refused. */
  public void check(Lock lock) {
    if (version(lock, "r-base").isEmpty()) {
      version(lock, "python").ifPresent(this::check);
    }
  }

  public void check(String version) {
    if (required && !contains(version)) {
      throw new EnvsparkException(
          "The environment has Python "
              + version.replaceFirst("^(\\d+\\.\\d+).*", "$1")
              + ", and "
              + user
              + " needs 3."
              + oldest
              + (isOpen() ? " or newer" : " to 3." + newest)
              + ". Put such a version in its dependencies, as in python=3."
              + Math.max(oldest, Math.min(newest, 13))
              + ", or in the .python-version that it follows.");
    }
  }

  private boolean isOpen() {
    return newest == Integer.MAX_VALUE;
  }

  private boolean contains(String version) {
    int minor =
        version.matches("3\\.\\d+.*")
            ? Integer.parseInt(version.replaceFirst("3\\.(\\d+).*", "$1"))
            : -1;
    return oldest <= minor && minor <= newest;
  }

  private static Optional<String> version(Lock lock, String name) {
    return lock.conda().stream()
        .filter(row -> row.name().equals(name))
        .map(CondaPackage::version)
        .findAny();
  }
}
