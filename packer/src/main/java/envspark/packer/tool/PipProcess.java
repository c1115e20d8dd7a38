package envspark.packer.tool;

import static java.util.stream.Collectors.toList;

import envspark.packer.cache.Cache;
import envspark.packer.model.Platforms;
import envspark.packer.prefix.Activation;
import envspark.packer.prefix.Python;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Resources;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs pip for one prefix, with the user's own pip settings. Another platform's Python cannot run
 * here, so a helper of the same version takes its place.
 */
final class PipProcess {
  /** The first to read pylock.toml. */
  private static final Runtime.Version OLDEST = Runtime.Version.parse("26.1");

  private static final String FOREIGN = Resources.text(PipProcess.class, "foreign_pip.py");

  final Python python;
  final String platform;
  private final Map<String, String> variables;
  private final Cache cache;
  private final Pip.Toolbox toolbox;

  PipProcess(Path prefix, String platform, Tools tools, Pip.Toolbox toolbox)
      throws IOException, InterruptedException {
    this.platform = platform;
    this.cache = tools.cache;
    this.toolbox = toolbox;
    python =
        Python.in(prefix)
            .orElseThrow(
                () ->
                    new EnvsparkException(
                        "pip needs Python, and the environment has none. Add python to its dependencies."));
    if (isForeign() && Folders.parent(python.sitePackages).toString().endsWith("t")) {
      throw new EnvsparkException(
          "pip's packages cannot be chosen for another platform's free-threaded Python. Take them from conda.");
    }
    variables =
        isForeign()
            ? new HashMap<>(tools.variables)
            : Activation.variables(prefix, tools.variables);
    // Whatever the host's pip is set to do, this one sees and changes only the prefix.
    variables
        .keySet()
        .removeAll(
            List.of(
                "PYTHONPATH",
                "PYTHONHOME",
                "PYTHONPYCACHEPREFIX",
                "PIP_TARGET",
                "PIP_PREFIX",
                "PIP_ROOT"));
    variables.putAll(
        Map.of(
            "PYTHONNOUSERSITE",
            "1",
            "PIP_USER",
            "0",
            "PIP_REQUIRE_VIRTUALENV",
            "0",
            "PIP_NO_INPUT",
            "1",
            "PIP_DISABLE_PIP_VERSION_CHECK",
            "1",
            "PIP_ROOT_USER_ACTION",
            "ignore"));
  }

  boolean isForeign() {
    return !platform.equals(Platforms.host());
  }

  /** As the prefix's own pip would run on its own platform. */
  Command.Result run(Path folder, Map<String, String> extra, Object... arguments)
      throws IOException, InterruptedException {
    if (!isForeign()) {
      return runHere(folder, extra, arguments);
    }
    return start(
        List.of(
            toolbox.python(python.version).executable,
            "-c",
            FOREIGN,
            Platforms.machine(platform),
            python.executable,
            python.sitePackages),
        folder,
        extra,
        arguments);
  }

  /** For this machine, which is where a project's wheel is built. */
  Command.Result runHere(Path folder, Map<String, String> extra, Object... arguments)
      throws IOException, InterruptedException {
    Python runner = isForeign() ? toolbox.python(python.version) : python;
    Python owner = hasRecentPip() ? runner : toolbox.python(python.version);
    return start(
        List.of(runner.executable, owner.sitePackages.resolve("pip/__pip-runner__.py")),
        folder,
        extra,
        arguments);
  }

  private Command.Result start(
      List<Object> program, Path folder, Map<String, String> extra, Object... arguments)
      throws IOException, InterruptedException {
    List<String> line =
        Stream.concat(program.stream(), Arrays.stream(arguments))
            .map(String::valueOf)
            .collect(toList());
    try (Cache.Scratch temporary = cache.scratch()) {
      Map<String, String> all = new HashMap<>(variables);
      all.putAll(extra);
      all.put("TMPDIR", temporary.folder.toString());
      return new Command(line, all).in(folder).run();
    }
  }

  private boolean hasRecentPip() throws IOException {
    return Folders.list(python.sitePackages).stream()
        .map(
            entry ->
                Pattern.compile("pip-(\\d+\\.[1-9]\\d*|\\d+)\\b.*\\.dist-info")
                    .matcher(entry.getFileName().toString()))
        .anyMatch(
            pip -> pip.matches() && Runtime.Version.parse(pip.group(1)).compareTo(OLDEST) >= 0);
  }
}
