package envspark.packer.format;

import static java.util.stream.Collectors.toList;

import envspark.packer.model.Lock;
import envspark.packer.model.RRequest;
import envspark.packer.model.Spec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads an environment.yml (CEP 24). */
final class EnvironmentYaml {
  private static final Set<String> KEYS =
      Set.of("name", "prefix", "channels", "dependencies", "variables", "platforms", "category");
  private static final Pattern COMMENT_SELECTOR = Pattern.compile(".*\\s#\\s*\\[([^\\]]*)]");
  private static final Pattern KEY_SELECTOR = Pattern.compile("sel\\((.*)\\)");
  static final Pattern MATCH_SPEC =
      Pattern.compile("(\\S+::)?\\w[\\w.+-]*([\\s=<>!~\\[].*)?|\\S+/\\S+");

  private final Text text;
  private final String platform;
  private final List<String> dependencies = new ArrayList<>();
  private final List<String> pip = new ArrayList<>();

  private final List<String> cran = new ArrayList<>();

  private EnvironmentYaml(Text text, String platform) {
    this.text = text;
    this.platform = platform;
  }

  static Spec read(Yaml root, Text text, String platform) {
    if (!root.isMap()) {
      throw text.error(
          "this is no environment file. Give an environment.yml with 'dependencies:', or a lock.");
    }
    root.allowKeys("environment.yml", KEYS);
    return new EnvironmentYaml(text, platform).read(root);
  }

  private Spec read(Yaml root) {
    selected(root.get("dependencies")).forEach(this::dependency);
    if (dependencies.isEmpty() && pip.isEmpty() && cran.isEmpty()) {
      throw text.error(
          "it lists no packages. Add some under 'dependencies:', such as python=3.13.");
    }
    Map<String, String> variables = new HashMap<>();
    root.get("variables")
        .map()
        .forEach(
            (name, value) -> {
              if (!Lock.isVariableName(name)) {
                throw value.error("'" + name + "' is no variable name. Use letters, digits and _.");
              }
              if (value.text().contains("\0")) {
                throw value.error("a variable cannot hold a NUL character. Remove it.");
              }
              if (isSelected(value)) {
                variables.put(name, value.text());
              }
            });
    List<String> channels =
        selected(root.get("channels")).stream().map(this::item).collect(toList());
    return CondaExport.fitted(
        Spec.in(text.folder)
            .channels(channels)
            .dependencies(dependencies)
            .pip(pip)
            .cran(cran)
            .variables(variables)
            .build(),
        "",
        platform);
  }

  private void dependency(Yaml entry) {
    if (!entry.isMap()) {
      String dependency = item(entry);
      if (dependency.matches("[<>=!~].*") && !dependencies.isEmpty()) {
        throw entry.error(
            "'"
                + dependency
                + "' is cut off from its package by a comma. Put the whole item in quotes.");
      } else if (!MATCH_SPEC.matcher(dependency).matches()) {
        throw entry.error(
            "'"
                + dependency
                + "' is not a conda package. Write a name and a version, as in numpy>=2.");
      }
      dependencies.add(dependency);
      return;
    }
    for (Map.Entry<String, Yaml> section : entry.map().entrySet()) {
      Matcher selector = KEY_SELECTOR.matcher(section.getKey());
      if (section.getKey().equals("pip")) {
        selected(section.getValue()).forEach(line -> pip.add(item(line)));
      } else if (section.getKey().equals("cran")) {
        selected(section.getValue()).forEach(line -> cran.add(rPackage(line)));
      } else if (!selector.matches()) {
        throw entry.error(
            "'"
                + section.getKey()
                + ":' is no section of dependencies. Use 'pip:' or 'cran:', or give a version as in numpy=2.");
      } else if (holds(selector.group(1), entry)) {
        dependency(section.getValue());
      }
    }
  }

  private String rPackage(Yaml entry) {
    if (!RRequest.isWellFormed(item(entry))) {
      throw entry.error(
          "'"
              + item(entry)
              + "' is not an R package. Write NAME, NAME==VERSION, NAME @ URL or --repos URL.");
    }
    return item(entry);
  }

  private String item(Yaml entry) {
    if (entry.isFolded()) {
      throw entry.error(
          "this item runs into the next line. Give all items the same indentation, each with '- '.");
    }
    return entry.text().strip();
  }

  private List<Yaml> selected(Yaml list) {
    return list.list().stream()
        .filter(entry -> !entry.isAbsent() && isSelected(entry))
        .collect(toList());
  }

  private boolean isSelected(Yaml entry) {
    Matcher selector =
        COMMENT_SELECTOR.matcher(text.lines.get(Math.min(entry.line, text.lines.size()) - 1));
    // A remark in brackets, such as '# [optional]', is only a comment.
    return !selector.matches()
        || !Selectors.isSelector(selector.group(1))
        || holds(selector.group(1), entry);
  }

  private boolean holds(String selector, Yaml entry) {
    return Selectors.evaluate(selector, platform)
        .orElseThrow(
            () ->
                entry.error(
                    "the selector '"
                        + selector
                        + "' is not understood. Use platform names with not, and, or."));
  }
}
