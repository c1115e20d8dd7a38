package envspark.packer.format;

import static java.util.stream.Collectors.toList;

import envspark.packer.support.Inputs;
import envspark.packer.support.LocalPaths;
import envspark.packer.support.NearMatch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads pixi.lock, versions 5 to 7. */
final class PixiLock {
  private PixiLock() {}

  static boolean matches(Yaml root) {
    return !root.get("environments").isAbsent()
        || (!root.get("packages").isAbsent()
            && root.get("metadata").isAbsent()
            && !root.get("version").isAbsent());
  }

  static Definition read(Yaml root, Text text, String platform, String environment)
      throws IOException {
    Yaml version = root.required("version");
    if (!Set.of("5", "6", "7").contains(version.text())) {
      throw version.error(
          "this pixi.lock has version "
              + version.text()
              + ", and envspark reads 5 to 7. Export it with 'pixi workspace export conda-explicit-spec'.");
    }
    Map<String, Yaml> records = new HashMap<>();
    for (Yaml record : root.required("packages").list()) {
      // Version 5 has 'kind' with 'url' or 'path'. Later ones key a record by its kind.
      Stream.of("conda", "pypi", "url", "path")
          .map(record::get)
          .filter(place -> !place.isAbsent())
          .findFirst()
          .ifPresent(place -> records.put(place.text(), record));
    }
    LockRows lock = new LockRows(text);
    List<Path> editable = new ArrayList<>();
    for (Yaml row : rows(root, text, platform, environment)) {
      Yaml place = row.get("conda").isAbsent() ? row.get("pypi") : row.get("conda");
      if (place.isAbsent()) {
        throw row.error(
            "this package is built from source, which only pixi can do. Publish it to a channel, or ship it with code=.");
      }
      Yaml record = records.get(place.text());
      if (record == null) {
        throw row.error("this package has no record under 'packages'. Lock the environment again.");
      }
      if (row.get("pypi").isAbsent()) {
        lock.conda(
            place, record, record.get("depends").list().stream().map(Yaml::text).collect(toList()));
      } else if (place.text().contains("://")
          || Inputs.isFile(LocalPaths.resolve(text.folder, place.text()))
          || place.text().endsWith(".whl")) {
        lock.pip(record.required("name"), pipUrl(place.text()), record.get("sha256").text());
      } else {
        // A folder's digest in pixi.lock covers only its metadata, so its code ships apart.
        editable.add(LocalPaths.resolve(text.folder, place.text()));
      }
    }
    return Definition.of(lock.toLock(platform), "", editable);
  }

  private static List<Yaml> rows(Yaml root, Text text, String platform, String environment) {
    Map<String, Yaml> environments = root.required("environments").map();
    String name = environment.isEmpty() ? "default" : environment;
    Yaml chosen = environments.get(name);
    if (chosen == null) {
      throw text.error(
          "it has no environment '"
              + name
              + "'. Choose one with environment=. "
              + NearMatch.advice(name, environments.keySet()));
    }
    // From version 7 on, a platform can have a name of its own.
    Map<String, String> subdirs = new HashMap<>();
    root.get("platforms")
        .list()
        .forEach(entry -> subdirs.put(entry.get("name").text(), entry.get("subdir").text()));
    Map<String, Yaml> bySubdir = new HashMap<>();
    for (Map.Entry<String, Yaml> entry : chosen.required("packages").map().entrySet()) {
      String subdir = subdirs.getOrDefault(entry.getKey(), "");
      if (bySubdir.put(subdir.isEmpty() ? entry.getKey() : subdir, entry.getValue()) != null
          && platform.equals(subdir.isEmpty() ? entry.getKey() : subdir)) {
        throw entry
            .getValue()
            .error(
                "several platforms of this environment are "
                    + platform
                    + ". Export the one that you mean as an explicit list.");
      }
    }
    text.checkPlatform(bySubdir.keySet(), platform);
    return bySubdir.containsKey(platform) ? bySubdir.get(platform).list() : List.of();
  }

  /**
   * pixi writes a commit as {@code git+URL?rev=BRANCH#COMMIT}, and pip reads {@code URL@COMMIT}.
   */
  private static String pipUrl(String url) {
    Matcher git =
        Pattern.compile("(git\\+[^?#]+?)(?:@[^/?#]+)?(?:\\?([^#]*))?#(\\p{XDigit}{40})")
            .matcher(url);
    if (!git.matches()) {
      return url.replaceFirst("^direct\\+", "").replaceFirst("#sha256=\\w+$", "");
    }
    Matcher folder =
        Pattern.compile("subdirectory=[^&]+").matcher(Objects.toString(git.group(2), ""));
    return git.group(1) + "@" + git.group(3) + (folder.find() ? "#" + folder.group() : "");
  }
}
