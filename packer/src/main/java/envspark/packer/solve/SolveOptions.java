package envspark.packer.solve;

import com.google.auto.value.AutoValue;
import envspark.packer.model.Additions;
import envspark.packer.model.Platforms;
import envspark.packer.model.PythonRange;
import java.nio.file.Path;
import java.util.List;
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

  /**
   * The newest versions that may be taken, as conda's and as pip's constraints. They add no
   * package.
   */
  abstract List<String> condaLimits();

  abstract List<String> pipLimits();

  final SolveOptions withLimits(List<String> conda, List<String> pip) {
    return new AutoValue_SolveOptions(
        platform(),
        glibc(),
        pythons(),
        lockFile(),
        carriedLock(),
        staleLock(),
        update(),
        additions(),
        running(),
        conda,
        pip);
  }

  /**
   * For this machine's twin of the nodes' environment, which follows that and has no lock of its
   * own.
   */
  final SolveOptions forDriver() {
    return of(
            Platforms.host(),
            "",
            pythons(),
            Optional.empty(),
            "",
            staleLock(),
            false,
            additions(),
            Optional.empty())
        .withLimits(condaLimits(), pipLimits());
  }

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
        platform,
        glibc,
        pythons,
        lockFile,
        carriedLock,
        staleLock,
        update,
        additions,
        running,
        List.of(),
        List.of());
  }
}
