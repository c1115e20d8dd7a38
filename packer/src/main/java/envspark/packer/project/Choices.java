package envspark.packer.project;

import static java.util.stream.Collectors.toCollection;

import envspark.packer.format.Text;
import envspark.packer.model.PipPackage;
import envspark.packer.support.NearMatch;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The options that say how a project's file is to be read. Those not given are empty. */
public final class Choices {
  final String platform;
  final String python;
  final String environment;
  final List<String> groups;

  public Choices(String platform, String python, String environment, List<String> groups) {
    this.platform = platform;
    this.python = python;
    this.environment = environment;
    this.groups = groups;
  }

  /** The groups and extras to install besides the main dependencies, by their normalized names. */
  Set<String> groups(Collection<String> known, Collection<String> defaults, Text text) {
    Set<String> names =
        known.stream().map(PipPackage::normalize).collect(toCollection(TreeSet::new));
    Set<String> chosen = new TreeSet<>();
    for (String group : groups.isEmpty() ? defaults : groups) {
      if (names.contains(PipPackage.normalize(group))) {
        chosen.add(PipPackage.normalize(group));
      } else if (!groups.isEmpty() && !group.equals("main")) {
        names.add("main");
        throw text.error(
            "it has no group or extra '" + group + "'. " + NearMatch.advice(group, names));
      }
    }
    return chosen;
  }

  void refuseGroups(Text text) {
    if (!groups.isEmpty()) {
      throw text.error(
          "groups= is for pyproject.toml, uv.lock, poetry.lock and Pipfile.lock. Remove it.");
    }
  }

  void refuseEnvironment(Text text) {
    if (!environment.isEmpty()) {
      throw text.error("environment= chooses among pixi's environments. Remove it.");
    }
  }

  void refusePython(Text text) {
    if (!python.isEmpty()) {
      throw text.error("python= does not apply to this file. Remove it.");
    }
  }
}
