package envspark.session.engine;

import static java.util.stream.Collectors.toList;

import envspark.launch.workspace.Workspace;
import envspark.packer.Environment;
import envspark.packer.cache.RetiredPrefixLink;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/**
 * The workspaces that a notebook has left while its workers ran. They stay on disk, since a worker
 * may still read from the prefix out of which it has loaded a package.
 */
final class EarlierWorkspaces implements Closeable {
  /** The oldest first. */
  private final List<Workspace> workspaces = new ArrayList<>();

  /** Links that stand where a prefix has been given back, and lead to the current one. */
  private final List<RetiredPrefixLink> links = new ArrayList<>();

  /** All the prefixes that workers may have loaded from, also those that have been given back. */
  private final Set<Path> prefixes = new HashSet<>();

  /** Takes over the workspace that the notebook has {@code left} for the {@code next}. */
  void add(Workspace left, Workspace next) throws IOException {
    // Code edits leave many in one prefix. Workers may have started from the first of them, and may
    // still be on the last, but none is on those between.
    List<Workspace> between =
        workspaces.stream()
            .filter(old -> prefix(old).equals(prefix(left)))
            .skip(1)
            .collect(toList());
    workspaces.removeAll(between);
    workspaces.add(left);
    prefixes.add(prefix(left));
    IOUtils.close(between.toArray(new Closeable[0]));
    for (RetiredPrefixLink link : links) {
      link.pointTo(prefix(next));
    }
  }

  private static Path prefix(Workspace workspace) {
    return workspace.environment().prefix();
  }

  /**
   * Those of the {@code files} that lie in an earlier or the {@code current} prefix, relative to
   * it.
   */
  List<String> relativize(List<String> files, Workspace current) {
    prefixes.add(prefix(current));
    List<String> names = new ArrayList<>();
    for (Path prefix : prefixes) {
      String start = prefix + "/";
      files.stream()
          .filter(file -> file.startsWith(start))
          .map(file -> file.substring(start.length()).replace(" (deleted)", ""))
          .forEach(name -> names.add(Path.of(name).normalize().toString()));
    }
    return names;
  }

  /**
   * Gives back the prefixes that were built for one change and have been left since. The {@code
   * first} stays, since other notebooks start from it.
   */
  void release(Path first, Workspace current) throws IOException, InterruptedException {
    for (Workspace old : List.copyOf(workspaces)) {
      Environment environment = old.environment();
      if (!List.of(first, prefix(current)).contains(prefix(old))
          && environment.wasInstalled()
          && environment.isAsInstalled()) {
        workspaces.remove(old);
        old.close();
        links.add(
            RetiredPrefixLink.inPlaceOf(
                current.environments().cache(), prefix(old), prefix(current)));
      }
    }
  }

  /** Lets go of all of them. No worker may be running. */
  @Override
  public void close() throws IOException {
    Closeable[] all = Stream.of(workspaces, links).flatMap(List::stream).toArray(Closeable[]::new);
    workspaces.clear();
    links.clear();
    prefixes.clear();
    IOUtils.close(all);
  }
}
