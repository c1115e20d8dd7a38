package envspark.packer.solve;

import static java.util.stream.Collectors.joining;

import envspark.packer.format.Definition;
import envspark.packer.model.Additions;
import envspark.packer.model.Change;
import envspark.packer.model.Lock;
import envspark.packer.model.Spec;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.Progress;
import envspark.packer.tool.Tools;
import envspark.packer.tool.UnsolvableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Decides which versions a spec gets: its lock file's, else those that its notebook carries, else
 * those that are running, else those of its first solve. It writes no lock file: see {@link
 * Resolution#record}.
 */
public final class Resolver {
  /** The word, and not a part of a path or of another package's name. */
  private static final Pattern ABOUT_PYTHON = Pattern.compile("(?i)(?<![\\w/-])python(?![\\w/-])");

  private final SolveOptions options;
  private final Optional<Held> running;

  private Resolver(SolveOptions options) {
    this.options = options;
    this.running = options.running().filter(unused -> !options.update()).map(Resolution::held);
  }

  public static Resolution resolve(Tools tools, Spec spec, SolveOptions options, Progress progress)
      throws IOException, InterruptedException {
    try {
      Resolution resolution = choose(tools, spec, options, progress);
      resolution.projects.addAll(spec.projects());
      // An install is no new reading of the file.
      if (options.additions().isEmpty()) {
        resolution.notes.addAll(0, spec.notes());
      }
      return resolution;
    } catch (EnvsparkException e) {
      throw withOrigins(e, spec);
    }
  }

  /** Adds how the user's files were read, since the failure may name what they never wrote. */
  private static EnvsparkException withOrigins(EnvsparkException failure, Spec spec) {
    String message = String.valueOf(failure.getMessage());
    boolean unsolvable = failure instanceof UnsolvableException;
    List<String> notes = new ArrayList<>(unsolvable ? spec.notes() : List.of());
    if (spec.pythonFile().isPresent() && ABOUT_PYTHON.matcher(message).find()) {
      notes.add(
          "the version of Python comes from "
              + spec.pythonFile().get()
              + ". Change it there, or choose another with python= (--python on the command line)");
    }
    if (notes.isEmpty()) {
      return failure;
    }
    String whole = message + notes.stream().map(note -> "\nNote: " + note + ".").collect(joining());
    return unsolvable ? new UnsolvableException(whole) : new EnvsparkException(whole, failure);
  }

  private static Resolution choose(Tools tools, Spec spec, SolveOptions options, Progress progress)
      throws IOException, InterruptedException {
    Resolver resolver = new Resolver(options);
    CachedSolve whole =
        new CachedSolve(
            tools, spec, SpecRequests.stillInForce(options.additions(), spec), options, progress);
    Optional<CarriedLock> carried =
        options.update()
            ? Optional.empty()
            : CarriedLock.read(options.carriedLock(), spec.folder());
    if (options.additions().isEmpty()) {
      return resolver.asWritten(whole, carried);
    } else if (options.lockFile().isEmpty()) {
      return resolver.withoutLockFile(whole);
    }
    // The lock file belongs to the spec as it is written.
    Resolution written =
        resolver.asWritten(
            new CachedSolve(tools, spec, Additions.NONE, options, progress), carried);
    boolean runsOnIt =
        resolver.running.isPresent()
            && options.running().orElseThrow().written().hash().equals(written.lock.hash());
    return whole
        .solve(runsOnIt ? resolver.running : Optional.of(written.held().over(resolver.running)))
        .onTopOf(written);
  }

  /** A new lock file starts from what the notebook carries, and one that is there decides alone. */
  private Resolution asWritten(CachedSolve solve, Optional<CarriedLock> carried)
      throws IOException, InterruptedException {
    Optional<Path> file = options.lockFile();
    if (carried.isPresent() && file.filter(path -> path.toFile().length() > 0).isEmpty()) {
      Resolution resolution = carried.get().resolve(solve, running);
      return file.isPresent() ? resolution.toBeWritten(file.get()) : resolution;
    }
    return file.isPresent() ? withLockFile(solve, file.get()) : withoutLockFile(solve);
  }

  private Resolution withoutLockFile(CachedSolve solve) throws IOException, InterruptedException {
    Optional<Lock> cached = options.update() ? solve.cached() : Optional.empty();
    Resolution resolution = solve.solve(running);
    if (options.update()) {
      options
          .running()
          .map(earlier -> earlier.lock)
          .or(() -> cached)
          .ifPresent(before -> noteChanges(before, resolution));
    }
    return resolution;
  }

  private Resolution withLockFile(CachedSolve solve, Path file)
      throws IOException, InterruptedException {
    if (!Inputs.isFolder(Folders.parent(file))) {
      throw new NoSuchFileException(Folders.parent(file).toString());
    }
    if (!Inputs.exists(file) || Files.size(Inputs.content(file)) == 0) {
      return withoutLockFile(solve).toBeWritten(file);
    }
    Definition stored = Definition.readOwnLock(file, options.platform());
    Lock locked = stored.lock.orElseThrow();
    Resolution resolution;
    if (options.update()) {
      resolution = solve.solve(Optional.empty());
    } else {
      Optional<Path> edited = CachedSolve.changedSource(locked);
      if (edited.isEmpty() && stored.specKey.equals(solve.keys.lockFile)) {
        return solve.resolution(locked);
      }
      refuseUnlessItMayChange(file, stored, edited);
      resolution = solve.solve(Optional.of(new Held(locked, Optional.empty()).over(running)));
      refuseMoves(file, Change.between(locked, resolution.lock));
    }
    noteChanges(locked, resolution);
    return resolution.toBeWritten(file);
  }

  private void refuseUnlessItMayChange(Path file, Definition stored, Optional<Path> edited) {
    if (options.staleLock() == SolveOptions.StaleLock.REWRITE) {
      return;
    } else if (stored.specKey.isEmpty()) {
      throw stale(file, "envspark did not write it for this environment");
    } else if (edited.isPresent()) {
      throw stale(file, edited.get() + " has changed");
    } else if (options.staleLock() == SolveOptions.StaleLock.REFUSE) {
      throw stale(file, "the environment's packages, channels or variables have changed");
    }
  }

  private void refuseMoves(Path file, List<Change> changes) {
    String moves =
        changes.stream()
            .filter(change -> change.kind() == Change.Kind.MOVE)
            .map(Change::describe)
            .collect(joining(", "));
    if (!moves.isEmpty() && options.staleLock() == SolveOptions.StaleLock.EXTEND) {
      throw stale(file, "this change would move " + moves);
    }
  }

  private static EnvsparkException stale(Path file, String why) {
    return new EnvsparkException(
        "The lock "
            + file
            + " no longer fits: "
            + why
            + ". Solve again with update=true (--update on the command line), or use the lock as it is by naming it as the file.");
  }

  private void noteChanges(Lock before, Resolution resolution) {
    String changes =
        Change.between(before, resolution.lock).stream()
            .map(change -> "\n  " + change.describe())
            .collect(joining());
    if (options.update()) {
      resolution.notes.add("the update changed" + (changes.isEmpty() ? " nothing" : ":" + changes));
    } else if (!changes.isEmpty()) {
      resolution.notes.add("the lock changed:" + changes);
    }
  }
}
