package envspark.packer.install;

import static java.util.stream.Collectors.toCollection;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.model.RPackage;
import envspark.packer.prefix.Activation;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.tool.RSources;
import envspark.packer.tool.Tools;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Builds a lock's R source packages with the prefix's own R and compilers, each once for what it is
 * built against.
 */
final class RInstaller {
  private final Tools tools;
  private final Lock lock;
  private final RSources sources;
  private final Path prefix;
  private final Progress progress;

  /** By conda's name, what stands for each R package and R itself in a build's key. */
  private final Map<String, String> identities = new HashMap<>();

  RInstaller(Tools tools, Lock lock, Credentials credentials, Path prefix, Progress progress) {
    this.tools = tools;
    this.lock = lock;
    this.sources = new RSources(tools, credentials, progress);
    this.prefix = prefix;
    this.progress = progress;
    lock.conda().forEach(row -> identities.put(row.name(), row.identity()));
  }

  void install() throws IOException, InterruptedException {
    for (RPackage row : lock.r()) {
      // A build can be moved only to a prefix of the same length.
      List<String> inputs =
          new ArrayList<>(
              List.of(row.identity(), lock.platform(), "length " + prefix.toString().length()));
      Stream.concat(Stream.of("base"), sources.describe(row).needs().keySet().stream())
          .forEach(name -> inputs.add(identities.getOrDefault(RPackage.condaName(name), "")));
      String key = Digests.key(inputs);
      identities.put(RPackage.condaName(row.name()), key);
      install(row, tools.cache.folder(CacheLayout.CODE).resolve(key));
    }
  }

  private void install(RPackage row, Path kept) throws IOException, InterruptedException {
    Path target = Files.createDirectories(prefix.resolve(RPackage.LIBRARY)).resolve(row.name());
    try (Closeable unusedLease = tools.cache.use(kept);
        Closeable unused = tools.cache.build(kept, progress)) {
      // Its prefix, and then the libraries that its compiled code may be linked to.
      Path record = kept.resolve("built-in");
      List<String> built = Files.exists(record) ? Files.readAllLines(record) : List.of();
      if (!built.isEmpty() && libraries().containsAll(built.subList(1, built.size()))) {
        PrefixCopy.copyPart(kept.resolve("files"), target, Path.of(built.get(0)), prefix);
      } else {
        build(row);
        Folders.delete(kept);
        Folders.write(
            Files.createDirectories(kept).resolve("source"),
            "R package " + row.name() + " " + row.version());
        PrefixCopy.copyPart(target, kept.resolve("files"), prefix, prefix);
        Folders.write(
            record,
            prefix
                + "\n"
                + (Files.exists(target.resolve("libs")) ? String.join("\n", libraries()) : ""));
      }
      Files.setLastModifiedTime(kept, FileTime.from(Instant.now()));
    }
  }

  private Set<String> libraries() {
    return lock.conda().stream()
        .filter(row -> !row.subdir().equals("noarch") && !row.name().startsWith("r-"))
        .map(CondaPackage::identity)
        .collect(toCollection(TreeSet::new));
  }

  private void build(RPackage row) throws IOException, InterruptedException {
    Path tarball = sources.tarball(row);
    progress.report("Building " + row.name() + " " + row.version(), Progress.UNKNOWN);
    try (Cache.Scratch scratch = tools.cache.scratch()) {
      // Nothing of the user's own R may get into a build that others will run.
      Map<String, String> host = new HashMap<>(tools.variables);
      host.keySet().removeIf(name -> name.startsWith("R_"));
      Map<String, String> variables = Activation.variables(prefix, host);
      Stream.of("R_LIBS_USER", "R_PROFILE_USER", "R_ENVIRON_USER", "R_MAKEVARS_USER")
          .forEach(name -> variables.put(name, "/dev/null"));
      variables.put("TMPDIR", scratch.folder.toString());
      variables.putIfAbsent(
          "MAKEFLAGS", "-j" + Math.min(8, Runtime.getRuntime().availableProcessors()));
      Command.Result result =
          new Command(
                  List.of(
                      prefix + "/bin/R",
                      "CMD",
                      "INSTALL",
                      "--library=" + prefix.resolve(RPackage.LIBRARY),
                      tarball.toString()),
                  variables)
              .in(scratch.folder)
              .run();
      if (result.exit != 0) {
        throw new EnvsparkException(
            "The R package "
                + row.name()
                + " "
                + row.version()
                + " could not be built. If it lacks a library or a header, add that conda package to the environment.\n"
                + result.tail());
      }
    }
  }
}
