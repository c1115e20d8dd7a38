package envspark.packer.solve;

import com.google.auto.value.AutoValue;
import envspark.packer.model.Additions;
import envspark.packer.model.PythonRange;
import java.nio.file.Path;
import java.util.Optional;

/** All that decides a spec's lock, besides the spec and its channels. */
@AutoValue
public abstract class SolveOptions {
  /** What becomes of a lock file that its spec has outgrown. */
  public enum StaleLock {
    /** For jobs, which must run what was locked. */
    REFUSE,
    /** Packages are added and removed, and no version moves. */
    EXTEND,
    /** Versions move too, where they must. */
    REWRITE
  }

  SolveOptions() {}

  abstract String platform();

  abstract String glibc();

  abstract PythonRange pythons();

  abstract Optional<Path> lockFile();

  /** The text that a notebook has saved; else empty. */
  abstract String carriedLock();

  abstract StaleLock staleLock();

  abstract boolean update();

  abstract Additions additions();

  /** What a notebook runs on now. Its versions are held. */
  abstract Optional<Resolution> running();

  public static SolveOptions of(
      String platform,
      String glibc,
      PythonRange pythons,
      Optional<Path> lockFile,
      String carriedLock,
      StaleLock staleLock,
      boolean update,
      Additions additions,
      Optional<Resolution> running) {
    return new AutoValue_SolveOptions(
        platform, glibc, pythons, lockFile, carriedLock, staleLock, update, additions, running);
  }
}
