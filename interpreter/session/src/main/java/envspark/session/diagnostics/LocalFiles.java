package envspark.session.diagnostics;

import envspark.packer.support.Command;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The remedy for a module or a file that the cluster lacks, and that lies on this machine. */
final class LocalFiles {
  private static final Pattern NOT_ON_CLUSTER =
      Pattern.compile("does not exist: (?:hdfs|viewfs)://[^/\\s]*(/.+)");
  private static final Pattern NOT_ON_NODE =
      Pattern.compile("File file:(?://)?(/.+?) does not exist");

  /** Where Hadoop's relative paths start. */
  private static final Pattern HOME = Pattern.compile("^/user/[^/]+/");

  /** What may follow a path in Spark's messages. */
  private static final Pattern PATH_END = Pattern.compile("[.;]*(\\s|$)");

  private static final String SMALL_FILE =
      "If it is small, read it here instead, with pandas or in R, and pass the frame to createDataFrame.";

  /** The notebook's. */
  private final Path folder;

  LocalFiles(Path folder) {
    this.folder = folder;
  }

  /** For a module that executors lack. It may also be in a folder that was put on sys.path. */
  Optional<String> remedyForModule(String name) {
    List<Path> places = new ArrayList<>(List.of(folder));
    matches(folder, "[!.]*").stream()
        .filter(place -> !Files.exists(place.resolve("__init__.py")))
        .forEach(places::add);
    for (Path place : places) {
      Path file = place.resolve(name + ".py");
      Path inPackage = place.resolve(name);
      if (Files.isRegularFile(file) || !matches(inPackage, "*.py").isEmpty()) {
        Path own = Files.isRegularFile(file) ? file : inPackage;
        // code= would take a folder without __init__.py for a folder of modules.
        boolean lacksInit = Files.isDirectory(own) && !Files.exists(own.resolve("__init__.py"));
        Path relative = folder.relativize(own);
        return Optional.of(
            relative
                + " is on this machine only. To send it to the executors, "
                + (lacksInit ? "put an empty __init__.py into it, and " : "")
                + "add code="
                + relative
                + " to the env cell's options. Several are joined with colons.");
      }
    }
    return Optional.empty();
  }

  /** For data that a job looked for on HDFS, or on an executor's own disk. */
  Optional<String> remedyForData(String error) {
    Matcher onNode = NOT_ON_NODE.matcher(error);
    if (onNode.find() && exists(onNode.group(1))) {
      return Optional.of(
          onNode.group(1)
              + " is on this machine only, and each executor looks for it on its own disk. Copy it to HDFS with hdfs dfs -put, and read it from there.\n"
              + SMALL_FILE);
    }
    Matcher onCluster = NOT_ON_CLUSTER.matcher(error);
    for (String path : onCluster.find() ? possiblePaths(onCluster.group(1)) : List.<String>of()) {
      // The code gave it either as a relative path, or as an absolute one.
      for (String given : List.of(HOME.matcher(path).replaceFirst(""), path)) {
        if (exists(given)) {
          return Optional.of(copyToHdfs(given, path));
        }
      }
    }
    return Optional.empty();
  }

  private String copyToHdfs(String given, String onHdfs) {
    String target = forShell(onHdfs.substring(0, onHdfs.lastIndexOf('/') + 1));
    return given
        + " is on this machine, and on a cluster Spark looks for a path on HDFS. Copy it there:\n  "
        + (given.contains("/") ? "hdfs dfs -mkdir -p " + target + " && " : "")
        + "hdfs dfs -put "
        + forShell(folder.resolve(given).toString())
        + " "
        + target
        + "\n"
        + SMALL_FILE;
  }

  private static String forShell(String path) {
    return path.matches("[\\w./*?=-]+") ? path : Command.quote(path);
  }

  /** A path may hold spaces, so each word of the {@code line} may end it. The longest is first. */
  private static List<String> possiblePaths(String line) {
    List<String> paths = new ArrayList<>();
    PATH_END.matcher(line).results().forEach(end -> paths.add(line.substring(0, end.start())));
    Collections.reverse(paths);
    return paths;
  }

  /** The last part of the path may be a pattern, as in *.csv. */
  private boolean exists(String path) {
    int name = path.lastIndexOf('/') + 1;
    try {
      return Files.exists(folder.resolve(path))
          || !matches(folder.resolve(path.substring(0, name)), path.substring(name)).isEmpty();
    } catch (IllegalArgumentException notAPath) {
      return false;
    }
  }

  private static List<Path> matches(Path folder, String pattern) {
    List<Path> found = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, pattern)) {
      entries.forEach(found::add);
    } catch (IOException notAFolder) {
      return List.of();
    }
    Collections.sort(found);
    return found;
  }
}
