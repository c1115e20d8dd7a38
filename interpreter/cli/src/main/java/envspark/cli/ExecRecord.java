package envspark.cli;

import static envspark.cli.InputChecks.word;
import static envspark.packer.support.Command.quote;
import static java.util.stream.Collectors.joining;

import envspark.launch.RSupport;
import envspark.launch.SettingNames;
import envspark.launch.program.Hooks;
import envspark.launch.workspace.LiveCode;
import envspark.launch.workspace.Workspace;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.cache.RunningCommands;
import envspark.packer.prefix.Activation;
import envspark.packer.prefix.Python;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/**
 * A private folder in the cache, from which exec.sh starts a command with no JVM. It is never
 * rewritten, since a command may be running from it: a change makes another. Its name is the key of
 * the call, and then the time.
 *
 * <pre>
 * check.sh  fails unless the record is right for this caller. It is written last.
 * uses      the cache's entries that the command needs, this one first; see RunningCommands
 * enter.sh  sets the command's variables
 * leave.sh  takes them back, for a nested call and for attach
 * attach    what the hooks run when the command asks for Spark
 * flags     the call's flags, and
 * identity  what they came to, for attach
 * code      see LiveCode; Hooks writes its own files beside it
 * </pre>
 */
final class ExecRecord {
  /** Callers with the same flags may differ in their variables, and so need a record each. */
  private static final int MOST_OF_A_KIND = 8;

  private static final Duration KEPT_UNUSED = Duration.ofDays(30);

  /** These are set or removed for every command, which one caller's values may fail to show. */
  private static final List<String> ALWAYS_DECIDED =
      List.of(
          "PIP_REQUIRE_VIRTUALENV",
          "PYTHONHASHSEED",
          "PYTHONHOME",
          "PYTHONNOUSERSITE",
          "RHOME",
          "R_DEFAULT_PACKAGES",
          "R_HOME");

  private final Path folder;

  ExecRecord(Path folder) {
    this.folder = folder;
  }

  /** Writes a record, and marks it and all that it needs as used by the process {@code pid}. */
  static void write(
      String key, long pid, ExecFlags flags, Workspace workspace, Inputs inputs, boolean reusable)
      throws IOException, InterruptedException {
    Cache cache = workspace.environments().cache();
    String name =
        String.format(
            "%s-%011x%04x",
            key, System.currentTimeMillis(), ThreadLocalRandom.current().nextInt(1 << 16));
    Path folder = cache.folder(CacheLayout.PROGRAMS).resolve(name);
    workspace.hold(cache.use(folder));
    ExecRecord record = new ExecRecord(Files.createDirectory(folder, Folders.PRIVATE));
    VariableChanges variables = record.writeVariables(flags, workspace);
    record.writeAttach(flags, workspace);

    List<Path> uses = new ArrayList<>(cache.usedHere());
    uses.remove(folder);
    uses.forEach(Inputs::exists);
    uses.add(0, folder);
    record.put("uses", RunningCommands.text(cache, uses));
    String place =
        dependsOnWorkingFolder(flags, workspace.host())
            ? "[[ . -ef " + word(Path.of("").toAbsolutePath()) + " ]] || return\n"
            : "";
    record.put("size", Long.toString(PathUtils.sizeOfDirectory(folder)));
    record.put("kind", key + place);
    // Code that was edited while it was copied may be older than what has been noted of it.
    if (reusable && !workspace.code().isEdited()) {
      noteInstallations(workspace);
      record.put(
          "check.sh",
          place + variables.check + InputChecks.write(inputs, folder.resolve("digests")));
    }
    RunningCommands.mark(cache, pid, uses);
    removeOld(cache, key + place);
  }

  private VariableChanges writeVariables(ExecFlags flags, Workspace workspace)
      throws IOException, InterruptedException {
    Path prefix = workspace.environment().prefix();
    Map<String, String> variables = workspace.driverVariables(workspace.settings(flags.settings()));
    List<Path> path =
        LiveCode.write(
            workspace.environment().codeSources(), workspace.code().folder, folder.resolve("code"));
    path.add(Path.of(variables.getOrDefault("PYTHONPATH", "")));
    // No such folder exists. It shows the hooks where the caller's own entries begin.
    path.add(folder.resolve("callers"));
    variables.put(
        "PYTHONPATH",
        path.stream().map(Path::toString).filter(entry -> !entry.isEmpty()).collect(joining(":")));
    if (RSupport.isIn(prefix)) {
      workspace.spark().putSparkrFirst(variables);
    }
    // A notebook's worker must not run this file, but the user's own prompt should.
    variables.computeIfAbsent("PYTHONSTARTUP", workspace.host()::get);
    Hooks.write(workspace, folder, variables);

    Set<String> deciding = new HashSet<>(ALWAYS_DECIDED);
    deciding.addAll(Activation.variables(prefix, Map.of()).keySet());
    VariableChanges changes = new VariableChanges(workspace.host(), variables, deciding);
    put(
        "enter.sh",
        changes.enter
            + SettingNames.advice(workspace.spark(), flags.settings().keySet()).stream()
                .map(advice -> "printf 'envspark: %s\\n' " + quote(advice) + " >&2\n")
                .collect(joining()));
    put("leave.sh", changes.leave.toString());
    return changes;
  }

  private void writeAttach(ExecFlags flags, Workspace workspace) throws IOException {
    put("flags", String.join("\0", flags.words()));
    put("identity", identity(workspace));
    put(
        "attach",
        String.join(
            "\n",
            "#!/bin/bash",
            ". " + word(folder.resolve("leave.sh")),
            "export "
                + EnvsparkVariables.CACHE_DIR
                + "="
                + word(workspace.environments().cache().root()),
            "exec /bin/bash "
                + word(Envspark.home().resolve("bin/envspark"))
                + " attach "
                + word(folder)
                + "\n"));
    Files.setPosixFilePermissions(
        folder.resolve("attach"), PosixFilePermissions.fromString("rwx------"));
  }

  private void put(String name, String text) throws IOException {
    Folders.write(folder.resolve(name), text);
  }

  private static boolean dependsOnWorkingFolder(ExecFlags flags, Map<String, String> host) {
    return flags.environment.dependsOnWorkingFolder()
        || Stream.of("SPARK_HOME", "SPARK_CONF_DIR", "JAVA_HOME")
            .anyMatch(name -> host.getOrDefault(name, "").matches("[^/].*"));
  }

  /** Notes what would show a change to envspark, to Spark, to its Java or to the prefix. */
  private static void noteInstallations(Workspace workspace) throws IOException {
    Folders.list(Envspark.home().resolve("lib")).stream()
        .filter(jar -> jar.getFileName().toString().startsWith("envspark"))
        .forEach(Inputs::stamp);
    Path spark = workspace.spark().folder;
    String chosen = workspace.site().variables().getOrDefault("SPARK_CONF_DIR", "");
    Path conf = chosen.isEmpty() ? spark.resolve("conf") : Path.of(chosen);
    Inputs.stamp(spark.resolve("jars"));
    Inputs.content(conf.resolve("spark-env.sh"));
    Inputs.content(conf.resolve("spark-defaults.conf"));
    Inputs.exists(workspace.site().java.folder.resolve("bin/java"));
    Path prefix = workspace.environment().prefix();
    packageFolders(prefix).forEach(Inputs::names);
    if (!workspace.environment().isCached()) {
      Inputs.content(prefix.resolve("conda-meta/state"));
      Folders.list(Inputs.names(prefix.resolve("etc/conda/activate.d"))).forEach(Inputs::content);
    }
  }

  /** The folders in which an install into the prefix adds a name or changes one. */
  private static List<Path> packageFolders(Path prefix) throws IOException {
    List<Path> folders =
        new ArrayList<>(List.of(prefix.resolve("conda-meta"), prefix.resolve("lib/R/library")));
    Python.in(prefix).ifPresent(python -> folders.add(python.sitePackages));
    return folders;
  }

  /**
   * What the command and its executors must agree on. The hash of a user's own prefix follows every
   * file in it, while a record follows only its packages, so there those are compared.
   */
  private static String identity(Workspace workspace) throws IOException {
    Path prefix = workspace.environment().prefix();
    List<String> parts = new ArrayList<>();
    if (workspace.environment().isCached()) {
      parts.add(workspace.environment().hash());
    } else {
      packageFolders(prefix).forEach(at -> parts.add(at + Inputs.look(Inputs.Aspect.NAMES, at)));
    }
    return Digests.key(parts) + " " + workspace.spark().version;
  }

  private static void removeOld(Cache cache, String kind) throws IOException {
    List<Path> records = new ArrayList<>(cache.entries(CacheLayout.PROGRAMS));
    Collections.reverse(records);
    long oldest = System.currentTimeMillis() - KEPT_UNUSED.toMillis();
    int same = 0;
    for (Path record : records) {
      if (record.toFile().lastModified() < oldest
          || (new ExecRecord(record).isOfKind(kind) && ++same > MOST_OF_A_KIND)) {
        cache.removeIfUnused(record);
      }
    }
  }

  private boolean isOfKind(String kind) {
    try {
      return Files.readString(folder.resolve("kind")).equals(kind);
    } catch (IOException halfWrittenOrRemoved) {
      return false;
    }
  }

  ExecFlags flags() throws IOException {
    return ExecFlags.parse(List.of(Files.readString(folder.resolve("flags")).split("\0", -1)));
  }

  /** The environment that the command runs in, with the code and the site as they are now. */
  Workspace reopen(Progress progress) throws IOException, InterruptedException {
    String[] before = Files.readString(folder.resolve("identity")).split(" ", 2);
    ExecFlags flags = flags();
    Workspace workspace = flags.open(progress);
    String[] now = identity(workspace).split(" ", 2);
    if (before[0].equals(now[0]) && before[1].equals(now[1])) {
      return workspace;
    }
    workspace.close();
    // The cause may be one that the checks cannot see, and a restart must help then too.
    Files.deleteIfExists(folder.resolve("check.sh"));
    throw new EnvsparkException(
        (before[0].equals(now[0])
                ? "Spark has changed from " + before[1] + " to " + now[1]
                : flags.environment.place() + " has changed")
            + " since this program started, so executors would get other packages than it has. Restart the program.");
  }
}
