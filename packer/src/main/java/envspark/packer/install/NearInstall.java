package envspark.packer.install;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import envspark.packer.model.Change;
import envspark.packer.model.Lock;
import envspark.packer.model.RPackage;
import envspark.packer.prefix.PackageFiles;
import envspark.packer.support.Credentials;
import envspark.packer.support.Progress;
import envspark.packer.support.Sizes;
import envspark.packer.tool.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Makes a lock's prefix from that of a lock near it, by installing only the packages that differ.
 * That is done only where it gives what a whole install would: the packages that come and go must
 * share no file with another, and those that go must have run no script.
 */
public final class NearInstall {
  private final Path near;
  private final Lock lock;
  private final List<Change> changes;
  private final boolean sameKind;
  private final Set<String> rFolders;

  /** The prefix {@code near} must be as {@code itsLock} was installed. */
  public NearInstall(Path near, Lock itsLock, Lock lock) {
    this.near = near;
    this.lock = lock;
    // R's are all put in anew, since what they were built against may have changed.
    changes =
        Change.between(itsLock, lock).stream()
            .filter(change -> change.origin() != Change.Origin.R)
            .collect(toList());
    rFolders =
        itsLock.r().stream().map(row -> RPackage.LIBRARY + "/" + row.name()).collect(toSet());
    sameKind =
        itsLock.variables().equals(lock.variables()) && itsLock.platform().equals(lock.platform());
  }

  /** Tells whether it could. If not, the {@code prefix} is to be deleted. */
  public boolean install(
      Tools tools, Credentials credentials, List<String> pipOptions, Path prefix, Progress progress)
      throws IOException, InterruptedException {
    if (!sameKind
        || near.toString().length() != prefix.toString().length()
        || changes.stream().anyMatch(change -> change.name().equals("python"))) {
      return false;
    }
    Map<String, List<String>> before = PackageFiles.all(near);
    Set<String> going = new HashSet<>();
    changes.forEach(
        change ->
            going.addAll(
                Objects.requireNonNullElse(
                    before.remove(PackageFiles.key(change.name(), change.origin())), List.of())));
    Set<String> staying = before.values().stream().flatMap(List::stream).collect(toSet());
    if (going.stream()
        .anyMatch(file -> staying.contains(file) || file.matches("bin/\\..*link\\.sh"))) {
      return false;
    }
    progress.report(
        "Installing " + Sizes.count(changes.size(), "changed package"), Progress.UNKNOWN);
    PrefixCopy.copy(
        near,
        prefix,
        name ->
            going.contains(name)
                || going.contains(sourceOf(name))
                || name.equals("var/cache")
                || rFolders.contains(name),
        // Installing may write into the others, such as an index that a package's script keeps.
        name -> staying.contains(name) || name.endsWith(".pyc"));

    Lock coming =
        Lock.of(
            lock.platform(),
            lock.conda().stream()
                .filter(row -> changes(row.name(), Change.Origin.CONDA))
                .collect(toList()),
            lock.pip().stream()
                .filter(row -> changes(row.name(), Change.Origin.PIP))
                .collect(toList()),
            Map.of());
    if (!coming.conda().isEmpty()) {
      tools.conda().add(coming, credentials, prefix, (stage, fraction) -> {});
    }
    Installer.installPip(tools, coming, credentials, pipOptions, prefix, progress);
    for (Change change : changes) {
      if (PackageFiles.of(prefix, change).stream()
          .anyMatch(file -> staying.contains(file) || file.startsWith("site-packages/"))) {
        return false;
      }
    }
    if (Installer.discardEditedSources(
        prefix,
        record -> !Files.exists(near.resolve("conda-meta").resolve(record.getFileName())))) {
      return false;
    }
    Installer.finish(tools, lock, credentials, prefix, progress);
    return true;
  }

  private boolean changes(String name, Change.Origin origin) {
    return changes.stream()
        .anyMatch(change -> change.origin() == origin && change.name().equals(name));
  }

  private static String sourceOf(String name) {
    return name.endsWith(".pyc") ? name.replaceFirst("__pycache__/([^/.]+)[^/]*$", "$1.py") : name;
  }
}
