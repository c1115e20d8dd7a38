package envspark.packer.model;

import envspark.packer.support.EnvsparkException;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The versions of Python 3 that whatever is to use an environment can run. */
public final class PythonRange {
  public static final PythonRange ANY = new PythonRange("", -1, Integer.MAX_VALUE, false, null);

  private final String user;
  private final int oldest;
  private final int newest;
  private final boolean required;

  /** Where the user is a package of the environment itself, the range for each of its versions. */
  private final @Nullable Function<String, PythonRange> byVersion;

  private PythonRange(
      String user,
      int oldest,
      int newest,
      boolean required,
      @Nullable Function<String, PythonRange> byVersion) {
    this.user = user;
    this.oldest = oldest;
    this.newest = newest;
    this.required = required;
    this.byVersion = byVersion;
  }

  /** From 3.{@code oldest} to 3.{@code newest}, for the {@code user} that messages name. */
  public static PythonRange between(String user, int oldest, int newest) {
    return new PythonRange(user, oldest, newest, true, null);
  }

  public static PythonRange from(String user, int oldest) {
    return between(user, oldest, Integer.MAX_VALUE);
  }

  /**
   * For a package, conda's or pip's, that works with fewer Pythons than it declares. The range is
   * only {@link #preferred}, and is open for an environment without that package.
   */
  public static PythonRange ofPackage(String name, Function<String, PythonRange> byVersion) {
    return new PythonRange(name, ANY.oldest, ANY.newest, false, byVersion);
  }

  /** The same, but an environment that must have another Python is not refused. */
  public PythonRange preferred() {
    return new PythonRange(user, oldest, newest, false, byVersion);
  }

  /** The conda match spec that would give the packages of this {@code lock} a fitting Python. */
  public String dependency(Lock lock) {
    return in(lock).dependency();
  }

  private String dependency() {
    return "python>=3." + oldest + (isOpen() ? "" : ",<3." + (newest + 1));
  }

  /** Stands for it in the keys of cached solves. */
  public String key() {
    return byVersion == null ? dependency() : "python for " + user;
  }

  /** A lock without Python fits too. */
  public boolean fits(Lock lock) {
    return version(lock, "python").map(in(lock)::contains).orElse(true);
  }

  private PythonRange in(Lock lock) {
    if (byVersion == null) {
      return this;
    }
    // pip's is installed last, and so replaces conda's.
    return lock.pip().stream()
        .filter(row -> row.name().equals(user))
        .map(PipPackage::version)
        .findAny()
        .or(() -> version(lock, user))
        .map(byVersion)
        .orElse(ANY);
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
