package envspark.packer.project;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.format.Definition;
import envspark.packer.format.OtherFiles;
import envspark.packer.format.Pylock;
import envspark.packer.format.Text;
import envspark.packer.model.Spec;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Inputs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells a project's file by its content, and reads it. Every other file is left to {@link
 * Definition}.
 */
public final class ProjectFiles {
  private static final Pattern TOML =
      Pattern.compile("\\[\\[?[\\w.\"-]+]]?(\\s*#.*)?|requires-python *=.*");
  private static final Pattern JSON =
      Pattern.compile("[\\s{]*\"(_meta|Packages|R)\"\\s*:\\s*(\\{.*)?");

  private ProjectFiles() {}

  public static Definition read(Text text, Choices choices, Exporter exporter)
      throws IOException, InterruptedException {
    OtherFiles.refuse(text);
    try {
      return byContent(text, choices, exporter);
    } catch (EnvsparkException e) {
      text.file.ifPresent(OtherFiles::refuse);
      throw e;
    }
  }

  private static Definition byContent(Text text, Choices choices, Exporter exporter)
      throws IOException, InterruptedException {
    if (text.has(JSON)) {
      return Definition.of(json(text, choices).build());
    } else if (text.has(TOML) && !Pylock.matches(text)) {
      return Definition.of(toml(text, choices, exporter).build());
    }
    choices.refuseGroups(text);
    return Definition.read(text, choices.platform, choices.python, choices.environment);
  }

  private static Spec.Builder json(Text text, Choices choices) throws IOException {
    choices.refuseEnvironment(text);
    JsonNode root = Trees.json(text);
    return root.has("_meta")
        ? PipfileLock.read(text, root, choices)
        : RenvLock.read(text, root, choices);
  }

  private static Spec.Builder toml(Text text, Choices choices, Exporter exporter)
      throws IOException, InterruptedException {
    JsonNode root = Trees.toml(text);
    Pyproject pyproject = new Pyproject(text, root);
    List<Path> own = ProjectModules.around(text);
    if (PixiToml.matches(root)) {
      return withNote(
          PixiToml.read(text, root, Optional.empty(), choices).projects(own), text, "pixi.lock");
    } else if (PixiToml.matches(root.at("/tool/pixi"))) {
      return withNote(
          PixiToml.read(text, root.at("/tool/pixi"), Optional.of(pyproject), choices).projects(own),
          text,
          "pixi.lock");
    }
    choices.refuseEnvironment(text);
    if (root.path("metadata").has("python-versions")) {
      return Poetry.read(text, Pyproject.beside(text), Optional.of(root), choices, exporter);
    } else if (root.has("version") && root.has("requires-python")) {
      return UvLock.read(text, root, choices, exporter);
    } else if (pyproject.poetry.isObject()) {
      ToolSettings.checkPoetry(pyproject);
      Spec.Builder spec = Poetry.read(text, pyproject, Optional.empty(), choices, exporter);
      // Where Poetry only builds the project, another tool may choose its versions.
      boolean poetrys =
          Stream.of("dependencies", "group", "source").anyMatch(pyproject.poetry::has);
      return withNote(poetrys ? spec : ToolSettings.apply(pyproject, spec), text, "poetry.lock");
    } else if (pyproject.listsPackages()) {
      return withNote(pyproject.read(choices).projects(own), text, "uv.lock", "poetry.lock");
    }
    throw text.error(
        root.has("tool") || root.has("build-system")
            ? "this pyproject.toml lists no packages: it has no [project] or [tool.poetry]. Give the file that does, or list '-e .' under 'pip:' in an environment.yml."
            : "of TOML files envspark reads pyproject.toml, uv.lock, poetry.lock, pylock.toml and pixi.toml, and this is none of them.");
  }

  private static Spec.Builder withNote(Spec.Builder spec, Text text, String... locks) {
    List<String> notes = new ArrayList<>(spec.build().notes());
    Arrays.stream(locks)
        .filter(
            lock -> text.file.filter(file -> Inputs.exists(file.resolveSibling(lock))).isPresent())
        .forEach(
            lock ->
                notes.add(
                    lock + " is not used. For its exact versions, name it in place of this file."));
    return spec.notes(notes);
  }
}
