package envspark.packer.install;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;

import envspark.packer.cache.Cache;
import envspark.packer.model.Change;
import envspark.packer.model.Lock;
import envspark.packer.model.Platforms;
import envspark.packer.model.RPackage;
import envspark.packer.prefix.PackageFiles;
import envspark.packer.prefix.Python;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.tool.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a prefix for another platform lacks, since none of its programs can run on this machine. */
public final class ForeignPrefix {
  private static final Pattern SCRIPT = Pattern.compile("\\.(.+)-(pre|post)-link\\.sh");

  private ForeignPrefix() {}

  /** Before anything is installed. */
  public static void check(Lock lock) {
    if (!lock.platform().startsWith("linux-")) {
      throw new EnvsparkException(
          "YARN's nodes run Linux, so nothing is installed for "
              + lock.platform()
              + ". Use linux-64 or linux-aarch64.");
    } else if (!lock.r().isEmpty() && !lock.platform().equals(Platforms.host())) {
      throw new EnvsparkException(
          "These R packages would have to be built from source for "
              + lock.platform()
              + ", which this machine cannot do: "
              + lock.r().stream().map(RPackage::name).collect(joining(", "))
              + ". Pack the environment on such a machine, and name that with archive=.");
    }
  }

  /** Compiles noarch packages, as conda would have. Bytecode is the same on every CPU. */
  static void complete(Tools tools, Lock lock, Path prefix, Progress progress)
      throws IOException, InterruptedException {
    Optional<Python> python = Python.in(prefix);
    if (python.isEmpty()) {
      return;
    }
    Map<String, List<String>> files = PackageFiles.all(prefix);
    List<String> sources =
        lock.conda().stream()
            .filter(row -> row.subdir().equals("noarch"))
            .flatMap(
                row ->
                    files
                        .getOrDefault(PackageFiles.key(row.name(), Change.Origin.CONDA), List.of())
                        .stream())
            .filter(name -> name.endsWith(".py") && name.contains("/site-packages/"))
            .map(name -> prefix + "/" + name)
            .collect(toList());
    try (Tools.Toolbox toolbox = tools.toolbox(progress);
        Cache.Scratch scratch = tools.cache.scratch()) {
      String helper = toolbox.python(python.get().version).executable.toString();
      progress.report("Compiling for " + lock.platform(), Progress.UNKNOWN);
      // As with conda, a file that is no valid Python stays without bytecode.
      new Command(
              List.of(
                  helper,
                  "-I",
                  "-m",
                  "compileall",
                  "-qq",
                  "-i",
                  Files.write(scratch.folder.resolve("list"), sources).toString()),
              Map.of("PATH", "/usr/bin:/bin"))
          .run();
    }
  }

  /** The packages whose install scripts were passed over. */
  public static Set<String> unrunScripts(Path prefix) throws IOException {
    return Folders.list(prefix.resolve("bin")).stream()
        .map(file -> SCRIPT.matcher(file.getFileName().toString()))
        .filter(Matcher::matches)
        .map(script -> script.group(1))
        .collect(toCollection(TreeSet::new));
  }
}
