package envspark.session.engine;

import static java.util.stream.Collectors.toList;

import envspark.launch.workspace.Workspace;
import envspark.packer.Environment;
import envspark.packer.cache.Signpost;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/** An engine's present workspace, and the earlier ones that its workers have loaded code from. */
final class Workspaces implements Closeable {
  /** The oldest first. */
  private final List<Workspace> earlier = new ArrayList<>();

  private final List<Signpost> signposts = new ArrayList<>();
  private final List<Closeable> tools = new ArrayList<>();
  private final Set<Path> prefixes = new HashSet<>();
  private final Path first;
  private Workspace present;

  Workspaces(Workspace first) {
    this.first = first.environment().prefix();
    present = first.retain();
    prefixes.add(this.first);
  }

  Workspace present() {
    return present;
  }

  void moveTo(Workspace next) throws IOException {
    // Of those in one prefix, workers may have started from the first, and still be on the last.
    List<Workspace> alike =
        earlier.stream()
            .filter(old -> old.environment().prefix().equals(present.environment().prefix()))
            .skip(1)
            .collect(toList());
    earlier.removeAll(alike);
    IOUtils.close(alike.toArray(new Closeable[0]));
    earlier.add(present);
    present = next.retain();
    prefixes.add(next.environment().prefix());
    for (Signpost signpost : signposts) {
      signpost.pointTo(next.environment().prefix());
    }
  }

  void holdForWorkers(Closeable tool) {
    tools.add(tool);
  }

  /** Of these files, those in any of the prefixes, by their names there. */
  List<String> relative(List<String> files) {
    List<String> names = new ArrayList<>();
    for (Path prefix : prefixes) {
      String start = prefix + "/";
      files.stream()
          .filter(file -> file.startsWith(start))
          .map(
              file ->
                  Path.of(file.substring(start.length()).replace(" (deleted)", ""))
                      .normalize()
                      .toString())
          .forEach(names::add);
    }
    return names;
  }

  /**
   * Lets go of the prefixes that were built for a change and have been left since. Other notebooks
   * start from the first.
   */
  void tidy() throws IOException, InterruptedException {
    Path now = present.environment().prefix();
    for (Workspace old : List.copyOf(earlier)) {
      Environment environment = old.environment();
      if (!List.of(first, now).contains(environment.prefix())
          && environment.wasInstalled()
          && environment.isAsInstalled()) {
        earlier.remove(old);
        old.close();
        signposts.add(
            Signpost.inPlaceOf(present.environments().cache(), environment.prefix(), now));
      }
    }
  }

  /** For when no worker runs. */
  void forgetEarlier() throws IOException {
    Closeable[] all =
        Stream.of(earlier, signposts, tools).flatMap(List::stream).toArray(Closeable[]::new);
    earlier.clear();
    signposts.clear();
    tools.clear();
    IOUtils.close(all);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(this::forgetEarlier, present);
  }
}
