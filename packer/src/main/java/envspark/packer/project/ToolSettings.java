package envspark.packer.project;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.format.Text;
import envspark.packer.model.Spec;
import envspark.packer.support.Inputs;
import envspark.packer.support.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.io.FilenameUtils;

/**
 * What uv, PDM and their like are told about versions, in a project that pip is to solve. A setting
 * that pip has too is passed on, and any other is refused by name.
 */
final class ToolSettings {
  private static final String UV_LOCK = "Run 'uv lock', and give uv.lock.";
  private static final String PDM_LOCK =
      "Run 'pdm export -f pylock -o pylock.toml', and give that file.";

  /** The keys that choose no version, or that are read elsewhere. A new key may well choose one. */
  private static final Set<String> UV_HARMLESS =
      Set.of(
          "add-bounds",
          "allow-insecure-host",
          "audit",
          "build-backend",
          "cache-dir",
          "cache-keys",
          "check-url",
          "compile-bytecode",
          "concurrent-builds",
          "concurrent-downloads",
          "concurrent-installs",
          "config-settings",
          "config-settings-package",
          "conflicts",
          "default-groups",
          "dev-dependencies",
          "environments",
          "extra-build-dependencies",
          "extra-build-variables",
          "http-proxy",
          "https-proxy",
          "index-strategy",
          "keyring-provider",
          "link-mode",
          "managed",
          "native-tls",
          "no-build-isolation",
          "no-build-isolation-package",
          "no-cache",
          "no-proxy",
          "no-sources",
          "no-sources-package",
          "offline",
          "package",
          "pip",
          "preview",
          "preview-features",
          "publish-url",
          "pypy-install-mirror",
          "python-downloads",
          "python-downloads-json-url",
          "python-install-mirror",
          "python-preference",
          "reinstall",
          "reinstall-package",
          "required-version",
          "system-certs",
          "trusted-publishing",
          "upgrade",
          "upgrade-package");

  /** [tool.uv.pip] is mostly about what 'uv pip' prints. These are not. */
  private static final Set<String> UV_PIP_CHOOSING =
      Set.of(
          "all-extras",
          "dependency-metadata",
          "exclude-newer",
          "exclude-newer-package",
          "extra",
          "extra-index-url",
          "find-links",
          "group",
          "index",
          "index-url",
          "no-binary",
          "no-build",
          "no-deps",
          "no-index",
          "only-binary",
          "prerelease",
          "python-platform",
          "python-version",
          "resolution",
          "torch-backend");

  /** The values that say what pip does anyway. */
  private static final Set<String> USUAL =
      Set.of("highest", "if-necessary", "if-necessary-or-explicit", "requires-python");

  private final List<String> options = new ArrayList<>();
  private final List<String> constraints = new ArrayList<>();

  private ToolSettings() {}

  /** The {@code spec} with the settings of this {@code pyproject}, and of a uv.toml beside it. */
  static Spec.Builder apply(Pyproject pyproject, Spec.Builder spec) throws IOException {
    ToolSettings settings = new ToolSettings();
    Text text = pyproject.text;
    JsonNode tool = pyproject.root.path("tool");
    settings.uv(tool.path("uv"), "[tool.uv]'s ", text);
    Optional<Text> own = beside(text, "uv.toml");
    if (own.isPresent()) {
      // uv then takes only what describes the project from pyproject.toml.
      settings.options.clear();
      settings.uv(Trees.toml(own.get()), "", own.get());
    }
    refuseMember(text);
    settings.pdm(tool.path("pdm"), text);
    for (String key : List.of("sources", "excluded-dependencies")) {
      refuse(
          tool.path("rye").path(key),
          "Rye",
          "[tool.rye]'s '" + key + "'",
          "Run 'rye lock', and give requirements.lock.",
          text);
    }
    settings.options.addAll(spec.build().pip());
    return spec.pip(settings.options).pipConstraints(settings.constraints);
  }

  /** For a project of Poetry's that is read without its lock. */
  static void checkPoetry(Pyproject pyproject) throws IOException {
    String lock = "Run 'poetry lock', and give poetry.lock.";
    for (JsonNode value : pyproject.poetry.findValues("allow-prereleases")) {
      refuse(value, "Poetry", "'allow-prereleases'", lock, pyproject.text);
    }
    refuse(
        pyproject.poetry.path("build-constraints"),
        "Poetry",
        "'build-constraints'",
        lock,
        pyproject.text);
    Optional<Text> own = beside(pyproject.text, "poetry.toml");
    if (own.isPresent()) {
      refuse(
          Trees.toml(own.get()).at("/solver/min-release-age"),
          "Poetry",
          "'min-release-age'",
          lock,
          own.get());
    }
  }

  private void uv(JsonNode table, String owner, Text text) {
    for (Map.Entry<String, JsonNode> setting : table.properties()) {
      String key = setting.getKey();
      JsonNode value = setting.getValue();
      String format = key.startsWith("no-build") ? "--only-binary " : "--no-binary ";
      if (key.equals("constraint-dependencies")) {
        // pip takes no extras in a constraint, where they mean nothing to uv either.
        texts(value, key, text)
            .forEach(line -> constraints.add(line.replaceFirst("^([\\w.-]+)\\s*\\[.*?]", "$1")));
      } else if (key.equals("prerelease") && value.asText().equals("allow")) {
        options.add("--pre");
      } else if (key.matches("no-(build|binary)") && value.asBoolean()) {
        options.add(0, format + ":all:");
      } else if (key.matches("no-(build|binary)-package")) {
        texts(value, key, text).forEach(name -> options.add(format + name));
      } else if (!UV_HARMLESS.contains(key)) {
        refuse(value, "uv", owner + "'" + key + "'", UV_LOCK, text);
      }
    }
    for (Map.Entry<String, JsonNode> setting : table.path("pip").properties()) {
      if (UV_PIP_CHOOSING.contains(setting.getKey())) {
        refuse(
            setting.getValue(),
            "uv",
            owner + "'pip." + setting.getKey() + "'",
            "Run 'uv pip compile pyproject.toml -o pylock.toml', and give that file.",
            text);
      }
    }
  }

  /** uv solves a member together with its whole workspace, and by the root's settings. */
  private static void refuseMember(Text text) throws IOException {
    Path folder = text.folder.toAbsolutePath().normalize();
    for (Path root = folder.getParent();
        text.file.isPresent() && root != null;
        root = root.getParent()) {
      Path file = root.resolve("pyproject.toml");
      if (Inputs.exists(file) && Files.isReadable(file)) {
        Text above = Text.of(file);
        Path member = root.relativize(folder);
        JsonNode workspace =
            above.has(Pattern.compile(".*\\bworkspace\\b.*"))
                ? Trees.toml(above).at("/tool/uv/workspace")
                : Json.object();
        if (matches(workspace.path("members"), member)
            && !matches(workspace.path("exclude"), member)) {
          throw text.error(
              "it is among the 'members' of the workspace in "
                  + file
                  + ", which only uv can solve. Run 'uv export -o pylock.toml' here, and give that file.");
        }
        return;
      }
    }
  }

  private static boolean matches(JsonNode patterns, Path member) {
    return Json.strings(patterns).stream()
        .anyMatch(
            pattern ->
                FilenameUtils.wildcardMatch(member.toString(), pattern.replaceAll("^\\./|/$", "")));
  }

  private void pdm(JsonNode table, Text text) {
    for (String key :
        List.of(
            "source",
            "overrides",
            "workspace",
            "options/lock",
            "options/install",
            "options/sync")) {
      refuse(
          table.at("/" + key),
          "PDM",
          "[tool.pdm]'s '" + key.replace('/', '.') + "'",
          PDM_LOCK,
          text);
    }
    if (table.path("allow_prereleases").asBoolean()
        || table.at("/resolution/allow-prereleases").asBoolean()) {
      options.add("--pre");
    }
    for (Map.Entry<String, JsonNode> setting : table.path("resolution").properties()) {
      if (!setting.getKey().matches("allow-prereleases|respect-source-order")) {
        refuse(
            setting.getValue(),
            "PDM",
            "[tool.pdm.resolution]'s '" + setting.getKey() + "'",
            PDM_LOCK,
            text);
      }
    }
  }

  /** Refuses a setting, unless its {@code value} is absent, empty, off or what pip does anyway. */
  static void refuse(JsonNode value, String tool, String setting, String remedy, Text text) {
    boolean isOff =
        value.isValueNode()
            ? value.asText().equals("false") || USUAL.contains(value.asText())
            : value.isEmpty();
    if (!isOff) {
      throw text.error(
          "only "
              + tool
              + " can follow "
              + setting
              + ", and without it you would get other packages. "
              + remedy);
    }
  }

  private static List<String> texts(JsonNode list, String key, Text text) {
    List<String> lines =
        Trees.texts(list, "'" + key + "'", text).stream().map(String::strip).collect(toList());
    for (String line : lines) {
      if (!line.matches("\\w.*")) {
        throw text.error(
            "'" + line + "' in '" + key + "' does not start with a package's name. Correct it.");
      }
    }
    return lines;
  }

  private static Optional<Text> beside(Text text, String name) throws IOException {
    Optional<Path> file = text.file.map(own -> own.resolveSibling(name)).filter(Inputs::isFile);
    return file.isPresent() ? Optional.of(Text.of(file.get())) : Optional.empty();
  }
}
