package envspark.cli;

import static java.util.Objects.requireNonNull;

import envspark.packer.Environment;
import envspark.packer.Environments;
import envspark.packer.archive.Packer;
import envspark.packer.contents.Filter;
import envspark.packer.contents.PackOptions;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.Sizes;
import envspark.packer.support.UserFiles;
import envspark.packer.tool.NamedPrefixes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Stack;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes conda-pack's flags, with their meanings. */
@CommandLine.Command(
    description = "Packs an environment into an archive that works wherever it is unpacked.",
    sortOptions = false)
final class PackCommand implements Callable<Integer> {
  private static final Map<String, PackOptions.Format> FORMATS =
      new TreeMap<>(
          Map.of(
              "tar.gz",
              PackOptions.Format.TAR_GZ,
              "tgz",
              PackOptions.Format.TAR_GZ,
              "tar",
              PackOptions.Format.TAR,
              "zip",
              PackOptions.Format.ZIP));

  @Parameters(
      arity = "0..1",
      paramLabel = "FILE",
      description =
          "An environment file, a lock or a notebook. Without it, -p or -n: the active environment.")
  @Nullable String file;

  @Option(
      names = {"-p", "--prefix"},
      paramLabel = "PATH",
      description = "The folder of an environment.")
  @Nullable Path prefix;

  @Option(
      names = {"-n", "--name"},
      paramLabel = "ENV",
      description = "The name of an environment.")
  @Nullable String name;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "PATH",
      description = "The archive (default: the environment's name and .tar.gz).")
  @Nullable Path output;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "tar.gz, tgz, tar or zip (default: by the archive's name).")
  String format = "infer";

  @Option(names = "--compress-level", paramLabel = "LEVEL", description = "From 0 to 9.")
  @Nullable Integer level;

  @Option(
      names = {"-j", "--n-threads"},
      paramLabel = "N",
      description = "Threads (default: -1, all cores).")
  int threads = -1;

  @Option(
      names = "--arcroot",
      paramLabel = "PATH",
      description = "The folder in the archive that holds the environment.")
  String arcroot = "";

  @Option(
      names = {"-d", "--dest-prefix"},
      paramLabel = "PATH",
      description = "Write this path into the files. Not needed for the archive to work there.")
  @Nullable String destPrefix;

  @Option(
      names = "--exclude",
      paramLabel = "PATTERN",
      parameterConsumer = InOrder.class,
      description = "Leave out the files that match.")
  List<String> excludes = List.of();

  @Option(
      names = "--include",
      paramLabel = "PATTERN",
      parameterConsumer = InOrder.class,
      description = "Take back files that an earlier --exclude left out.")
  List<String> includes = List.of();

  @Option(
      names = "--ignore-editable-packages",
      description = "Pack although editable packages' code lies elsewhere.")
  boolean ignoreEditable;

  @Option(
      names = "--ignore-missing-files",
      description = "Pack although files of conda packages are missing.")
  boolean ignoreMissing;

  @Option(
      names = {"-f", "--force"},
      description = "Replace the archive, and create its folder.")
  boolean force;

  @Option(
      names = {"-q", "--quiet"},
      description = "Report only errors.")
  boolean quiet;

  @Option(names = "--slim", description = "Leave the compiler toolchain out.")
  boolean slim;

  @CommandLine.Mixin EnvironmentFlags flags = new EnvironmentFlags();

  private final List<Filter> filters = new ArrayList<>();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (Stream.of(file, prefix, name).filter(Objects::nonNull).count() > 1) {
      throw new EnvsparkException("Name the environment once: as a FILE, with -p or with -n.");
    }
    if (file == null && !flags.given.isEmpty()) {
      throw new EnvsparkException(
          "An installed environment is packed as it is. Remove --"
              + flags.given.firstKey()
              + ", or give an environment file.");
    }
    PackOptions options = options();
    Environments environments = new Environments(System.getenv());
    try (TerminalProgress terminal = new TerminalProgress()) {
      Progress progress = quiet ? Progress.NONE : terminal;
      Path folder = file != null ? Path.of(file) : existingPrefix(environments);
      Path archive = archive(folder);
      Packer packer = new Packer(environments.cache(), options);
      Packer.Result result;
      if (file == null) {
        result = packer.pack(folder, archive, progress);
      } else {
        try (Environment environment =
            environments.open(flags.source(file, environments.cache()).build(), progress)) {
          environment.takeNotes().forEach(terminal::status);
          result = packer.pack(environment.prefix(), archive, progress);
        }
      }
      if (!quiet) {
        terminal.status(
            "wrote "
                + archive
                + " ("
                + (UserFiles.isStream(archive) ? "" : Sizes.describe(Files.size(archive)) + ", ")
                + (result.layers - result.compressed)
                + " of "
                + result.layers
                + " layers cached)");
      }
    }
    return 0;
  }

  private Path existingPrefix(Environments environments) throws IOException, InterruptedException {
    String active = System.getenv().getOrDefault("CONDA_PREFIX", "");
    if (prefix != null) {
      return prefix;
    } else if (name != null) {
      return NamedPrefixes.find(name, System.getenv(), environments.cache());
    } else if (active.isEmpty()) {
      throw new EnvsparkException(
          "No environment is active. Name one: as a FILE, with -p or with -n.");
    }
    return Path.of(active);
  }

  private Path archive(Path source) throws IOException {
    String stem = String.valueOf(source.toAbsolutePath().normalize().getFileName());
    stem = name != null ? name : file != null ? stem.replaceFirst("\\.[^.]+$", "") : stem;
    Path archive = output != null ? output : Path.of(stem + "." + formatName());
    Path folder = Folders.parent(UserFiles.destination(archive));
    if (Files.isDirectory(archive)) {
      throw new EnvsparkException(
          archive + " is not a regular file. Give the archive's own path with -o.");
    } else if (!force && Files.exists(archive) && !UserFiles.isStream(archive)) {
      throw new EnvsparkException(
          archive + " already exists. Replace it with -f, or choose another name with -o.");
    } else if (!Files.isDirectory(folder)) {
      if (!force) {
        throw new EnvsparkException(
            "The folder " + folder + " does not exist. Create it, or let -f do so.");
      }
      Files.createDirectories(folder);
    }
    UserFiles.checkWritable(archive);
    return archive;
  }

  private String formatName() {
    String path = String.valueOf(output);
    if (format.equals("infer") && output == null) {
      return "tar.gz";
    }
    return FORMATS.keySet().stream()
        .filter(known -> format.equals("infer") ? path.endsWith("." + known) : format.equals(known))
        .findAny()
        .orElseThrow(
            () ->
                new EnvsparkException(
                    "The format of '"
                        + (format.equals("infer") ? path : format)
                        + "' is not one that YARN unpacks. Use "
                        + String.join(", ", FORMATS.keySet())
                        + "."));
  }

  private PackOptions options() {
    PackOptions.Builder options =
        PackOptions.builder()
            .format(requireNonNull(FORMATS.get(formatName())))
            .arcroot(arcroot)
            .slim(slim)
            .filters(filters)
            .ignoreEditablePackages(ignoreEditable)
            .ignoreMissingFiles(ignoreMissing);
    if (level != null) {
      options.compressLevel(level);
    }
    if (threads != -1) {
      options.threads(threads);
    }
    // A relative one names no folder, and the usual archive works wherever it leads.
    if (destPrefix != null && destPrefix.startsWith("/")) {
      options.destPrefix(destPrefix.replaceFirst("(?<=.)/+$", ""));
    }
    return options.build();
  }

  /** The order of --exclude and --include among each other matters. */
  static final class InOrder implements CommandLine.IParameterConsumer {
    @Override
    @SuppressWarnings("JdkObsolete") // picocli's interface takes a Stack.
    public void consumeParameters(
        Stack<String> arguments,
        CommandLine.Model.ArgSpec option,
        CommandLine.Model.CommandSpec command) {
      String flag = ((CommandLine.Model.OptionSpec) option).longestName();
      if (arguments.isEmpty()) {
        throw new CommandLine.ParameterException(command.commandLine(), flag + " needs a pattern.");
      }
      String pattern = arguments.pop();
      ((PackCommand) command.userObject())
          .filters.add(
              flag.equals("--include") ? Filter.include(pattern) : Filter.exclude(pattern));
    }
  }
}
