package envspark.cli;

import static envspark.packer.support.Command.quote;

import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The variables that tell where the cache, Spark and the cluster are. An editor that starts from
 * the desktop's menu has none of a shell's variables, and without these would build a second cache
 * and run Spark locally. So a link keeps them as defaults.
 */
final class SavedVariables {
  private static final List<String> PATHS =
      List.of(
          EnvsparkVariables.CACHE_DIR,
          EnvsparkVariables.JAVA_HOME,
          "JAVA_HOME",
          "SPARK_HOME",
          "SPARK_CONF_DIR",
          "HADOOP_HOME",
          "HADOOP_CONF_DIR",
          "YARN_CONF_DIR");

  private static final List<String> OTHERS =
      List.of(
          EnvsparkVariables.CACHE_MAX,
          EnvsparkVariables.CONDA,
          EnvsparkVariables.FIND_SPARK,
          EnvsparkVariables.TIMEOUT,
          EnvsparkVariables.TOOL_CHANNEL,
          "CONDA_EXE",
          "MAMBA_EXE",
          "SPARK_LOCAL_IP");

  /** envspark looks for these on the PATH. */
  private static final List<String> PROGRAMS =
      List.of("micromamba", "mamba", "conda", "spark-submit", "java");

  private SavedVariables() {}

  /** Lines of bash that set each of them, unless the caller has it. */
  static String script(Map<String, String> shell, Path cache) {
    Map<String, String> variables = new HashMap<>(shell);
    variables.put(EnvsparkVariables.CACHE_DIR, cache.toString());
    variables.values().removeIf(String::isEmpty);
    StringBuilder script = new StringBuilder();
    for (String name : PATHS) {
      if (variables.containsKey(name)) {
        Path path = Path.of(variables.get(name)).toAbsolutePath();
        // What lies in the cache, as the sandbox's Spark does, may be pruned.
        if (path.startsWith(cache) && !path.equals(cache)) {
          script.append("[ ! -e ").append(quote(path.toString())).append(" ] || ");
        }
        script.append(defaultLine(name, path.toString()));
      }
    }
    OTHERS.stream()
        .filter(variables::containsKey)
        .forEach(name -> script.append(defaultLine(name, variables.getOrDefault(name, ""))));
    // Where it inherits no PATH, bash makes one up that ends with the working directory.
    script.append("[[ $PATH != *:/sbin:. ]] || PATH=${PATH%:.}\n");
    PROGRAMS.stream()
        .flatMap(program -> Command.find(program, variables).stream())
        .map(Folders::parent)
        .filter(folder -> !folder.startsWith(cache))
        .map(folder -> quote(folder.toString()))
        .distinct()
        .forEach(
            folder ->
                script.append("[[ :$PATH: == *:" + folder + ":* ]] || PATH+=:" + folder + "\n"));
    return script.append("export PATH\n").toString();
  }

  private static String defaultLine(String name, String value) {
    return "[ -n \"${" + name + "+set}\" ] || export " + name + "=" + quote(value) + "\n";
  }
}
