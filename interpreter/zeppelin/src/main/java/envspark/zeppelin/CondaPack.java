package envspark.zeppelin;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Recognises how a note ships an environment by hand: an archive that YARN unpacks under some name,
 * and settings that point Python or R into it. An env paragraph takes the place of all that.
 */
final class CondaPack {
  /** In a shell paragraph. */
  static final Pattern COMMAND =
      Pattern.compile(
          "(?m)^[^#\\n]*\\b((conda|venv)[ -]pack|(conda|mamba|micromamba) +(env +)?(create|install|activate)|pip3? +install)\\b");

  private static final String NAME = "zeppelin.interpreter.conda.env.name";

  private static final Pattern PROGRAM =
      Pattern.compile(
          "(spark\\.(executorEnv|yarn\\.appMasterEnv)\\.)?PYSPARK_(DRIVER_)?PYTHON"
              + "|spark\\.pyspark\\.(driver\\.)?python|zeppelin\\.(pyspark\\.)?python"
              + "|zeppelin\\.R\\.cmd|spark\\.(sparkr\\.r|r|r\\.driver)\\.command");

  private final Map<String, String> settings;

  /** The names under which an environment's archive is unpacked. */
  private final Set<String> folders = new HashSet<>(Set.of("environment"));

  /** The {@code settings} are those of the whole note. */
  CondaPack(Map<String, String> settings) {
    this.settings = settings;
    settings.forEach(
        (key, value) -> {
          if (key.equals(NAME) || PROGRAM.matcher(key).matches()) {
            folders.add(value.replaceFirst("^\\./", "").replaceFirst("/.*", ""));
          }
        });
  }

  /** Whether the setting has no other purpose than to choose the environment. */
  boolean replaces(String key, String value) {
    // Zeppelin uses a packed environment only if the interpreter itself runs on YARN.
    boolean movesInterpreter =
        (key.equals("spark.submit.deployMode") && value.equals("cluster"))
            || (key.equals("zeppelin.interpreter.launcher") && value.equals("yarn"));
    return key.equals(NAME)
        || PROGRAM.matcher(key).matches()
        || (movesInterpreter && archive().isPresent())
        || (listsArchives(key) && otherArchives(value).isEmpty());
  }

  static boolean listsArchives(String key) {
    return key.matches("spark\\.archives|(spark|zeppelin)\\.yarn\\.dist\\.archives");
  }

  /** A list of archives without the environment's. */
  String otherArchives(String list) {
    return items(list).filter(item -> !isEnvironment(item)).collect(joining(","));
  }

  /** Where the environment's archive is. */
  Optional<String> archive() {
    return settings.entrySet().stream()
        .filter(setting -> listsArchives(setting.getKey()))
        .flatMap(setting -> items(setting.getValue()))
        .filter(this::isEnvironment)
        .map(item -> item.replaceFirst("#.*", ""))
        .findFirst();
  }

  private boolean isEnvironment(String archive) {
    // Without a name after #, it is unpacked under the name of its file.
    return folders.contains(archive.replaceFirst(".*[#/]", ""));
  }

  private static Stream<String> items(String list) {
    return Arrays.stream(list.split(",")).map(String::strip).filter(item -> !item.isEmpty());
  }
}
